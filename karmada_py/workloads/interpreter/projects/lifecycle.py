"""The states that a project's controller reports in a status, and what each means for health and completion."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from karmada_py.api.base import Json
from karmada_py.api.config.kinds import FieldCheck
from karmada_py.api.jsonpath import parse_path
from karmada_py.workloads.fields import dig, objects_at, read
from karmada_py.workloads.interpreter.diagnosis import Diagnosis, UnhealthyReason
from karmada_py.workloads.interpreter.health import UNOBSERVED
from karmada_py.workloads.interpreter.projects.status import FleetStatus, is_stale
from karmada_py.workloads.interpreter.replicas import ReplicaField
from karmada_py.workloads.interpreter.rule import SUSPEND, KindRule

Check = Callable[[Json], bool]
REPLICAS = ReplicaField(("spec", "replicas"))


def is_one_of(path: str, *values: str | bool) -> Check:
    return FieldCheck(path=path, one_of=values).passes


def condition(name: str, status: str = "True") -> Check:
    return is_one_of(f'.status.conditions[?(@.type=="{name}")].status', status)


def above_partition(*path: str) -> Callable[[Json], int]:
    """How many replicas a rolling update is to reach, when the field at `path` holds some back."""
    return lambda live: REPLICAS.count(live) - (read(live, path, int) or 0)


@dataclass(frozen=True, slots=True, kw_only=True)
class Lifecycle:
    """How to read one kind's status. A state holds if any of its checks passes, and the first that holds counts."""

    failed: Sequence[Check] = ()
    suspended: Sequence[Check] = ()
    waiting: Sequence[Check] = ()
    healthy: Sequence[Check] = ()
    """With no checks, `at_least` alone decides."""
    at_least: Mapping[str, Callable[[Json], int]] = field(default_factory=dict)
    """The counts in the status that health needs as well, each with the number that it must reach."""
    finished: Sequence[Check] = ()
    """The kind runs to completion if it has any of these."""
    describe: Sequence[str] = ()
    """The paths of the fields that say what is wrong. The last condition's message stands in for them."""
    stays: Check = lambda live: False
    """Whether application failover leaves it alone. It never moves a run, which would then start again."""
    counts: Sequence[str] = ()
    """The fields of the status that add up across clusters."""
    bulky: Sequence[str] = ()
    """The fields of the status that are too large to send to the host."""
    tracks_generation: bool = True
    """False if the controller may leave `observedGeneration` behind when nothing else in the status changes."""

    def rule(self) -> KindRule:
        status = FleetStatus(self.counts, self.bulky, self.tracks_generation, self._is_finished, self._has_fault)
        rule = KindRule(diagnose=self._diagnose, reflect_status=status.reflect, aggregate_status=status.aggregate)
        if not self.finished:
            return rule
        return replace(rule, runs_to_completion=True, is_finished=self._is_finished, shared_field=SUSPEND)

    def _is_finished(self, live: Json) -> bool:
        return _any(self.finished, live)

    def _has_fault(self, live: Json) -> bool:
        return self._state(live) is not None

    def _diagnose(self, live: Json) -> Diagnosis | None:
        found: Diagnosis | None
        if self.tracks_generation and is_stale(live.get("status"), dig(live, "metadata", "generation")):
            found = Diagnosis(UnhealthyReason.NOT_READY, UNOBSERVED)
        elif reason := self._state(live):
            found = Diagnosis(reason, self._message(live, reason))
        else:
            found = self._shortfall(live)
        if found and (self.finished or _any(self.suspended, live) or self.stays(live)):
            return replace(found, tolerated=True)
        return found

    def _state(self, live: Json) -> UnhealthyReason | None:
        if _any(self.failed, live):
            return UnhealthyReason.FAILED
        if self._is_finished(live):
            return None
        if _any(self.suspended, live):
            return UnhealthyReason.SUSPENDED
        is_waiting = _any(self.waiting, live) or (self.healthy and not _any(self.healthy, live))
        return UnhealthyReason.NOT_READY if is_waiting else None

    def _shortfall(self, live: Json) -> Diagnosis | None:
        for name, needed in self.at_least.items():
            if (have := read(live, ("status", name), int) or 0) < (need := needed(live)):
                return Diagnosis(UnhealthyReason.NOT_READY, f"{name} is {have} of {need}")
        return None

    def _message(self, live: Json, reason: UnhealthyReason) -> str:
        said = [str(value) for path in self.describe for value in parse_path(path).find(live) if value]
        said = said or [
            str(each["message"]) for each in objects_at(live, "status", "conditions")[-1:] if each.get("message")
        ]
        if reason is UnhealthyReason.SUSPENDED:
            return ": ".join(["it is suspended", *said])
        if not live.get("status"):
            return "its controller has reported no status"
        return ": ".join(said) or ("it has failed" if reason is UnhealthyReason.FAILED else "it is not ready")


def serves_in_full(count: str) -> Check:
    """Whether this count of the status covers all the replicas, so that an unfinished rollout is no outage."""
    return lambda live: (read(live, ("status", count), int) or 0) >= REPLICAS.count(live)


def _any(checks: Sequence[Check], live: Json) -> bool:
    return any(check(live) for check in checks)
