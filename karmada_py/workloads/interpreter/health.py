"""When each built-in kind is healthy. Where `kubectl rollout status` has an opinion, healthy is what it calls done.

A rule returns None for a healthy object. Its message changes only with a field that is collected anyway.
"""

from collections.abc import Callable
from dataclasses import replace

from karmada_py.api.base import Json
from karmada_py.workloads.fields import dig, objects_at, read
from karmada_py.workloads.interpreter.diagnosis import Diagnosis, UnhealthyReason

UNOBSERVED = "its controller has not seen the latest change"

Diagnose = Callable[[Json], Diagnosis | None]


def is_observed(live: Json) -> bool:
    """Whether the status describes the current spec."""
    return _count(live, "observedGeneration") >= (read(live, ("metadata", "generation"), int) or 0)


def _count(live: Json, name: str) -> int:
    return read(live, ("status", name), int) or 0


def _wanted(live: Json) -> int:
    return read(live, ("spec", "replicas"), int) or 0


def _condition(live: Json, name: str, status: str) -> Json:
    conditions = objects_at(live, "status", "conditions")
    return next((each for each in conditions if (each.get("type"), each.get("status")) == (name, status)), {})


def _message(holder: Json, otherwise: str) -> str:
    """The member's own, from a condition or a status."""
    return str(holder.get("message") or holder.get("reason") or otherwise)


def _waiting(message: str) -> Diagnosis:
    return Diagnosis(UnhealthyReason.NOT_READY, message)


def _short_of(have: int, need: int, state: str) -> Diagnosis | None:
    return _waiting(f"{have} of {need} pods are {state}") if have < need else None


def _refused_pods(live: Json) -> Diagnosis | None:
    failure = _condition(live, "ReplicaFailure", "True")
    return Diagnosis(UnhealthyReason.FAILED, _message(failure, "it cannot create its pods")) if failure else None


def tolerated(rule: Diagnose) -> Diagnose:
    return lambda live: (found := rule(live)) and replace(found, tolerated=True)


def deployment(live: Json) -> Diagnosis | None:
    if not is_observed(live):
        return _waiting(UNOBSERVED)
    pods, updated, available = (_count(live, name) for name in ("replicas", "updatedReplicas", "availableReplicas"))
    found = (
        _short_of(updated, _wanted(live), "updated")
        or (_waiting(f"{pods - updated} of {pods} pods are still old ones") if pods > updated else None)
        or _short_of(available, updated, "available")
    )
    conditions = objects_at(live, "status", "conditions")
    if overdue := next((each for each in conditions if each.get("reason") == "ProgressDeadlineExceeded"), None):
        found = _refused_pods(live) or Diagnosis(UnhealthyReason.FAILED, _message(overdue, ""))
    elif found and dig(live, "spec", "paused") and pods > updated:
        found = Diagnosis(UnhealthyReason.SUSPENDED, f"its rollout is paused, and {found.message}")
    elif found:
        found = _refused_pods(live) or found
    # Old pods that stand in for new ones make an unfinished rollout, but no outage.
    return found and replace(found, tolerated=available >= updated >= _wanted(live))


def stateful_set(live: Json) -> Diagnosis | None:
    if not is_observed(live):
        return _waiting(UNOBSERVED)
    wanted, updated = _wanted(live), _count(live, "updatedReplicas")
    # Pods that a partition or OnDelete holds at the old revision are there on purpose.
    partition = read(live, ("spec", "updateStrategy", "rollingUpdate", "partition"), int)
    to_update = 0 if _updates_on_delete(live) else wanted - (partition or 0)
    found = _short_of(_count(live, "readyReplicas"), wanted, "ready")
    if dig(live, "spec", "updateStrategy") != {"type": "RollingUpdate"}:
        found = found or _short_of(updated, to_update, "updated")
    elif dig(live, "status", "currentRevision") != dig(live, "status", "updateRevision"):
        found = found or _waiting(f"its update is not over; {updated} of {wanted} pods are updated")
    return found and replace(found, tolerated=updated >= to_update and _count(live, "availableReplicas") >= wanted)


def replica_set(live: Json) -> Diagnosis | None:
    if not is_observed(live):
        return _waiting(UNOBSERVED)
    found = _short_of(_count(live, "availableReplicas"), _wanted(live), "available")
    return found and (_refused_pods(live) or found)


def daemon_set(live: Json) -> Diagnosis | None:
    if not is_observed(live):
        return _waiting(UNOBSERVED)
    wanted = _count(live, "desiredNumberScheduled")
    outdated = _short_of(_count(live, "updatedNumberScheduled"), 0 if _updates_on_delete(live) else wanted, "updated")
    return outdated or _short_of(_count(live, "numberAvailable"), wanted, "available")


def _updates_on_delete(live: Json) -> bool:
    return bool(dig(live, "spec", "updateStrategy", "type") == "OnDelete")


def job(live: Json) -> Diagnosis | None:
    """Healthy while it gets on with its work, and once it has completed."""
    if failure := _condition(live, "Failed", "True") or _condition(live, "FailureTarget", "True"):
        return Diagnosis(UnhealthyReason.FAILED, _message(failure, "it has failed"))
    succeeded, completions = _count(live, "succeeded"), read(live, ("spec", "completions"), int)
    is_done = succeeded >= (1 if completions is None else completions)
    if is_done or _condition(live, "Complete", "True") or _condition(live, "SuccessCriteriaMet", "True"):
        return None
    if dig(live, "spec", "suspend") or _condition(live, "Suspended", "True"):
        return Diagnosis(UnhealthyReason.SUSPENDED, "it is suspended")
    if dig(live, "spec", "parallelism") == 0:
        return None
    if _count(live, "active"):
        # A Job of many short pods has none ready for much of the time. Not every Job controller counts ready ones.
        is_working = succeeded or dig(live, "status", "ready") != 0
        return None if is_working else _waiting("none of its pods is ready")
    if not dig(live, "status", "startTime"):
        return _waiting("it has not started")
    if any(dig(live, "status", name) for name in ("failed", "terminating", "uncountedTerminatedPods")):
        return _waiting("it is waiting to start another pod")
    return Diagnosis(UnhealthyReason.FAILED, "it cannot create a pod")


def pod(live: Json) -> Diagnosis | None:
    phase = dig(live, "status", "phase")
    if phase == "Succeeded" or (phase == "Running" and _condition(live, "Ready", "True")):
        return None
    if phase == "Failed":
        return Diagnosis(UnhealthyReason.FAILED, _message(live["status"], "it has failed"))
    obstacle = _condition(live, "PodScheduled", "False") or _condition(live, "Ready", "False")
    return _waiting(_message(obstacle, "it is not ready"))


def load_balancer(live: Json) -> Diagnosis | None:
    addresses = objects_at(live, "status", "loadBalancer", "ingress")
    has_address = any(address.get("ip") or address.get("hostname") for address in addresses)
    return None if has_address else _waiting("its load balancer has no address")


def service(live: Json) -> Diagnosis | None:
    return load_balancer(live) if dig(live, "spec", "type") == "LoadBalancer" else None


def volume_claim(live: Json) -> Diagnosis | None:
    phase = dig(live, "status", "phase")
    if phase == "Lost":
        return Diagnosis(UnhealthyReason.FAILED, "it has lost its volume")
    return None if phase == "Bound" else _waiting("it is not bound to a volume")


def volume(live: Json) -> Diagnosis | None:
    has_failed = dig(live, "status", "phase") == "Failed"
    return Diagnosis(UnhealthyReason.FAILED, _message(live["status"], "it has failed")) if has_failed else None


def disruption_budget(live: Json) -> Diagnosis | None:
    return _short_of(_count(live, "currentHealthy"), _count(live, "desiredHealthy"), "healthy")


def autoscaler(live: Json) -> Diagnosis | None:
    obstacle = _condition(live, "AbleToScale", "False") or _condition(live, "ScalingActive", "False")
    is_idle = obstacle.get("reason") == "ScalingDisabled"  # its target is scaled to zero
    return _waiting(_message(obstacle, "it cannot scale")) if obstacle and not is_idle else None


def definition(live: Json) -> Diagnosis | None:
    if conflict := _condition(live, "NamesAccepted", "False"):
        return Diagnosis(UnhealthyReason.FAILED, _message(conflict, "its names are taken"))
    return None if _condition(live, "Established", "True") else _waiting("it is not established")


def api_service(live: Json) -> Diagnosis | None:
    if _condition(live, "Available", "True"):
        return None
    return _waiting(_message(_condition(live, "Available", "False"), "it is not available"))
