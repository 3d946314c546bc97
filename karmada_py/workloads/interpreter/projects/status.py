"""The status of a project's kind on the host: that of the member which is furthest behind, with the counts summed."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from karmada_py.api import keys
from karmada_py.api.base import Json
from karmada_py.api.quantity import Quantity
from karmada_py.workloads.fields import dig, objects_at
from karmada_py.workloads.interpreter.member_status import whole_status, with_origin
from karmada_py.workloads.template import Template

_OBSERVED = "observedGeneration"
_OUR_FIELDS = ("generation", "resourceTemplateGeneration", "resourceTemplateRevision", keys.DIAGNOSIS)


def is_stale(status: Any, generation: Any) -> bool:
    """Whether the status says that it describes an earlier generation. Argo Rollouts writes the number as a string."""
    observed = str(dig(status, _OBSERVED))
    return observed.removeprefix("-").isdecimal() and isinstance(generation, int) and int(observed) < generation


@dataclass(frozen=True, slots=True)
class FleetStatus:
    """InterpretStatus and AggregateStatus for one kind. `Lifecycle` describes the fields."""

    counts: Sequence[str]
    bulky: Sequence[str]
    tracks_generation: bool
    is_finished: Callable[[Json], bool]
    has_fault: Callable[[Json], bool]

    def reflect(self, live: Json, is_healthy: bool) -> Json | None:
        """Nearly all of it, since `statePreservation` may name any field."""
        reflect = whole_status if dig(live, "status", _OBSERVED) is None else with_origin
        return {
            name: value for name, value in (reflect(live, is_healthy) or {}).items() if name not in self.bulky
        } or None

    def aggregate(self, template: Template, raw: Json, members: dict[str, Json]) -> Json:
        old: Json = raw.get("status") or {}
        if not members:
            return old | {name: 0 for name in self.counts if isinstance(old.get(name), int)}
        behind = min(members.values(), key=lambda member: self._progress(raw, member))
        status = _own(behind)
        for name in self.counts:
            if stated := [member[name] for member in members.values() if member.get(name) is not None]:
                status[name] = _sum_of_quantities(stated) if isinstance(stated[0], str) else _sum(stated)
            elif isinstance(old.get(name), int):
                status[name] = 0  # some CRDs require their counts
        is_current = all(self._is_current(template, member) for member in members.values())
        return _observing(status, template.generation if is_current else old.get(_OBSERVED, 0))

    def _progress(self, raw: Json, member: Json) -> tuple[bool, bool, bool]:
        """So the host reads as healthy, or as finished, only when every member does."""
        live, has_reported = raw | {"status": member}, bool(_own(member))
        is_at_fault = has_reported and (keys.DIAGNOSIS in member or self.has_fault(live))
        return self.is_finished(live), not is_at_fault, has_reported

    def _is_current(self, template: Template, member: Json) -> bool:
        if self.tracks_generation and is_stale(member, member.get("generation")):
            return False
        if "resourceTemplateRevision" in member:
            return bool(member["resourceTemplateRevision"] == template.revision)
        return member.get("resourceTemplateGeneration") == template.generation  # as Karmada's agent reports it


def _own(member: Json) -> Json:
    return {name: value for name, value in member.items() if name not in _OUR_FIELDS}


def _observing(status: Json, generation: int | str) -> Json:
    """A member counts generations of its own, which mean nothing on the host."""

    def restated(holder: Json) -> Json:
        if _OBSERVED not in holder:
            return holder
        number = max(int(generation), 0) if str(generation).isdecimal() else 0
        return holder | {_OBSERVED: str(number) if isinstance(holder[_OBSERVED], str) else number}

    conditions = objects_at(status, "conditions")
    if _OBSERVED not in status:  # then nothing tells which generation they describe
        conditions = [{name: each[name] for name in each if name != _OBSERVED} for each in conditions]
    return restated(status) | ({"conditions": [restated(each) for each in conditions]} if conditions else {})


def _sum(values: Sequence[Any]) -> Any:
    """Numbers are added, objects field by field, and lists by their entries' names. Of anything else, the first."""
    if all(type(value) is int for value in values):
        return sum(values)
    if all(isinstance(value, dict) for value in values):
        names = dict.fromkeys(name for value in values for name in value)
        return {name: _sum([value[name] for value in values if name in value]) for name in names}
    if all(isinstance(value, list) and all(dig(entry, "name") for entry in value) for value in values):
        return list(_sum([{str(entry["name"]): entry for entry in value} for value in values]).values())
    return values[0]


def _sum_of_quantities(values: Sequence[Any]) -> Any:
    with suppress(ValueError, TypeError):
        if len(values) > 1:
            total = sum(Quantity.parse(value).milli_value for value in values)
            return str(Quantity.from_milli(total, str(values[0]).endswith("i")))
    return values[0]
