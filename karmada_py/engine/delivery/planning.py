"""Decides, from a binding and its member objects, what each cluster should hold now. It does no I/O."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from karmada_py.api import keys
from karmada_py.api.base import Json
from karmada_py.api.binding import Binding
from karmada_py.api.conditions import SCHEDULED, is_observed_by_scheduler
from karmada_py.api.failover import DIRECT_PURGE_MODES
from karmada_py.api.meta import find_condition
from karmada_py.engine.delivery.autoscaled import as_followed, with_decided_count, with_share
from karmada_py.engine.delivery.content import AllowedContent
from karmada_py.engine.delivery.destination import Destination
from karmada_py.engine.delivery.index_ranges import index_ranges
from karmada_py.engine.delivery.moves import Move, ObservedObject, Purge, ScaleUp, plan_move
from karmada_py.engine.delivery.tracked_work import TrackedWork
from karmada_py.engine.delivery.work_state import Retirement
from karmada_py.engine.model.apportion import apportion
from karmada_py.engine.model.autoscaling import AUTOSCALED_REPLICAS
from karmada_py.engine.model.binding_state import BindingState
from karmada_py.engine.model.displacement import is_evacuated_from
from karmada_py.engine.model.opt_in import Effect, awaits_opt_in
from karmada_py.engine.model.request import Request, Strategy, targets_of
from karmada_py.engine.model.shrinking import ceilings
from karmada_py.workloads.autoscalers import Share
from karmada_py.workloads.fields import dig
from karmada_py.workloads.interpreter.jobs import JOB, job_completions
from karmada_py.workloads.interpreter.rule import KindRule
from karmada_py.workloads.interpreter.traits import HOLDS_DATA
from karmada_py.workloads.member_state import MemberObjectState, Rescale
from karmada_py.workloads.template import Template, TemplateKey


class DependentWorkload(NamedTuple):
    """A workload that keeps the rest of its application on a cluster."""

    key: TemplateKey
    is_leaving: bool


@dataclass(frozen=True, slots=True)
class DeliveryInput:
    """Everything that the plan for one template depends on: its binding, its Works and their clusters."""

    template: Template
    rule: KindRule
    binding: Binding
    works: Mapping[str, TrackedWork]
    strays: Mapping[str, Json]
    """Our objects on the members whose Works have been lost."""
    required: frozenset[str]
    """The clusters on which another workload depends on it."""
    destination: Callable[[str], Destination | None]
    unjoin_cutoff: datetime
    """For a cluster that began to leave before this, the scheduler has had its chance."""
    clears_when_refused: bool = False
    user_on: Callable[[str], DependentWorkload | None] = lambda cluster: None
    """A workload of the same application that still runs on a cluster."""


@dataclass(frozen=True, slots=True)
class DesiredWork:
    """What the Work for one cluster should hold."""

    replicas: int | None = None
    completions: int | None = None
    grown_from: int | None = None
    is_dependency_only: bool = False
    is_frozen: bool = False
    """It gets no more changes from the template, so that a bad one cannot break what a move falls back on."""
    scale_up: ScaleUp | None = None
    index_offset: int | None = None
    """For a part of a divided Indexed Job, the first of its indexes."""
    keeps_replicas: bool = False
    """Whether the member decides the count, apart from `scale_up` and `rescale`."""
    rescale: Rescale | None = None
    share: Share | None = None
    content: AllowedContent | None = None
    """What a rollout allows. Without one, it gets the template and the overrides as they are."""
    is_withheld: bool = False
    """It is allowed nothing new, so the Work keeps its content, and can only lose replicas."""
    takes_over: bool = False
    """Although it is withheld, it gains the replicas that another cluster has lost."""
    most_replicas: int | None = None
    """For an autoscaler, as far as a quota lets it scale its target. No override can raise that."""

    def withheld(self) -> "DesiredWork":
        return replace(self, is_frozen=True, is_withheld=True, scale_up=None)


class Refusal(NamedTuple):
    """Why a cluster does not get what its binding asks for."""

    reason: str
    message: str


@dataclass(frozen=True, slots=True)
class Removal:
    """The decision to retire a Work: why, and whether its object stays on the member."""

    reason: Retirement
    preserves: bool


@dataclass(slots=True)
class DeliveryPlan:
    """The Works that one template should have now, and those that must be retired, by cluster."""

    move: Move
    targets: Mapping[str, int] = field(default_factory=dict)
    """What each cluster runs once the move is over."""
    desired: dict[str, DesiredWork] = field(default_factory=dict)
    removals: dict[str, Removal] = field(default_factory=dict)
    left_behind: list[str] = field(default_factory=list)
    """The clusters that keep an object although no move waits."""
    kept_for: dict[str, TemplateKey] = field(default_factory=dict)
    """The clusters that keep the object for a workload of the same application, and that workload."""
    lacks_completions: bool = False
    """Whether old objects of a Job are held because the remaining ones cannot take on their completions."""
    refusals: dict[str, Refusal] = field(default_factory=dict)
    excess: str = ""
    """The quotas that what it runs is over."""

    def withhold(self, cluster: str, old: TrackedWork | None, refusal: Refusal | None) -> None:
        """Leaves the cluster with what it has, which may be nothing."""
        if old is None or old.is_retired:
            del self.desired[cluster]
        else:
            self.desired[cluster] = self.desired[cluster].withheld()
        if refusal:
            self.refusals.setdefault(cluster, refusal)

    def take_over(self, cluster: str, old: TrackedWork | None, replicas: int, refusal: Refusal) -> None:
        """Gives a refused cluster a part of its replicas, in the form that it already runs if it has one."""
        self.desired[cluster] = replace(self.desired[cluster], replicas=replicas, takes_over=True, scale_up=None)
        self.refusals[cluster] = refusal
        if old is not None and not old.is_retired:
            self.withhold(cluster, old, refusal)

    def limit_contents(self, allowed: Mapping[str, AllowedContent]) -> None:
        """A rollout holds back what the objects consist of, and never where they are or how many replicas they have."""
        for name, content in allowed.items():
            self.desired[name] = replace(self.desired[name], content=content)


def holds_data(template: Template) -> bool:
    return template.key[:2] in HOLDS_DATA and template.annotations.get(keys.DELETE_ON_MOVE) != "true"


def is_preserved_on_move(template: Template, *, is_evacuated: bool = False) -> bool:
    """Whether `preserveResourcesOnDeletion`, if the policy has it, also keeps the object that a move leaves."""
    is_waived = is_evacuated or template.annotations.get(keys.PRESERVE_ON_MOVE) == "false"
    return template.key[:2] in HOLDS_DATA or not is_waived


def plan(given: DeliveryInput) -> DeliveryPlan:
    return _Planner(given).plan()


class _Planner:
    """Works out one `DeliveryPlan`."""

    def __init__(self, given: DeliveryInput) -> None:
        self._input = given
        self._template, self._spec = given.template, given.binding.spec
        self._placed = targets_of(given.binding)
        self._follows = self._spec.placement is None and not self._placed
        has_count = given.rule.revise_replicas is not None and not self._spec.components
        has_count &= given.rule.is_divisible or self._spec.replicas > 0
        if awaits_opt_in(given.binding, Effect.QUOTA):
            has_count &= Request.of(given.binding).has_replicas
        self._is_counted = has_count and (self._spec.placement is not None or any(self._placed.values()))
        placement = self._spec.placement
        self._is_divided = placement is not None and Strategy.of(placement) is not Strategy.DUPLICATED
        scheduled = find_condition(given.binding.status.conditions, SCHEDULED)
        self._is_refused = scheduled is not None and scheduled.status == "False"
        is_seen = is_observed_by_scheduler(given.binding)
        self._is_decided = self._spec.placement is None or (is_seen and not self._is_refused)
        self._ceilings = ceilings(given.binding)
        state = BindingState.of(given.binding)
        self._autoscaling, self._shares = state.autoscaling, state.shares
        self._tasks = {task.from_cluster: task for task in self._spec.graceful_eviction_tasks}

    def plan(self) -> DeliveryPlan:
        observed = self._observed()
        targets = self._targets(observed)
        ranges = self._index_ranges(targets)
        completions = {name: len(ranges[name]) for name in targets} if ranges else self._completions(targets)
        lacks_completions = bool(completions) and sum(completions.values()) < self._all_completions()
        is_decided = self._is_decided and not lacks_completions and not any(map(self._is_leaving, self._placed))
        total = self._template.replicas if self._is_counted else 1
        if self._autoscaling is not None:
            counts = () if self._autoscaling.is_divided else (each.replicas for each in observed.values())
            total = max([self._spec.replicas, *counts])
            observed = as_followed(observed, targets, self._autoscaling)
        is_divided = self._is_counted and self._is_divided
        move = plan_move(targets, observed, total=total, is_decided=is_decided, is_divided=is_divided)
        result = DeliveryPlan(move, targets)
        result.lacks_completions = lacks_completions
        for name in sorted({*result.move.counts, *observed, *self._input.works, *self._input.required}):
            if not self._is_let_go(name):
                self._settle(name, result, targets, completions.get(name))
        for name in ranges.keys() & result.desired.keys():
            indexes = ranges[name]
            result.desired[name] = replace(result.desired[name], completions=len(indexes), index_offset=indexes.start)
        for name, desired in result.desired.items():
            if self._shares is not None:
                result.desired[name] = with_share(desired, name, self._shares)
            elif self._autoscaling is not None:
                result.desired[name] = with_decided_count(desired, name, targets.get(name), self._autoscaling)
        return result

    def _settle(self, name: str, result: DeliveryPlan, targets: Mapping[str, int], completions: int | None) -> None:
        move, tracked = result.move, self._input.works.get(name)
        is_pinned = name in move.counts and name not in targets and name not in move.held
        count = move.counts.get(name) if self._is_counted else None
        if name in move.counts and not is_pinned:
            is_frozen = self._is_at_rest(tracked) or (name not in targets and name not in self._input.required)
            scale_up = move.scale_ups.get(name) if name in targets else None
            result.desired[name] = DesiredWork(
                count, completions, move.grown_from.get(name), is_frozen=is_frozen, scale_up=scale_up
            )
        elif name in self._input.required:
            result.desired[name] = DesiredWork(is_dependency_only=True)
        elif tracked and self._has_left(tracked):
            return
        elif not (is_pinned or self._keeps_data()) and (user := self._input.user_on(name)):
            # A dependency that passed for placed would be held for ever, since nothing is to replace it.
            is_dependency_only = tracked is not None and tracked.state.is_dependency_only
            result.desired[name] = DesiredWork(is_dependency_only=is_dependency_only, is_frozen=user.is_leaving)
            result.kept_for[name] = user.key
        elif not (is_pinned or self._keeps_data()):
            inherited = (
                tracked and tracked.state.is_dependency_only and tracked.work.spec.preserve_resources_on_deletion
            )
            reason = Retirement.UNJOINED if self._is_leaving(name) else Retirement.MOVED
            preserves = bool(self._spec.preserve_resources_on_deletion or inherited)
            if reason is Retirement.MOVED and preserves:
                preserves = is_preserved_on_move(self._template, is_evacuated=self._is_evacuated(name))
            result.removals[name] = Removal(reason, preserves)
        elif self._is_leaving(name):
            result.removals[name] = Removal(Retirement.UNJOINED, preserves=True)
        else:
            result.desired[name] = DesiredWork(count, is_dependency_only=not is_pinned, is_frozen=True)
            result.left_behind.append(name)

    def _is_at_rest(self, tracked: TrackedWork | None) -> bool:
        """What has finished follows its user's edits and nothing else, since a changed override could run it again."""
        revision = tracked and MemberObjectState.of(tracked.manifest).template_revision
        return self._template.finished and revision == self._template.revision

    def _observed(self) -> dict[str, ObservedObject]:
        """Those that a placement put there."""
        observed = {}
        for name, tracked in self._input.works.items():
            if tracked.state.is_dependency_only or (self._has_left(tracked) and name not in self._placed):
                continue
            destination = self._input.destination(name)
            healthy = tracked.health == "Healthy" and destination is not None and destination.is_ready
            recorded = tracked.state.replicas if self._is_counted else None
            count = self._count(tracked.manifest) if recorded is None else recorded
            if self._is_counted and (most := self._ceilings.get(name)) is not None:
                count = min(count, most)
            # A retired object may be half deleted, so it has to prove itself like a new one.
            grown_from = 0 if self._has_left(tracked) else tracked.state.grown_from
            autoscaled = dig(tracked.reported, AUTOSCALED_REPLICAS) if self._is_counted else None
            scale_up = ScaleUp(tracked.state.scaled_from or 0, tracked.scale_to) if tracked.scale_to else None
            observed[name] = ObservedObject(
                count, healthy, grown_from, self._purge(name), autoscaled, scale_up, tracked.is_current, tracked.rescale
            )
        for name, live in () if self._follows else self._input.strays.items():
            count = self._count(live)
            # If it has just the placement's count, the lost Work may have said that a move was waiting for it.
            grown_from = 0 if count == self._placed.get(name) or not self._is_counted else None
            observed[name] = ObservedObject(count, False, grown_from, self._purge(name))
        return {name: obj for name, obj in observed.items() if not self._is_let_go(name)}

    def _targets(self, observed: Mapping[str, ObservedObject]) -> dict[str, int]:
        if self._template.finished:
            targets = {name: obj.replicas for name, obj in observed.items()}
        else:
            targets = self._placed if self._is_counted else dict.fromkeys(self._placed, 1)
        return {name: count for name, count in targets.items() if not self._is_stranded(name)}

    def _count(self, manifest: Json) -> int:
        return self._input.rule.get_replicas(manifest) if self._is_counted else 1

    def _purge(self, name: str) -> Purge:
        task = self._tasks.get(name)
        if self._keeps_data() or (task and task.suppress_deletion):
            return Purge.NEVER
        is_cleared = self._input.clears_when_refused and self._is_refused and not self._placed and not self._tasks
        is_cleared |= self._shares is not None  # it waits for its workloads to leave, and not for its own replacement
        is_preempted = name in self._ceilings and self._ceilings[name] is None
        if is_cleared or is_preempted or self._is_stranded(name) or (task and task.purge_mode in DIRECT_PURGE_MODES):
            return Purge.AT_ONCE
        return Purge.WHEN_REPLACED

    def _keeps_data(self) -> bool:
        return holds_data(self._template) and not self._spec.preserve_resources_on_deletion

    def _is_evacuated(self, name: str) -> bool:
        """An autoscaler or a dependency follows its workload without an eviction, so only the Cluster can tell."""
        destination = self._input.destination(name)
        return (destination is not None and destination.is_evacuating) or is_evacuated_from(self._input.binding, name)

    def _has_left(self, tracked: TrackedWork) -> bool:
        """An object that was retired with its template counts again, now that the template is back."""
        return tracked.state.retired not in (None, Retirement.TEMPLATE_DELETED)

    def _is_leaving(self, name: str) -> bool:
        return (destination := self._input.destination(name)) is not None and destination.leaving_since is not None

    def _is_let_go(self, name: str) -> bool:
        return (destination := self._input.destination(name)) is not None and destination.is_let_go

    def _is_stranded(self, name: str) -> bool:
        """Whether its cluster is leaving, and the object has nowhere to go."""
        destination = self._input.destination(name)
        if destination is None or destination.leaving_since is None:
            return False
        if self._template.finished or self._is_refused:
            return True
        has_new_place = self._is_decided and bool(self._placed) and name not in self._placed
        return not has_new_place and destination.leaving_since <= self._input.unjoin_cutoff

    def _all_completions(self) -> int:
        return job_completions(self._template.load()) or 0

    def _index_ranges(self, targets: Mapping[str, int]) -> dict[str, range]:
        """Empty unless this is an Indexed Job that is divided with offsets."""
        if not self._template.is_indexed or not BindingState.of(self._input.binding).divides_indexes:
            return {}
        total, parts = self._all_completions(), self._parts()
        is_own = all(each.is_of(self._template.uid) for each in self._input.works.values())
        if not is_own and max((each.stop for each in parts.values()), default=total) != total:
            parts = {}  # they are those of an earlier Job of this name
        return parts | index_ranges(total, targets, {name: parts[name] for name in targets if name in parts})

    def _parts(self) -> dict[str, range]:
        return {
            name: range(offset, offset + (job_completions(manifest) or 0))
            for name, manifest in self._manifests().items()
            if (offset := MemberObjectState.of(manifest).index_offset) is not None
        }

    def _manifests(self) -> dict[str, Json]:
        return {**self._input.strays, **{name: each.manifest for name, each in self._input.works.items()}}

    def _completions(self, targets: Mapping[str, int]) -> dict[str, int]:
        """A divided Job's. A Job's completions cannot change, so new Jobs divide what the others do not cover."""
        if self._template.key[:2] != JOB or not self._is_divided or not (total := self._all_completions()):
            return {}
        existing = self._manifests()
        if len({*targets, *existing}) == 1 and self._template.is_indexed:
            return {}  # it is whole, and can be resized
        fixed = {name: job_completions(existing[name]) or 0 for name in targets if name in existing}
        new = sorted(targets.keys() - fixed.keys())
        weights = [targets[name] for name in new]
        parts = apportion(max(total - sum(fixed.values()), 0), weights if any(weights) else [1] * len(new))
        return fixed | dict(zip(new, parts, strict=True))
