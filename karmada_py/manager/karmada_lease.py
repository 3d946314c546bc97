"""Notices a running Karmada, whose controllers and ours would undo each other's writes."""

from datetime import datetime, timedelta

from karmada_py.kube.client import Client
from karmada_py.kube.errors import ApiError
from karmada_py.kube.resource import LEASES, Key

MANAGER_LEASE = "karmada-controller-manager"
# Its renewals are stamped by another machine's clock.
_CLOCK_ALLOWANCE = timedelta(seconds=30)


async def karmada_is_running(client: Client, namespace: str, now: datetime) -> bool:
    """Whether karmada-controller-manager holds its lease. False too if this account may not look."""
    try:
        lease = await client.get(LEASES, Key(namespace, MANAGER_LEASE))
    except ApiError:
        return False
    spec = (lease or {}).get("spec", {})
    if not (spec.get("holderIdentity") and spec.get("renewTime")):
        return False
    held_for = timedelta(seconds=spec.get("leaseDurationSeconds", 0))
    return now < datetime.fromisoformat(spec["renewTime"]) + held_for + _CLOCK_ALLOWANCE
