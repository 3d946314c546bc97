"""The part of kubectl's JSONPath that the config and `statePreservation` use to point into an object.

It reads `.a.b`, `.a\\.b`, `['a.b']`, `[0]`, `[-1]`, `[*]` and `[?(@.type=="Ready")]`, with `==` or `!=`.
The JSONPath libraries speak other dialects, so a path copied from a kubectl command would not work with them.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import orjson

_STEP = re.compile(
    r"""
      \.(?P<field>(?:[\w/-]|\\\.)+)
    | \[(?P<quote>['"])(?P<key>.*?)(?P=quote)\]
    | \[(?P<index>-?\d+)\]
    | (?P<all>\[\*\]|\.\*)
    | \[\?\(\s*@(?P<subject>[^\s=!]+)\s*(?P<operator>==|!=)\s*(?P<operand>"[^"]*"|'[^']*'|[\w.-]+)\s*\)\]
    """,
    re.VERBOSE,
)


def as_text(value: Any) -> str:
    """A JSON value as kubectl prints it: a string without its quotes."""
    return value if isinstance(value, str) else orjson.dumps(value).decode()


@dataclass(frozen=True, slots=True)
class _Each:
    """Every element, or every element that passes a comparison."""

    subject: "JsonPath | None" = None
    operand: str = ""
    equal: bool = True

    def keeps(self, element: Any) -> bool:
        if self.subject is None:
            return True
        return any((as_text(value) == self.operand) == self.equal for value in self.subject.find(element))


_Step = str | int | _Each


@dataclass(frozen=True, slots=True)
class JsonPath:
    """A parsed JSONPath, in kubectl's dialect."""

    steps: tuple[_Step, ...]

    def find(self, document: Any) -> list[Any]:
        """Every value that the path leads to; none if it leads nowhere."""
        found = [document]
        for step in self.steps:
            found = [child for value in found for child in _follow(step, value) if child is not None]
        return found

    def fields(self) -> tuple[str, ...]:
        """The field names of a path that is nothing else, and so can be written to."""
        names = tuple(step for step in self.steps if isinstance(step, str))
        if len(names) != len(self.steps):
            raise ValueError("must name one field, like .spec.replicas, without an index or a filter")
        return names


@lru_cache(maxsize=1024)
def parse_path(text: str) -> JsonPath:
    """Raises ValueError, saying where, if the path is outside the subset."""
    rest = text.strip()
    if rest.startswith("{") and rest.endswith("}"):
        rest = rest[1:-1].strip()
    rest = rest.removeprefix("$")
    steps: list[_Step] = []
    while rest or not steps:
        found = _STEP.match(rest)
        if found is None:
            raise ValueError(f'cannot read the path {text!r} at {rest!r}: expected .field, [0], [*] or [?(@.a=="b")]')
        steps.append(_step(found))
        rest = rest[found.end() :]
    return JsonPath(tuple(steps))


def _step(found: re.Match[str]) -> _Step:
    if found["field"]:
        return found["field"].replace("\\.", ".")
    if found["quote"]:
        return found["key"]
    if found["index"]:
        return int(found["index"])
    if found["all"]:
        return _Each()
    return _Each(parse_path(found["subject"]), found["operand"].strip("'\""), found["operator"] == "==")


def _follow(step: _Step, value: Any) -> list[Any]:
    if isinstance(step, str):
        return [value.get(step)] if isinstance(value, dict) else []
    if isinstance(step, int):
        return [value[step]] if isinstance(value, list) and -len(value) <= step < len(value) else []
    elements = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [element for element in elements if step.keeps(element)]
