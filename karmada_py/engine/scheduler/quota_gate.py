"""What quotas add to a decision, beyond the check of a new placement that each cycle makes."""

from collections.abc import Callable
from dataclasses import replace

from karmada_py.api.binding import Binding
from karmada_py.engine.cache.fleet import Fleet
from karmada_py.engine.model.quota_usage import granted_to, usage_of
from karmada_py.engine.model.request import Mobility, mobility_of, needs_of
from karmada_py.engine.model.resources import Amounts
from karmada_py.engine.model.triggers import Trigger
from karmada_py.engine.scheduler.cycle import QUOTA_EXCEEDED
from karmada_py.engine.scheduler.decision import Decision, QuotaNote


def under_quota(decision: Decision, fleet: Fleet, decide_again: Callable[[Binding], Decision] | None) -> Decision:
    """For a workload in a namespace that a quota covers."""
    request = decision.request
    if mobility_of(request.binding) is Mobility.FINISHED:
        return decision
    held_size = None
    if not decision.is_new and (size := _size_outgrown(request.binding, fleet)) is not None:
        if message := fleet.quota_refusal(request.binding, request.current):
            held_size = size
            decision = replace(decision, clusters=request.current, reason=QUOTA_EXCEEDED, message=message)
    elif decide_again and decision.reason == QUOTA_EXCEEDED and _has_lost_replicas(decision):
        decision = _without_growth(decision, decide_again)
    granted = sum(decision.clusters.values())
    if not decision.is_placed and decision.clusters == request.current:
        granted = granted_to(request.binding)
    return replace(decision, quota=QuotaNote(granted, _awaited(decision), held_size))


def _size_outgrown(binding: Binding, fleet: Fleet) -> Amounts | None:
    """What a replica has taken so far, if the template now asks for more of something."""
    placed = fleet.placed(binding)
    if placed is None or all(amount <= placed.each.get(name, 0) for name, amount in needs_of(binding).items()):
        return None
    return placed.each


def _has_lost_replicas(decision: Decision) -> bool:
    request = decision.request
    if decision.trigger not in (Trigger.SCALE, Trigger.REPAIR) or not (granted := granted_to(request.binding)):
        return False
    return granted > sum(request.current.values()) or decision.cycles[0].violation() is not None


def _without_growth(refusal: Decision, decide_again: Callable[[Binding], Decision]) -> Decision:
    """A scale-up that waits must not hold up the failover of the replicas that the workload has already."""
    request = refusal.request
    binding, spec = request.binding, request.binding.spec
    copies = [*request.current.values(), *(task.replicas or 0 for task in spec.graceful_eviction_tasks)]
    replicas = granted_to(binding) if request.is_divided else max(copies, default=0)
    if not 0 < replicas < request.replicas:
        return refusal
    smaller = decide_again(binding.replace(spec=spec.replace(replicas=replicas)))
    return replace(refusal, clusters=smaller.clusters) if smaller.is_placed else refusal


def _awaited(decision: Decision) -> Amounts:
    """Work that no amount of room would help asks for nothing, so that nobody has to make way for it."""
    request = decision.request
    if decision.is_placed or not decision.depends_on_room:
        return {}
    refused = (clusters for cycle in decision.cycles for clusters in cycle.refused_by_quota)
    copies = 1 if request.is_divided else max(len(request.current), 1)
    if (clusters := next(refused, None)) is not None:
        return usage_of(request.binding, clusters)
    return usage_of(request.binding, {}, at_least=request.replicas * copies)
