"""Reads and edits fields of raw objects, whose shape nobody has checked when they are custom or come from a file."""

from collections.abc import Sequence
from typing import Any, TypeVar, cast

import orjson

from karmada_py.api.base import Json

Path = tuple[str, ...]
T = TypeVar("T")

_TYPE_NAMES: dict[type, str] = {dict: "an object", list: "a list", str: "a string", int: "a whole number"}


class UnreadableObject(ValueError):
    """A field is not what its kind promises. The message names the field, never its value."""

    def __init__(self, field: str, problem: str) -> None:
        super().__init__(f"{field} {problem}")
        self.field = field
        self.problem = problem

    def under(self, parent: str) -> "UnreadableObject":
        return UnreadableObject(f"{parent}.{self.field}", self.problem)


def dig(value: Any, *path: str) -> Any:
    """The value at `path`, or None if there is no such path."""
    for name in path:
        if not isinstance(value, dict):
            return None
        value = value.get(name)
    return value


def read(holder: Json, path: Path, expected: type[T]) -> T | None:
    """Like `dig`, but a value of the wrong type, there or on the way, raises UnreadableObject."""
    value: Any = holder
    for depth, name in enumerate(path, start=1):
        value = value.get(name)
        if value is None:
            return None
        wanted = expected if depth == len(path) else dict
        if type(value) is not wanted:
            raise UnreadableObject(".".join(path[:depth]), f"must be {_TYPE_NAMES[wanted]}")
    return cast(T, value)


def objects_at(holder: Any, *path: str) -> list[Json]:
    """The objects in the list at `path`; none if there is no list."""
    found = dig(holder, *path)
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []


def put(holder: Json, path: Sequence[str], value: Any) -> None:
    for name in path[:-1]:
        if not isinstance(holder.get(name), dict):
            holder[name] = {}
        holder = holder[name]
    holder[path[-1]] = value


def drop(holder: Json, *path: str) -> None:
    parent = dig(holder, *path[:-1])
    if isinstance(parent, dict):
        parent.pop(path[-1], None)


def copy_of(document: Json) -> Json:
    """A deep copy, several times quicker than `copy.deepcopy`."""
    return cast(Json, orjson.loads(orjson.dumps(document)))


def with_metadata(manifest: Json, labels: dict[str, str], annotations: dict[str, str]) -> Json:
    """A shallow copy with these labels and annotations added."""
    metadata = manifest["metadata"]
    merged = {
        "labels": (metadata.get("labels") or {}) | labels,
        "annotations": (metadata.get("annotations") or {}) | annotations,
    }
    return manifest | {"metadata": metadata | merged}


def group_of(api_version: str) -> str:
    return api_version.rpartition("/")[0]


def group_kind(document: Json) -> tuple[str, str]:
    return group_of(document["apiVersion"]), document["kind"]
