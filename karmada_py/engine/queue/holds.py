"""Why a workload is left where it is for now: what the host knows of it is incomplete, so a move could be a mistake."""

from collections.abc import Callable, Iterable
from enum import Enum, auto
from typing import NamedTuple

from karmada_py.api.binding import Binding
from karmada_py.engine.detector import PolicyKey, claim_of
from karmada_py.engine.model.triggers import Trigger
from karmada_py.engine.scheduler.decision import Decision


class HoldReason(Enum):
    """The kinds of hold. Each stops a different step of a reconcile."""

    POLICY_UNREADABLE = auto()
    """Stops the detector, so no other policy takes the template. The binding is still scheduled as it stands."""
    CLUSTER_MISSING = auto()
    """Stops every write to the binding, for `delivery.missingClusterWaitSeconds`."""
    CLUSTER_UNREADABLE = auto()
    """Stops the scheduler, which would take the Cluster for one that is gone."""


class Hold(NamedTuple):
    """A reason to leave a workload as it is, with a message for the user."""

    reason: HoldReason
    message: str


def hold_reason(
    binding: Binding,
    *,
    runs_on: Iterable[str] | None = None,
    is_policy_unreadable: Callable[[PolicyKey], bool] | None = None,
    is_cluster_missing: Callable[[str], bool] | None = None,
    is_cluster_unreadable: Callable[[str], bool] | None = None,
) -> Hold | None:
    """The first hold that applies, of those that the caller asks about. `runs_on` defaults to `spec.clusters`."""
    if is_policy_unreadable and (policy := claim_of(binding)) and is_policy_unreadable(policy):
        return Hold(HoldReason.POLICY_UNREADABLE, f"{policy} holds it, and cannot be read")
    clusters = [target.name for target in binding.spec.clusters] if runs_on is None else list(runs_on)
    if is_cluster_missing and (name := min(filter(is_cluster_missing, clusters), default=None)):
        message = f"It runs on {name}, whose Cluster has gone without an unjoin; waiting for that to return"
        return Hold(HoldReason.CLUSTER_MISSING, message)
    if is_cluster_unreadable and (name := next(filter(is_cluster_unreadable, clusters), None)):
        message = f"it runs on the Cluster {name}, which cannot be read; see its Events"
        return Hold(HoldReason.CLUSTER_UNREADABLE, message)
    return None


def held_back(decision: Decision, hold: Hold) -> Decision | None:
    """What replaces a decision made without an unreadable Cluster: nothing for a repair, an error for any other."""
    if decision.trigger is Trigger.REPAIR:
        return None
    return Decision.failed(decision.request, decision.trigger, hold.message)
