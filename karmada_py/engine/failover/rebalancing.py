"""What a WorkloadRebalancer does to a binding, and what its status says."""

from collections.abc import Mapping
from datetime import datetime

from karmada_py.api.binding import Binding
from karmada_py.api.rebalancer import ObjectReference, ObservedWorkload, WorkloadRebalancer, WorkloadRebalancerStatus
from karmada_py.engine.failover.timers import NEVER, after
from karmada_py.engine.model.binding_state import BindingState

SUCCESSFUL, FAILED, BINDING_NOT_FOUND = "Successful", "Failed", "ReferencedBindingNotFound"
_OUTCOMES = {True: (SUCCESSFUL, ""), False: (FAILED, BINDING_NOT_FOUND), None: ("", "")}


def with_reschedule(binding: Binding, rebalancer: WorkloadRebalancer, now: datetime) -> Binding:
    uid, last = rebalancer.metadata.uid, binding.status.last_scheduled_time
    state = BindingState.of(binding)
    if state.rebalanced_by == uid:
        return binding
    # Times are stored in whole seconds, and a request counts only if it is later than the last placement.
    times = (
        rebalancer.metadata.creation_timestamp or now,
        binding.spec.reschedule_triggered_at,
        last and after(last, 1),
    )
    spec = binding.spec.replace(reschedule_triggered_at=max(filter(None, times)))
    state.rebalanced_by = uid
    return state.written_to(binding.replace(spec=spec))


def outstanding(rebalancer: WorkloadRebalancer) -> list[ObjectReference]:
    """The workloads that have no result yet."""
    done = {each.workload for each in rebalancer.status.observed_workloads if each.result}
    return [workload for workload in dict.fromkeys(rebalancer.spec.workloads) if workload not in done]


def status_with(
    rebalancer: WorkloadRebalancer, reached: Mapping[ObjectReference, bool], now: datetime
) -> WorkloadRebalancerStatus:
    """`reached` says, of the workloads just dealt with, whether they had a binding. Successes outlive the spec."""
    status, wanted = rebalancer.status, set(rebalancer.spec.workloads)
    observed = {
        each.workload: each
        for each in status.observed_workloads
        if each.workload in wanted or each.result == SUCCESSFUL
    }
    for workload in outstanding(rebalancer):
        result, reason = _OUTCOMES[reached.get(workload)]
        observed[workload] = ObservedWorkload(workload=workload, result=result, reason=reason)
    is_finished = all(each.result for each in observed.values())
    return status.replace(
        observed_workloads=tuple(observed[each] for each in sorted(observed, key=_order)),
        observed_generation=rebalancer.metadata.generation,
        finish_time=(now if reached else status.finish_time or now) if is_finished else None,
    )


def _order(workload: ObjectReference) -> tuple[str, ...]:
    return workload.api_version, workload.kind, workload.namespace, workload.name


def expiry_of(rebalancer: WorkloadRebalancer) -> datetime:
    finished, seconds = rebalancer.status.finish_time, rebalancer.spec.ttl_seconds_after_finished
    return NEVER if finished is None or seconds is None else after(finished, seconds)
