"""The part of a member object's status that goes back to the host. Each change to it costs writes, so it is small."""

from karmada_py.api import keys
from karmada_py.api.base import Json
from karmada_py.workloads.fields import dig, group_kind, objects_at
from karmada_py.workloads.interpreter.health import diagnose, health
from karmada_py.workloads.interpreter.kinds import Kinds
from karmada_py.workloads.member_state import MemberObjectState

_REPLICA_COUNTS = ("replicas", "readyReplicas", "availableReplicas")

POD_COUNTS = {
    ("apps", "Deployment"): (*_REPLICA_COUNTS, "updatedReplicas", "unavailableReplicas"),
    ("apps", "StatefulSet"): (*_REPLICA_COUNTS, "updatedReplicas", "currentReplicas"),
    ("apps", "ReplicaSet"): (*_REPLICA_COUNTS, "fullyLabeledReplicas"),
    ("apps", "DaemonSet"): (
        "currentNumberScheduled",
        "desiredNumberScheduled",
        "numberAvailable",
        "numberMisscheduled",
        "numberReady",
        "numberUnavailable",
        "updatedNumberScheduled",
    ),
}
"""For each kind that rolls out, the counts that add up across clusters."""

_KEPT = {
    ("batch", "Job"): ("active", "ready", "succeeded", "failed", "startTime", "completionTime"),
    ("", "Pod"): ("phase",),
}
_CONDITION_FIELDS = ("type", "status", "reason", "lastTransitionTime")


def collect_status(live: Json, kinds: Kinds) -> Json | None:
    """For a Work's status and the binding's `aggregatedStatus`. An unhealthy object's has a diagnosis as well."""
    collected = _collect(live, kinds)
    if diagnosis := diagnose(live, kinds):
        return (collected or {}) | {keys.DIAGNOSIS: diagnosis.to_json()}
    return collected


def _collect(live: Json, kinds: Kinds) -> Json | None:
    """Most kinds give their whole status."""
    kind, status = group_kind(live), live.get("status")
    status = status if isinstance(status, dict) else {}
    names = POD_COUNTS.get(kind) or _KEPT.get(kind)
    if names is None:
        return status or None
    collected = {name: status[name] for name in (*names, "observedGeneration") if status.get(name)}
    if conditions := objects_at(status, "conditions"):
        collected["conditions"] = [
            {name: each[name] for name in _CONDITION_FIELDS if each.get(name)} for each in conditions
        ]
    return collected | _progress(live, kinds) if kind in POD_COUNTS else collected


def _progress(live: Json, kinds: Kinds) -> Json:
    """Which form of the template the copy has, and whether it has finished rolling that out."""
    state = MemberObjectState.of(live)
    return {
        "generation": dig(live, "metadata", "generation") or 0,
        "resourceTemplateGeneration": state.template_generation or 0,
        "resourceTemplateRevision": state.template_revision or "",
        "rolledOut": health(live, kinds) == "Healthy",
    }
