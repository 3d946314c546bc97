"""Lua has one empty table where JSON has `{}` and `[]`. This decides what an empty table becomes, as Karmada does."""

from collections.abc import Iterator
from typing import Any

from karmada_py.workloads.fields import Path


def without_empty_tables(value: Any, *models: Any) -> Any:
    """Drops each nested `{}`, unless a model has an empty object or list at that path, whatever the list indexes."""
    found = [each for model in models for each in _empties(model, ())]
    shapes = {path: list for path, shape in found if shape is list} | {p: dict for p, shape in found if shape is dict}
    return _restored(value, (), shapes)


def _empties(value: Any, path: Path) -> Iterator[tuple[Path, type]]:
    if value == {} or value == []:
        yield path, type(value)
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from _empties(item, (*path, name))
    elif isinstance(value, list):
        for item in value:
            yield from _empties(item, (*path, "[]"))


def _restored(value: Any, path: Path, shapes: dict[Path, Any]) -> Any:
    if value == {}:
        return shapes.get(path, dict)()
    if isinstance(value, dict):
        return {
            name: _restored(item, (*path, name), shapes)
            for name, item in value.items()
            if item != {} or (*path, name) in shapes
        }
    if isinstance(value, list):
        return [_restored(item, (*path, "[]"), shapes) for item in value if item != {} or (*path, "[]") in shapes]
    return value
