"""Decides one binding: whether its placement must change, and if so, under which affinity term and to what."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from karmada_py.api.binding import Binding
from karmada_py.engine.assignment.selection import FitError, Mode, topped_up
from karmada_py.engine.cache.fleet import Fleet
from karmada_py.engine.framework.extenders import ExtenderState
from karmada_py.engine.framework.observer import Observer
from karmada_py.engine.framework.plugin_errors import PluginFailed
from karmada_py.engine.framework.profile import Profile
from karmada_py.engine.model.apportion import apportion
from karmada_py.engine.model.request import Mobility, Request, mobility_of
from karmada_py.engine.model.triggers import Trigger, trigger_of
from karmada_py.engine.scheduler.cycle import NO_CLUSTER_FIT, Cycle
from karmada_py.engine.scheduler.decision import SUCCESS, Decision
from karmada_py.engine.scheduler.quota_gate import under_quota

SCHEDULER_ERROR, NEEDS_ATTENTION = "SchedulerError", "NeedsAttention"
_SETTLING_PASSES = 4
_BY_THE_USER = (Trigger.POLICY, Trigger.RESCHEDULE)


def decide(
    binding: Binding, fleet: Fleet, profile: Profile, observer: Observer, consultation: ExtenderState | None = None
) -> Decision:
    """Changes nothing. "Does not fit" is a result like any other, and so is a plugin's failure."""
    decision = _decide(binding, fleet, profile, observer, consultation)
    if not fleet.is_under_quota(binding.metadata.namespace):
        return decision
    again = partial(_decide, fleet=fleet, profile=profile, observer=observer, consultation=consultation)
    # A binder is handed only whole placements.
    return under_quota(decision, fleet, None if consultation and consultation.binders else again)


def _decide(
    binding: Binding, fleet: Fleet, profile: Profile, observer: Observer, consultation: ExtenderState | None
) -> Decision:
    request = Request.of(binding, profile.ignored_resources)
    trigger = trigger_of(request)
    if mobility_of(binding) is Mobility.FINISHED and request.current:
        in_use = binding.status.scheduler_observing_affinity_name
        return Decision(request, Trigger.NONE, request.current, SUCCESS, "It has finished, so it stays.", in_use)
    cycles = [Cycle(each, fleet, profile, observer) for each in _terms_in_turn(request, trigger)]
    try:
        violation = cycles[0].violation() if trigger is Trigger.NONE else None
        if trigger is Trigger.NONE and violation is None:
            confirmed = _confirm(cycles[0])
            # Extenders are asked only when something is about to be placed.
            if confirmed.is_new and consultation and consultation.advisers:
                confirmed = _confirm(replace(cycles[0], profile=consultation.extended(profile, may_move=False)))
            return _within_quota(confirmed)
        if consultation and consultation.advisers:
            profile = consultation.extended(profile, may_move=trigger in _BY_THE_USER)
            cycles = [replace(cycle, profile=profile) for cycle in cycles]
        decision = _place(cycles, Trigger.REPAIR if violation else trigger)
    except PluginFailed as error:
        return Decision(request, trigger, request.current, SCHEDULER_ERROR, str(error))
    decision = _unless_anchored(decision, violation)
    return decision if decision.is_placed else _scaled_down_in_place(decision)


def _terms_in_turn(request: Request, trigger: Trigger) -> list[Request]:
    """The term in use comes first, so that a workload does not leave it only because an earlier one has recovered."""
    in_use = None if trigger is Trigger.RESCHEDULE else request.binding.status.scheduler_observing_affinity_name
    return sorted(request.under_each_term(), key=lambda each: each.term_name != in_use)


def _confirm(cycle: Cycle) -> Decision:
    request = cycle.request
    if request.is_divided or len(request.current) in (0, len(cycle.filtered.passed)):
        return _success([cycle], Trigger.NONE, request.current)
    clusters = topped_up(request, cycle.ranking)
    return _success([cycle], Trigger.NONE if clusters == request.current else Trigger.TOP_UP, clusters)


def _within_quota(confirmed: Decision) -> Decision:
    over = confirmed.cycles[0].over_quota(confirmed.clusters) if confirmed.is_new else None
    if over is None:
        return confirmed
    return replace(confirmed, clusters=confirmed.request.current, reason=over.reason, message=over.message)


def _place(cycles: list[Cycle], trigger: Trigger) -> Decision:
    request, profile = cycles[0].request, cycles[0].profile
    shortfalls: list[FitError] = []
    for tried, cycle in enumerate(cycles, 1):
        mode = _mode(cycle, trigger)
        outcome = cycle.place(mode)
        if not isinstance(outcome, FitError):
            clusters = _settled(cycle, outcome, mode)
            if (over := cycle.over_quota(clusters)) is None:
                return _success(cycles[:tried], trigger, clusters)
            outcome = over
        name = cycle.request.term_name
        shortfalls.append(replace(outcome, message=f"affinity {name}: {outcome.message}") if name else outcome)
    reason = next((each.reason for each in shortfalls if each.reason != NO_CLUSTER_FIT), NO_CLUSTER_FIT)
    clusters = {} if reason == NO_CLUSTER_FIT and profile.clears_when_nothing_fits else request.current
    return Decision(request, trigger, clusters, reason, "; ".join(each.message for each in shortfalls), cycles=cycles)


def _mode(cycle: Cycle, trigger: Trigger) -> Mode:
    request = cycle.request
    if trigger is Trigger.RESCHEDULE:
        return Mode.FRESH
    stays_put = not request.replicas or mobility_of(request.binding) is Mobility.ANCHORED
    if trigger is Trigger.SCALE and (stays_put or cycle.outgrows_a_limit()):
        return Mode.REPAIR
    return Mode.REPAIR if trigger is Trigger.REPAIR else Mode.STEADY


def _settled(cycle: Cycle, clusters: Mapping[str, int], mode: Mode) -> Mapping[str, int]:
    """Karmada schedules a Duplicated workload again after its own write, and may then choose other regions."""
    request = cycle.request
    if request.is_divided or not any(each.spread_by_field == "region" for each in request.placement.spread_constraints):
        return clusters
    for _ in range(_SETTLING_PASSES):
        again = Cycle(replace(request, current=clusters), cycle.fleet, cycle.profile, Observer())
        outcome = again.place(mode)
        if isinstance(outcome, FitError) or outcome == clusters:
            break
        clusters = outcome
    return clusters


def _success(cycles: list[Cycle], trigger: Trigger, clusters: Mapping[str, int]) -> Decision:
    request = cycles[-1].request
    message = "Binding has been scheduled successfully."
    most_groups = max((each.min_groups for each in request.placement.spread_constraints), default=0)
    if request.is_whole:
        message += " It is an Indexed Job, so it runs whole on one cluster" + (
            f", although minGroups is {most_groups}." if most_groups > 1 else "."
        )
    elif request.is_divided and 0 < request.replicas < most_groups:
        message += (
            f" It has fewer replicas ({request.replicas}) than minGroups ({most_groups}), so it spans fewer groups."
        )
    return Decision(request, trigger, clusters, SUCCESS, message, request.term_name, cycles)


def _unless_anchored(decision: Decision, violation: str | None) -> Decision:
    """Only the user moves a workload that would leave state behind. A failover has already taken its cluster out."""
    request, after = decision.request, decision.clusters
    if decision.trigger in _BY_THE_USER or mobility_of(request.binding) is Mobility.FREE:
        return decision
    if request.is_divided and decision.is_placed:
        gains = any(count > request.current.get(name, 0) for name, count in after.items())
        moves = gains and any(count > after.get(name, 0) for name, count in request.current.items())
    else:
        moves = not request.current.keys() <= after.keys()
    if not moves:
        return decision
    message = (
        f"{violation or 'it cannot be scaled where it runs'}, but it has running work or storage that a move would"
        " leave behind; edit its policy or request a reschedule to move it"
    )
    return replace(decision, clusters=request.current, reason=NEEDS_ATTENTION, message=message)


def _scaled_down_in_place(refusal: Decision) -> Decision:
    """A workload that has to stay where it is can still shrink there: first on the clusters that no longer fit."""
    request, counts = refusal.request, dict(refusal.clusters)
    if not request.has_replicas or (surplus := sum(counts.values()) - request.replicas) <= 0:
        return refusal
    if not request.is_divided or request.is_whole:
        return replace(refusal, clusters={name: min(count, request.replicas) for name, count in counts.items()})
    fitting = set(refusal.cycles[0].filtered.passed.names)
    for names in (sorted(counts.keys() - fitting), sorted(counts.keys() & fitting)):
        shares = [counts[name] for name in names]
        if taken := min(surplus, sum(shares)):
            counts.update(zip(names, apportion(sum(shares) - taken, shares), strict=True))
            surplus -= taken
    return replace(refusal, clusters=counts)
