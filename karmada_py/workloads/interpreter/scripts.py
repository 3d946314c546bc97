"""The scripts of ResourceInterpreterCustomizations: what each operation is given, and what it must return."""

from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from typing import Any, NamedTuple, Protocol, TypeVar

from pydantic import ValidationError

from karmada_py.api.base import Json
from karmada_py.api.binding import Component, ReplicaRequirements
from karmada_py.api.customization import ResourceInterpreterCustomization
from karmada_py.api.errors import describe
from karmada_py.workloads.fields import UnreadableObject, dig
from karmada_py.workloads.interpreter.script_values import without_empty_tables

T = TypeVar("T")

_IDENTITY = (("apiVersion",), ("kind",), ("metadata", "name"), ("metadata", "namespace"))
_LUA_TYPES = {type(None): "nil", bool: "a boolean", str: "a string", dict: "a table", list: "a list"}


class Operation(Enum):
    """An interpreter operation: Karmada's name for it, its field in `spec.customizations`, and its Lua function."""

    REPLICAS = "InterpretReplica", "replicaResource", "GetReplicas"
    COMPONENTS = "InterpretComponent", "componentResource", "GetComponents"
    REVISE = "ReviseReplica", "replicaRevision", "ReviseReplica"
    RETAIN = "Retain", "retention", "Retain"
    STATUS = "InterpretStatus", "statusReflection", "ReflectStatus"
    AGGREGATE = "AggregateStatus", "statusAggregation", "AggregateStatus"
    HEALTH = "InterpretHealth", "healthInterpretation", "InterpretHealth"
    DEPENDENCIES = "InterpretDependency", "dependencyInterpretation", "GetDependencies"

    def __init__(self, title: str, field: str, function: str) -> None:
        self.title, self.field, self.function = title, field, function


class Script(NamedTuple):
    """One operation's script in one customization."""

    customization: str
    operation: Operation
    source: str


class ScriptFailed(UnreadableObject):
    """A script has raised an error, has been stopped, or has returned what its operation cannot use."""

    def __init__(self, script: Script, cause: str) -> None:
        super().__init__("", f"the {script.operation.field} script of {script.customization} failed: {cause}")
        self.args = (self.problem,)
        self.script, self.cause = script, cause


class ScriptRunner(Protocol):
    """Runs Lua. That takes a child process, so whoever builds the interpreter passes one in."""

    def run(self, script: Script, arguments: Sequence[Any] | None) -> list[Any]:
        """The first two results of the script's function, with `{}` for an empty table. Raises ScriptFailed.

        With None for the arguments, it only checks that the script compiles and defines its function.
        """


def scripts_in(customization: ResourceInterpreterCustomization) -> Iterator[Script]:
    rules = customization.spec.customizations.to_json()
    for operation in Operation:
        if source := dig(rules, operation.field, "luaScript"):
            yield Script(customization.metadata.name, operation, source)


Observer = Callable[[Script, Json, ScriptFailed | None], None]
"""Hears of each call: the script, the object that it was about, and its failure if any."""


class ScriptCalls:
    """The eight operations, with Karmada's arguments and results. Each raises ScriptFailed."""

    def __init__(self, runner: ScriptRunner, observer: Observer = lambda *_: None) -> None:
        self._runner, self._observer = runner, observer

    def replicas(self, script: Script, desired: Json) -> tuple[int, ReplicaRequirements | None]:
        return self._call(script, [desired], _replicas)

    def components(self, script: Script, desired: Json) -> tuple[Component, ...]:
        return self._call(script, [desired], lambda found, _: _components(found))

    def revise(self, script: Script, desired: Json, replicas: int) -> Json:
        return self._call(script, [desired, replicas], lambda found, _: _same_object(found, desired))

    def retain(self, script: Script, desired: Json, observed: Json) -> Json:
        return self._call(script, [desired, observed], lambda found, _: _same_object(found, desired, observed))

    def status(self, script: Script, observed: Json) -> Json:
        return self._call(script, [observed], lambda found, _: _table(found))

    def aggregate(self, script: Script, desired: Json, items: Sequence[Json] | None) -> Json:
        """The whole object, as the script returns it. `items` are entries of a binding's `aggregatedStatus`."""
        return self._call(script, [desired, items], lambda found, _: _with_status(found))

    def is_healthy(self, script: Script, observed: Json) -> bool:
        return self._call(script, [observed], lambda found, _: _expect(found, bool, "a boolean") is True)

    def dependencies(self, script: Script, desired: Json, check: Callable[[Json], None] = lambda _: None) -> list[Json]:
        """`check` raises ValueError for a dependency that the caller cannot use."""
        return self._call(script, [desired], lambda found, _: _dependencies(found, check))

    def _call(self, script: Script, arguments: list[Any], convert: Callable[[Any, Any], T]) -> T:
        try:
            result = convert(*self._runner.run(script, arguments))
        except ScriptFailed as error:
            failure = error
        except ValidationError as error:
            failure = ScriptFailed(script, f"in its result, {describe(error)}")
        except ValueError as error:
            failure = ScriptFailed(script, str(error))
        else:
            self._observer(script, arguments[0], None)
            return result
        self._observer(script, arguments[0], failure)
        raise failure


def _expect(value: Any, expected: type | tuple[type, ...], name: str) -> Any:
    if type(value) not in (expected if isinstance(expected, tuple) else (expected,)):
        raise ValueError(f"it returned {_LUA_TYPES.get(type(value), 'a number')} in place of {name}")
    return value


def _table(value: Any, *models: Json) -> Json:
    return dict(without_empty_tables(_expect(value, dict, "a table with named fields"), *models))


def _list(value: Any) -> list[Json]:
    return [] if value == {} else [_table(each) for each in _expect(value, list, "a list") if each != {}]


def _replicas(count: Any, needs: Any) -> tuple[int, ReplicaRequirements | None]:
    if not 0 <= _expect(count, (int, float), "a number") < 2**31:
        raise ValueError(f"the replica count must be between 0 and {2**31 - 1}")
    requirements = None if needs is None else ReplicaRequirements.model_validate(_table(needs))
    _check_requests(requirements)
    return int(count), requirements


def _components(value: Any) -> tuple[Component, ...]:
    components = tuple(
        Component.model_validate({"replicas": 0} | each) for each in _list({} if value is None else value)
    )
    for each in components:
        if each.replicas < 0:
            raise ValueError(f"the replica count of the component {each.name} is negative")
        _check_requests(each.replica_requirements)
    return components


def _check_requests(requirements: Any) -> None:
    for name, amount in requirements.resource_request.items() if requirements else ():
        if amount.nano_value < 0:
            raise ValueError(f"the request for {name} is negative")


def _same_object(value: Any, desired: Json, *others: Json) -> Json:
    result = _table(value, desired, *others)
    for path in _IDENTITY:
        if dig(result, *path) != dig(desired, *path):
            raise ValueError(f"it changed the object's {'.'.join(path)}")
    for section in ("labels", "annotations"):
        entries = dig(result, "metadata", section) or {}
        if not isinstance(entries, dict) or not all(isinstance(each, str) for each in entries.values()):
            raise ValueError(f"metadata.{section} in its result must hold only strings")
    return result


def _with_status(value: Any) -> Json:
    result = _table(value)
    _expect(result.get("status", {}), dict, "a table as the status")
    return result


def _dependencies(value: Any, check: Callable[[Json], None]) -> list[Json]:
    found = _list(value)
    for each in found:
        is_typed = all(each.get(name) and isinstance(each[name], str) for name in ("apiVersion", "kind"))
        if not is_typed or not (isinstance(each.get("name"), str) or each.get("labelSelector")):
            raise ValueError("a dependency needs an apiVersion, a kind and a name")
        check(each)
    return found
