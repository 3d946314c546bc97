"""What each plugin contributes: every workload is scheduled again, with the plugin and without it."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from karmada_py.api.config import OperatorConfig, PluginRef, ProfileSettings
from karmada_py.api.policy import DEFAULT_SCHEDULER
from karmada_py.engine.framework.observer import Observer, Point
from karmada_py.engine.framework.profile import Profile
from karmada_py.engine.model.binding_state import BindingState
from karmada_py.engine.scheduler.decision import Decision
from karmada_py.engine.scheduler.schedule import decide
from karmada_py.engine.simulation.plan import Progress
from karmada_py.engine.simulation.state import State
from karmada_py.engine.simulation.workload import detect_all, schedule_all, snapshot_of
from karmada_py.workloads.template import TemplateKey


class Slot(NamedTuple):
    """One plugin at one extension point of one profile."""

    profile: str
    point: Point
    name: str


Omission = frozenset[Slot]


@dataclass(frozen=True, slots=True)
class Replay:
    """The result of `plugins`: how many placements each plugin changes."""

    workloads: Mapping[str, int]
    """How many each profile scheduled."""
    differences: Mapping[Slot, int]
    """How many placements would differ without the plugin."""
    idle: Sequence[Slot]
    """Score plugins that can all be turned off together with no placement changed."""


def slots_of(profile: Profile) -> Iterator[tuple[Slot, int | None]]:
    """Each with its weight, in the order in which they run."""
    yield from ((Slot(profile.name, "filter", each.name), None) for each in profile.filters)
    yield from ((Slot(profile.name, "score", each.name), each.weight) for each in profile.scorers)


def replay(state: State, observers: Mapping[str, Observer], progress: Progress | None = None) -> Replay:
    """`observers`, by profile, see each workload's real cycle and none of the comparisons."""
    slots = [slot for profile in snapshot_of(state).profiles.values() for slot, _ in slots_of(profile)]
    workloads, counts = _compare(state, [frozenset([slot]) for slot in slots], observers, progress)
    differences = {slot: counts[frozenset([slot])] for slot in slots}
    idle = [slot for slot in slots if slot.point == "score" and workloads[slot.profile] and not differences[slot]]
    return Replay(
        workloads, differences, _jointly_idle(idle, lambda off: bool(_compare(state, [off], {}, progress)[1]))
    )


def without(config: OperatorConfig, scorers: Sequence[Slot]) -> OperatorConfig:
    """The config with those score plugins turned off. Their filters stay on."""

    def trimmed(settings: ProfileSettings) -> ProfileSettings:
        names = [slot.name for slot in scorers if slot.profile == (settings.scheduler_name or DEFAULT_SCHEDULER)]
        score = settings.plugins.score
        already = {ref.name for ref in score.disabled}
        more = () if "*" in already else (PluginRef(name=name) for name in names if name not in already)
        enabled = tuple(ref for ref in score.enabled if ref.name not in names)
        score = score.replace(enabled=enabled, disabled=(*score.disabled, *more))
        return settings.replace(plugins=settings.plugins.replace(score=score))

    return config.replace(profiles=tuple(map(trimmed, config.profiles)))


def _jointly_idle(idle: list[Slot], matters: Callable[[Omission], bool]) -> list[Slot]:
    """Two plugins that say the same each seem idle, but one of them is needed."""
    if len(idle) < 2 or not matters(frozenset(idle)):
        return idle
    kept = idle[:1]
    for slot in idle[1:]:
        if not matters(frozenset([*kept, slot])):
            kept.append(slot)
    return kept


def _compare(
    state: State, omissions: Sequence[Omission], observers: Mapping[str, Observer], progress: Progress | None
) -> tuple[Counter[str], Counter[Omission]]:
    """Each comparison is made on the same fleet, so that a difference is not counted again in what follows from it."""
    snapshot, works = snapshot_of(state), detect_all(state)
    for work in works:
        if work.binding:
            # As after a policy edit: a placement that is merely confirmed would ask no scorer anything.
            stored = BindingState.of(work.binding)
            stored.placement_key = ""
            work.binding = stored.written_to(work.binding)
    variants = {
        name: [(off, _omitting(profile, off)) for off in omissions if any(slot.profile == name for slot in off)]
        for name, profile in snapshot.profiles.items()
    }
    workloads, differing = Counter[str](), set[tuple[Omission, TemplateKey]]()
    for work, decision in schedule_all(snapshot, works, state.now, observers=observers):
        binding = decision.request.binding
        name = binding.spec.scheduler_name or DEFAULT_SCHEDULER
        workloads[name] += not work.reason
        for off, profile in variants[name]:
            if _outcome(decide(binding, snapshot, profile, Observer())) != _outcome(decision):
                differing.add((off, work.key))
        if progress:
            progress(workloads.total(), len(works))
    return workloads, Counter(off for off, _ in differing)


def _omitting(profile: Profile, off: Omission) -> Profile:
    return replace(
        profile,
        filters=tuple(each for each in profile.filters if Slot(profile.name, "filter", each.name) not in off),
        scorers=tuple(each for each in profile.scorers if Slot(profile.name, "score", each.name) not in off),
    )


def _outcome(decision: Decision) -> tuple[bool, Mapping[str, int]]:
    return decision.is_placed, decision.clusters
