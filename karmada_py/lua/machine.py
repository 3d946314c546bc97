"""A Lua 5.1 state, and the conversion of JSON values to and from it. It bounds memory, and not time."""

import math
import re
from functools import lru_cache
from importlib.resources import files
from typing import Any

from lupa.lua51 import LuaError, LuaMemoryError, LuaRuntime, lua_type

from karmada_py.lua.kube_library import FUNCTIONS

_MEMORY_MIB = 64
_DEEPEST = 100
_LARGEST_RESULT = 4 * 2**20
"""In characters, roughly. The API server stores no object that large."""
_LONGEST_MESSAGE = 500
_POSITION = re.compile(r"\bscript:(\d+):")
_EMPTY_TABLE = re.compile(
    r"""(?:--)?\[(=*)\[.*?\]\1\] | --[^\n]* | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*' | \{(?P<space>\s*)\}""", re.S | re.X
)
"""It matches comments and strings too, so that braces in them are passed over."""


class ScriptError(Exception):
    """A script has failed. The message starts with the line, if Lua knows it."""


class OutOfMemory(ScriptError):
    def __init__(self) -> None:
        super().__init__(f"stopped for using more than {_MEMORY_MIB} MiB of memory")


class Machine:
    """Runs each script with globals of its own."""

    def __init__(self) -> None:
        self._lua = LuaRuntime(
            register_eval=False,
            register_builtins=False,
            unpack_returned_tuples=True,
            attribute_filter=_refuse,
            max_memory=_MEMORY_MIB * 2**20,
        )
        self._run: Any = self._lua.execute(files("karmada_py.lua").joinpath("sandbox.lua").read_text(), self._call_kube)
        self._room = 0

    def call(self, source: str, function: str, arguments: list[Any] | None) -> list[Any]:
        """The function's first two results. An empty table comes back as `{}`. Raises ScriptError."""
        try:
            table = (
                None if arguments is None else self._lua.table_from(dict(enumerate(map(self._to_lua, arguments), 1)))
            )
            ok, *results = self._run(source, _recording(source), function, table, len(arguments or ()))
            if ok:
                return self._all_from_lua(results)
        except LuaMemoryError:
            raise OutOfMemory from None
        except UnicodeDecodeError:
            raise ScriptError("it gave a string that is not UTF-8") from None
        except (LuaError, ValueError, OverflowError) as error:
            raise ScriptError(str(error)[:_LONGEST_MESSAGE]) from None
        if results[0] == "not enough memory":
            raise OutOfMemory
        raise ScriptError(_POSITION.sub(r"line \1:", results[0][:_LONGEST_MESSAGE]))

    def _call_kube(self, name: str, *arguments: Any) -> tuple[bool, Any]:
        try:
            return True, self._to_lua(FUNCTIONS[name](*self._all_from_lua(arguments)))
        except ValueError as error:
            return False, str(error)

    def _to_lua(self, value: Any) -> Any:
        return self._lua.table_from(_without_nulls(value), recursive=True) if isinstance(value, dict | list) else value

    def _all_from_lua(self, values: Any) -> list[Any]:
        self._room = _LARGEST_RESULT
        return [self._from_lua(each, 0) for each in values]

    def _from_lua(self, value: Any, depth: int) -> Any:
        self._room -= len(value) + 1 if isinstance(value, str) else 1
        if self._room < 0:
            raise ValueError("it gave a value that is larger than any object can be")
        if isinstance(value, float) and not math.isfinite(value):
            raise ValueError("it gave a number that is not finite")
        if value is None or isinstance(value, str | int | float):
            return value
        if lua_type(value) != "table":
            raise ValueError(f"it gave a {lua_type(value)}, which an object cannot hold")
        if depth > _DEEPEST:
            raise ValueError("it gave a table that contains itself, or is nested too deeply")
        entries = dict(value.items())
        if all(type(key) is str for key in entries):
            self._room -= sum(map(len, entries))
            return {key: self._from_lua(entries[key], depth + 1) for key in sorted(entries)}
        if all(type(key) is int and 0 < key <= len(entries) for key in entries):
            return [self._from_lua(entries[key], depth + 1) for key in sorted(entries)]
        raise ValueError("it gave a table that is neither a list without gaps nor has only strings as keys")


@lru_cache(maxsize=1024)
def _recording(source: str) -> str:
    """The source, line for line, with each `{}` made by `sandbox.lua`, which records the order of its keys."""
    return _EMPTY_TABLE.sub(lambda m: m[0] if m["space"] is None else f"(__new_table({m['space']}))", source)


def _without_nulls(value: Any) -> Any:
    """A nil would leave a gap in a list."""
    if type(value) is dict:
        return {name: _without_nulls(item) for name, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value if item is not None] if type(value) is list else value


def _refuse(*_: object) -> str:
    raise AttributeError("Python objects are closed to scripts")
