"""The taints that follow from a cluster's Ready condition."""

from datetime import datetime

from karmada_py.api.cluster import Cluster
from karmada_py.api.keys import TAINT_NOT_READY, TAINT_UNREACHABLE
from karmada_py.api.membership import READY
from karmada_py.api.meta import Taint, find_condition

_KEY_BY_READINESS = {"True": None, "False": TAINT_NOT_READY, "Unknown": TAINT_UNREACHABLE}


def wanted_taints(cluster: Cluster, now: datetime) -> tuple[Taint, ...]:
    """Ours are NoSchedule only: the same keys with NoExecute belong to whoever asked for evictions."""
    ready = find_condition(cluster.status.conditions, READY)
    key = _KEY_BY_READINESS[ready.status if ready else "False"]
    outdated = {TAINT_NOT_READY, TAINT_UNREACHABLE} - {key}
    taints = [taint for taint in cluster.spec.taints if taint.effect != "NoSchedule" or taint.key not in outdated]
    if key and not any((taint.key, taint.effect) == (key, "NoSchedule") for taint in taints):
        taints.append(Taint(key=key, effect="NoSchedule", time_added=now))
    # `tolerationSeconds` counts from this time, so it has to be stored to survive a restart.
    return tuple(
        taint.replace(time_added=now) if taint.effect == "NoExecute" and not taint.time_added else taint
        for taint in taints
    )
