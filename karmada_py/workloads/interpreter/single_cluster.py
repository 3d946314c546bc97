"""Makes a summed status read as one cluster's would, for the tools that compare it with the template's own spec.

Helm and Flux wait until a workload has exactly `spec.replicas` pods, which three duplicated copies never do. They also
stop waiting at a Job's first `completions` successes, and at a load balancer's first address.
"""

from collections.abc import Callable, Mapping

from karmada_py.api.base import Json
from karmada_py.workloads.fields import dig, objects_at

Restate = Callable[[Json, Json, Mapping[str, Json], int], Json]
"""Takes the template's manifest, the summed status, the members' statuses and the number of replicas placed on them."""

_ROUNDED_UP = ("replicas", "unavailableReplicas")
_ROUNDED_DOWN = ("availableReplicas", "currentReplicas", "fullyLabeledReplicas", "readyReplicas", "updatedReplicas")


def replicas(raw: Json, status: Json, members: Mapping[str, Json], placed: int) -> Json:
    """Scales the counts down to the template's, rounding so that an unfinished rollout never looks finished."""
    if all(member.get("rolledOut") for member in members.values()):
        total = status["replicas"]
    else:  # an autoscaler may have raised the count, and the old pods of a surge are no part of it
        total = max(placed, status["updatedReplicas" if "updatedReplicas" in status else "replicas"])
    wanted = dig(raw, "spec", "replicas")
    if not wanted or total <= wanted:
        return status
    return (
        status
        | {name: status[name] * wanted // total for name in _ROUNDED_DOWN if name in status}
        | {name: -(-status[name] * wanted // total) for name in _ROUNDED_UP if name in status}
    )


def job(raw: Json, status: Json, members: Mapping[str, Json], placed: int) -> Json:
    """Keeps each count short of the limit that would mean an outcome, until the fleet has that outcome."""
    outcomes = {each.get("type") for each in objects_at(status, "conditions") if each.get("status") == "True"}
    limits = {}
    if "Complete" not in outcomes and (completions := dig(raw, "spec", "completions")):
        limits["succeeded"] = completions - 1
    if outcomes.isdisjoint(("FailureTarget", "Failed")) and (retries := dig(raw, "spec", "backoffLimit")) is not None:
        limits["failed"] = retries
    return status | {
        name: max(limit, dig(raw, "status", name) or 0) for name, limit in limits.items() if status.get(name, 0) > limit
    }


def load_balancer(raw: Json, status: Json, members: Mapping[str, Json], placed: int) -> Json:
    """The first addresses wait until every member has one. Later, a member without one takes away no other's."""
    everywhere = all(dig(member, "loadBalancer", "ingress") for member in members.values())
    return status if everywhere or dig(raw, "status", "loadBalancer", "ingress") else status | {"loadBalancer": {}}
