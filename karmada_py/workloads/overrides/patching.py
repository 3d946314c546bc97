"""JSON Patch, with errors that are safe to show: the libraries' own quote the document, which may be a Secret."""

import copy
from typing import Any

import jsonpatch
import jsonpointer

_LIBRARY_ERRORS = (jsonpatch.JsonPatchException, jsonpointer.JsonPointerException, LookupError, TypeError, ValueError)


class CannotOverride(Exception):
    """An overrider does not fit the manifest. The message may name a path, but never a value."""


def text_at(document: Any, pointer: str) -> str:
    try:
        holder, key = jsonpointer.JsonPointer(pointer).to_last(document)
        value = None if isinstance(holder, str) else holder[key]
    except _LIBRARY_ERRORS:
        value = None
    if not isinstance(value, str):
        raise CannotOverride(f"there is no string at {pointer}")
    return value


def patched(document: Any, operator: str, pointer: str, value: Any) -> Any:
    """The document after one operation. Only what lies along the path is copied, and the argument is not changed."""
    try:
        document = _copy_along(document, jsonpointer.JsonPointer(pointer).parts)
        operation = {"op": operator, "path": pointer, "value": copy.deepcopy(value)}
        return jsonpatch.apply_patch(document, [operation], in_place=True)
    except _LIBRARY_ERRORS:
        missing = (
            "its parent does not exist, or the index is out of range" if operator == "add" else "it does not exist"
        )
        problem = missing if pointer.startswith("/") else "a path must start with /"
        raise CannotOverride(f"cannot {operator} {pointer}: {problem}") from None


def _copy_along(node: Any, parts: list[str]) -> Any:
    # This also keeps a patch from reaching other uses of a YAML anchor.
    node = copy.copy(node)
    if len(parts) > 1:
        key = int(parts[0]) if isinstance(node, list) else parts[0]
        node[key] = _copy_along(node[key], parts[1:])
    return node
