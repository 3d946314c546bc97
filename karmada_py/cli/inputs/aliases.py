"""Keeps YAML aliases within their limits. Nothing is copied until a whole file has passed, so a refusal is quick."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import orjson

from karmada_py.api.base import FieldPath
from karmada_py.cli.inputs import json_text
from karmada_py.cli.inputs.limits import (
    MAX_ALIAS_BYTES_IN_FILE,
    MAX_ALIAS_BYTES_IN_OBJECT,
    MAX_DEPTH,
    MIB,
    TOO_DEEP,
    Malformed,
)


class Aliases:
    """An account of what the aliases in one file stand for, in bytes of JSON."""

    def __init__(self) -> None:
        self._in_file = 0
        self._by_object: Counter[FieldPath] = Counter()
        self._measured: dict[int, tuple[int, int, Any]] = {}
        """Size and depth by id, with the value itself so that its id is not used again."""

    def count(self, value: Any, parent: Sequence[str | int], line: int) -> None:
        """Counts one alias of `value`. The path of its parent starts with the number of the document."""
        size, depth = self._measure(value)
        if len(parent) + depth > MAX_DEPTH:
            raise Malformed(line, TOO_DEEP)
        holder = _object_around(parent)
        self._in_file += size
        self._by_object[holder] += size
        for used, limit, scope in (
            (self._by_object[holder], MAX_ALIAS_BYTES_IN_OBJECT, "object"),
            (self._in_file, MAX_ALIAS_BYTES_IN_FILE, "file"),
        ):
            if used > limit:
                raise Malformed(line, f"aliases expand to more than the limit of {limit // MIB} MiB for one {scope}")

    def expanded(self, documents: list[Any]) -> list[Any]:
        """The documents with a copy in place of each alias, so that no two objects share a part."""
        for number in {int(path[0]) for path in self._by_object}:
            documents[number] = json_text.loads(orjson.dumps(documents[number]))
        return documents

    def _measure(self, value: Any) -> tuple[int, int]:
        if not isinstance(value, dict | list):
            return len(orjson.dumps(value)) + 1, 0
        if id(value) not in self._measured:
            parts = [self._measure(part) for part in ([*value, *value.values()] if isinstance(value, dict) else value)]
            size, depth = sum(size for size, _ in parts), max((depth for _, depth in parts), default=0)
            self._measured[id(value)] = size + 2, depth + 1, value
        return self._measured[id(value)][:2]


def _object_around(path: Sequence[str | int]) -> FieldPath:
    """The item of a List or of an array, or else the document."""
    match path:
        case [document, "items", item, *_] | [document, int(item), *_]:
            return document, item
    return tuple(path[:1])
