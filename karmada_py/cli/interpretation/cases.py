"""Test cases in the format of Karmada's `testdata` folders: an operation, its arguments and what it should give."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from karmada_py.api.base import Json
from karmada_py.api.errors import Problem, did_you_mean
from karmada_py.cli.inputs.source import Origin, bad_input
from karmada_py.cli.interpretation.comparison import differences
from karmada_py.cli.interpretation.files import checked_item, checked_object, documents, inside
from karmada_py.cli.interpretation.operations import OPERATIONS, Arguments, Operation, Unanswered, run
from karmada_py.workloads.interpreter.chain import Interpreter

_FIELDS: dict[str, tuple[type, str]] = {
    "name": (str, "a string"),
    "description": (str, "a string"),
    "operation": (str, "a string"),
    "desiredObj": (dict, "an object"),
    "observedObj": (dict, "an object"),
    "statusItems": (list, "a list"),
    "inputReplicas": (int, "a whole number"),
    "output": (dict, "an object"),
}


@dataclass(frozen=True, slots=True)
class Case:
    """One test of one operation."""

    origin: Origin
    name: str
    operation: Operation
    arguments: Arguments
    expected: Json

    def failures(self, interpreter: Interpreter) -> list[str]:
        """One line for each difference. Only the results that the case gives are compared."""
        try:
            answer = run(self.operation, interpreter, self.arguments)
        except Unanswered as error:
            return [str(error)]
        found = list(self._differences(answer.results))
        return found and [*found, f"answered by {answer.link}"]

    def _differences(self, results: Json) -> Iterator[str]:
        for name, expected in self.expected.items():
            if name in results:
                yield from differences(name, expected, results[name])
            else:
                yield f"{name}: {self.operation.name} gave only {', '.join(results)}"


def read_cases(paths: Sequence[str]) -> list[Case]:
    """Kubernetes objects are passed over, so that scripts and their cases can share a folder."""
    cases = [_case(raw, origin) for raw, origin in documents(paths, recursive=True) if not _is_object(raw)]
    if not cases:
        raise bad_input(f"{', '.join(paths)}: no test cases found")
    return cases


def _is_object(raw: Any) -> bool:
    return isinstance(raw, dict) and "apiVersion" in raw and "kind" in raw and "operation" not in raw


def _case(raw: Any, origin: Origin) -> Case:
    if not isinstance(raw, dict):
        raise origin.refuse(Problem((), "expected a test case, with an operation, an object and an output"))
    if problems := list(_problems(raw)):
        raise origin.refuse(*problems)
    desired, observed = (
        None if raw.get(name) is None else checked_object(raw[name], inside(origin, name))
        for name in ("desiredObj", "observedObj")
    )
    items = [
        checked_item(item, inside(origin, "statusItems", n)) for n, item in enumerate(raw.get("statusItems") or ())
    ]
    arguments = Arguments(
        desired, observed, None if raw.get("statusItems") is None else items, raw.get("inputReplicas") or 0
    )
    return Case(origin, raw.get("name") or "", OPERATIONS[raw["operation"].lower()], arguments, raw.get("output") or {})


def _problems(raw: Json) -> Iterator[Problem]:
    for name, value in raw.items():
        if name not in _FIELDS:  # a mistyped `output` would make a case that cannot fail
            yield Problem((name,), f"unknown field{did_you_mean(name, _FIELDS)}")
        elif value is not None and type(value) is not _FIELDS[name][0]:
            yield Problem((name,), f"must be {_FIELDS[name][1]}")
    if str(raw.get("operation")).lower() not in OPERATIONS:
        yield Problem(("operation",), f"must be one of {', '.join(each.name for each in OPERATIONS.values())}")
