"""What the binding controller tells users: conditions that a binding has only while they have something to say."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta

from karmada_py.api import keys
from karmada_py.api.binding import Binding
from karmada_py.api.meta import Condition, ConditionStatus, find_condition, set_condition
from karmada_py.api.rollout import RolloutSummary
from karmada_py.engine.delivery.planning import DeliveryPlan, holds_data
from karmada_py.engine.model.binding_state import BindingState
from karmada_py.workloads.template import Template

MOVE_HELD = "MoveHeld"
LEFT_BEHIND = "LeftBehind"
WORKS_SYNCED = "WorksSynced"
ROLLED_OUT = "RolledOut"
OVER_QUOTA = "OverQuota"
LIMITED_BY_QUOTA = "LimitedByQuota"
SYNC_FAILED = "SyncWorkFailed"
UNRECORDED = "Pending"
OVERDUE = "Overdue"
_OURS = (MOVE_HELD, LEFT_BEHIND, WORKS_SYNCED, ROLLED_OUT, OVER_QUOTA, LIMITED_BY_QUOTA)
_STOPPED = ("Failed", "RolledBack")
_MOST_NAMED = 10

_Condition = tuple[str, ConditionStatus, str, str]
"""A type, a status, a reason and a message."""


def names(items: Iterable[str], separator: str = ", ") -> str:
    listed = sorted(items)
    more = f" and {len(listed) - _MOST_NAMED} more" if len(listed) > _MOST_NAMED else ""
    return separator.join(listed[:_MOST_NAMED]) + more


def delivery_conditions(binding: Binding) -> list[Condition]:
    return [each for each in binding.status.conditions if each.type in _OURS]


def conditions_for(
    binding: Binding,
    template: Template,
    plan: DeliveryPlan,
    failures: Mapping[str, str],
    now: datetime,
    patience: timedelta,
    rollout: RolloutSummary | None = None,
) -> tuple[Condition, ...]:
    """All the binding's conditions, with ours brought up to date."""
    found: list[_Condition] = []
    conditions = binding.status.conditions
    if plan.move.held or plan.kept_for:
        reason, message = _why_held(plan)
        held = find_condition(conditions, MOVE_HELD)
        if held and held.last_transition_time and now - held.last_transition_time >= patience:
            reason = OVERDUE
        found.append(
            (MOVE_HELD, "True", reason, f"Keeping what runs on {names({*plan.move.held, *plan.kept_for})} {message}")
        )
    if plan.left_behind:
        reason, remedy = "DeletionSuppressed", "set suppressDeletion to false in its eviction task"
        if holds_data(template):
            reason, remedy = "HoldsData", f"annotate the template with {keys.DELETE_ON_MOVE}=true"
        found.append(
            (LEFT_BEHIND, "True", reason, f"A copy stays on {names(plan.left_behind)}; to delete it, {remedy}")
        )
    if failures or plan.refusals:
        found.append((WORKS_SYNCED, "False", *_why_unsynced(plan, failures)))
    if plan.excess:
        message = f"It keeps running, but cannot grow while there is not enough {plan.excess}"
        found.append((OVER_QUOTA, "True", "RunningOverQuota", message))
    if limited := [name for name, each in plan.desired.items() if each.most_replicas is not None]:
        message = f"Its maximum is lowered on {names(limited)}, to the replicas that a quota has room for"
        found.append((LIMITED_BY_QUOTA, "True", "MaximumOverQuota", message))
    if rollout:
        found.append((ROLLED_OUT, "False", rollout.phase or UNRECORDED, rollout.message))
    current = {each[0] for each in found}
    conditions = tuple(each for each in conditions if each.type not in _OURS or each.type in current)
    for name, status, reason, message in found:
        condition = Condition(type=name, status=status, reason=reason, message=message, last_transition_time=now)
        if name == ROLLED_OUT and reason in _STOPPED:
            condition = condition.replace(observed_generation=binding.metadata.generation)
        conditions = set_condition(conditions, condition)
    return conditions


def rollout_failure(binding: Binding, template: Template) -> str:
    """Why the rollout of this very form of the template has stopped. A fix must not inherit the failure."""
    found = find_condition(binding.status.conditions, ROLLED_OUT)
    if found is None or found.reason not in _STOPPED or found.observed_generation != binding.metadata.generation:
        return ""
    return found.message if BindingState.of(binding).template_revision == template.revision else ""


def _why_unsynced(plan: DeliveryPlan, failures: Mapping[str, str]) -> tuple[str, str]:
    refused: dict[str, list[str]] = {}
    for cluster, refusal in plan.refusals.items():
        refused.setdefault(refusal.message, []).append(cluster)
    causes = {**failures, **{names(clusters): message for message, clusters in refused.items()}}
    reason = SYNC_FAILED if failures else min(refusal.reason for refusal in plan.refusals.values())
    return reason, names((f"{clusters}: {cause}" for clusters, cause in causes.items()), "; ")


def _why_held(plan: DeliveryPlan) -> tuple[str, str]:
    if not plan.move.held:
        return "WaitingForWorkloads", f"for as long as {names(set(map(str, plan.kept_for.values())))} runs there"
    if plan.move.waiting_for:
        return "WaitingForReplacement", f"until the workload is healthy on {names(plan.move.waiting_for)}"
    if plan.lacks_completions:
        return "NowhereToGo", "since only a new cluster can take on a Job's completions"
    return "NowhereToGo", "until the scheduler has found it another place"
