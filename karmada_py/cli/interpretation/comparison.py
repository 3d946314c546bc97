"""Compares what an operation gave with what a test case expects, by the rules of Karmada's own tests."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from karmada_py.api.base import FieldPath
from karmada_py.api.errors import format_path
from karmada_py.api.quantity import Quantity
from karmada_py.workloads.fields import dig

_EXCLUDE = "{{EXCLUDE}}"
_TYPED = ("requires", "components", "dependencies")
"""The results that are API types, in which an empty field is the same as none."""


def differences(name: str, expected: Any, actual: Any) -> Iterator[str]:
    if name in _TYPED:
        expected, actual = (_in_order(_without_empties(each)) for each in (expected, actual))
    return _differences((name,), expected, actual)


def _without_empties(value: Any) -> Any:
    if isinstance(value, dict):
        value = {name: kept for name, item in value.items() if (kept := _without_empties(item)) is not None}
    elif isinstance(value, list):
        value = [_without_empties(item) for item in value]
    return None if value in ({}, [], "") else value


def _in_order(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    identity = ("apiVersion", "kind", "namespace", "name", "labelSelector")
    return sorted(value, key=lambda item: [_shown(dig(item, name)) for name in identity])


def _differences(path: FieldPath, expected: Any, actual: Any) -> Iterator[str]:
    if expected == _EXCLUDE:
        return
    if isinstance(expected, dict) and isinstance(actual, dict):
        for name in expected | actual:
            yield from _differences((*path, name), expected.get(name), actual.get(name))
    elif isinstance(expected, list) and isinstance(actual, list):
        for index in range(max(len(expected), len(actual))):
            pair = (each[index] if index < len(each) else None for each in (expected, actual))
            yield from _differences((*path, index), *pair)
    elif not _is_same(path, expected, actual):
        yield f"{format_path(path)}: expected {_shown(expected)}, got {_shown(actual)}"


def _is_same(path: FieldPath, expected: Any, actual: Any) -> bool:
    if path[-2:-1] == ("resourceRequest",):
        with suppress(ValueError, TypeError):
            return Quantity.parse(expected).milli_value == Quantity.parse(actual).milli_value
    return bool(expected == actual) and isinstance(expected, bool) == isinstance(actual, bool)


def _shown(value: Any) -> str:
    return "nothing" if value is None else json.dumps(value, sort_keys=True)
