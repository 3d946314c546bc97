"""How the newest revision fares on each cluster, going by the bindings and the Works."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field

from karmada_py.api.binding import AggregatedStatusItem, Binding
from karmada_py.api.conditions import is_observed_by_scheduler, is_scheduled
from karmada_py.api.meta import find_condition
from karmada_py.api.rollout_strategy import RolloutStrategy
from karmada_py.engine.delivery.conditions import WORKS_SYNCED
from karmada_py.engine.delivery.destination import Destination
from karmada_py.engine.delivery.tracked_work import DISPATCHING, TrackedWork
from karmada_py.engine.model.autoscaling import AUTOSCALED_REPLICAS
from karmada_py.engine.model.binding_state import BindingState
from karmada_py.engine.model.request import Request
from karmada_py.engine.model.shrinking import preempted_from
from karmada_py.engine.rollout.stages import Stage, stages_for
from karmada_py.workloads.fields import dig
from karmada_py.workloads.interpreter.diagnosis import Diagnosis, UnhealthyReason
from karmada_py.workloads.interpreter.health import UNOBSERVED
from karmada_py.workloads.pod_causes import is_usual_at_start
from karmada_py.workloads.template import Template


@dataclass(frozen=True, slots=True)
class Participant:
    """A template whose health decides whether the revision goes on."""

    template: Template
    binding: Binding
    digest: str
    """Of its content in the newest revision."""
    works: Mapping[str, TrackedWork]
    """Those that are not retired."""
    is_changed: bool
    is_claimed: bool
    """False for a dependency, which counts only where it is needed."""
    needed_on: Set[str] = frozenset()
    held_elsewhere: Set[str] = frozenset()
    """The clusters on which the rollout of another policy holds it back."""

    @property
    def name(self) -> str:
        return f"{self.template.key.kind.lower()}/{self.template.key.name}"

    @property
    def clusters(self) -> set[str]:
        """One that it is leaving gets no changes, and so counts only if it has the revision already."""
        if not self.is_claimed:
            return set(self.needed_on)
        updated = (name for name, each in self.works.items() if self.is_changed and each.state.content == self.digest)
        leaving = (name for name in updated if not self.works[name].state.is_dependency_only)
        return {*(target.name for target in self.binding.spec.clusters), *self.needed_on, *leaving}


@dataclass(slots=True)
class Survey:
    """The clusters that a revision has to reach, and what stands in its way."""

    stages: Sequence[Stage]
    problems: dict[str, str] = field(default_factory=dict)
    """By cluster, why it is not healthy on the newest revision."""
    suspended: set[str] = field(default_factory=set)
    """Those of them that only wait because somebody has said so, or for the room that was preempted."""
    replicas: Counter[str] = field(default_factory=Counter)
    """By cluster, how many replicas its workloads should have in all."""
    faulty: set[str] = field(default_factory=set)
    """The clusters with a problem that scaling would not explain."""
    unready: set[str] = field(default_factory=set)
    """The clusters with pods that are not ready. Any other problem but a fault is a report that has yet to come."""
    down: set[str] = field(default_factory=set)
    """The clusters that cannot run it now, whatever its revision."""
    evicted: set[str] = field(default_factory=set)
    doubt: str = ""
    """What must be known before anything may be taken as healthy, or a stage as empty."""


def survey(
    strategy: RolloutStrategy,
    participants: Sequence[Participant],
    destination: Callable[[str], Destination | None],
    is_confirmed: Callable[[TrackedWork], bool],
) -> Survey:
    """`is_confirmed` says whether a Work's report of health is as fresh as can be known."""
    places = [(each, name) for each in participants for name in sorted(each.clusters)]
    names = {name for each in participants for name in each.clusters | preempted_from(each.binding)}
    known = {name: found for name in sorted(names) if (found := destination(name)) and not found.is_let_go}
    result = Survey(stages_for(strategy, (each.cluster for each in known.values())))
    result.down = {name for name, each in known.items() if not each.is_ready}
    result.problems = dict.fromkeys(result.down, "the cluster is not ready")
    result.faulty = set(result.down)
    for each, name in places:
        _note_scaling(result, each, name)
    result.evicted = {task.from_cluster for each in participants for task in each.binding.spec.graceful_eviction_tasks}
    doubts = [f"{each.name} to be placed" for each in participants if not _is_placed(each)]
    for each, name in places:
        if name not in known or name in result.problems:
            continue
        if reason := _suspension(each, name):
            result.problems[name] = f"{each.name}: {reason}"
            result.suspended.add(name)
        elif problem := _problem(each, name):
            result.problems[name] = f"{each.name}: {problem}"
        elif not is_confirmed(each.works[name]):
            doubts.append(f"a fresh report from {name}")
    for each in participants:
        _note_preemption(result, each)
    result.doubt = next(iter(doubts), "")
    return result


def _note_preemption(result: Survey, participant: Participant) -> None:
    """A stage in which preemption has left a workload no pods proves nothing, so it waits for them to return."""
    if (preempted := BindingState.of(participant.binding).preempted) is None:
        return
    lost, request = preempted_from(participant.binding), Request.of(participant.binding)
    running = {name for name, count in request.current.items() if count or not request.is_divided}
    result.evicted.update(preempted.clusters.keys() - running)  # the record outlasts the return of the replicas
    for stage in result.stages:
        if running.isdisjoint(stage.clusters):
            waiting = lost.intersection(stage.clusters) - result.problems.keys()
            result.problems |= dict.fromkeys(waiting, f"{participant.name}: it was preempted, and waits for room")
            result.suspended |= waiting
            result.down |= waiting


def _note_scaling(result: Survey, participant: Participant, cluster: str) -> None:
    tracked = participant.works.get(cluster)
    if tracked is None or tracked.state.content != participant.digest:
        result.faulty.add(cluster)
        return
    autoscaled = dig(tracked.reported, AUTOSCALED_REPLICAS)
    result.replicas[cluster] += autoscaled if isinstance(autoscaled, int) else tracked.state.replicas or 0
    if tracked.applied and tracked.applied.status == "False":
        result.faulty.add(cluster)
    elif (found := _diagnosis(tracked)) and found.message != UNOBSERVED:
        may_be_starting = found.reason is UnhealthyReason.NOT_READY and is_usual_at_start(found.cause)
        (result.unready if may_be_starting else result.faulty).add(cluster)


def _diagnosis(tracked: TrackedWork) -> Diagnosis | None:
    item = AggregatedStatusItem(cluster_name=tracked.cluster, status=tracked.reported, health=tracked.health)
    return Diagnosis.of(item)


def _is_placed(participant: Participant) -> bool:
    """The same edit may have changed its replicas, and so its clusters."""
    binding, state = participant.binding, BindingState.of(participant.binding)
    if not participant.is_claimed:
        return True
    is_followed = state.is_template_held or state.template_revision in (None, participant.template.revision)
    has_place = bool(binding.spec.clusters) or is_scheduled(binding) or not participant.works
    # A victim may wait for room for days, and its remaining replicas must be able to get a fix meanwhile.
    return is_followed and ((is_observed_by_scheduler(binding) and has_place) or bool(preempted_from(binding)))


def _suspension(participant: Participant, cluster: str) -> str:
    if cluster in participant.held_elsewhere:
        return "the rollout of another policy holds it back"
    tracked = participant.works.get(cluster)
    dispatching = find_condition(tracked.work.status.conditions, DISPATCHING) if tracked else None
    is_withheld = tracked and not tracked.is_current and dispatching and dispatching.status == "False"
    return dispatching.message if dispatching and is_withheld else ""


def _problem(participant: Participant, cluster: str) -> str:
    tracked = participant.works.get(cluster)
    if tracked is None or tracked.state.content != participant.digest:
        if BindingState.of(participant.binding).is_template_held:
            return "a quota does not allow its new requests"
        unsynced = find_condition(participant.binding.status.conditions, WORKS_SYNCED)
        return unsynced.message if unsynced else "it is on its way"
    if tracked.health == "Healthy":
        return ""
    if tracked.applied and tracked.applied.status == "False":
        return tracked.applied.message
    diagnosis = _diagnosis(tracked)
    return diagnosis.text if diagnosis else "it is on its way"
