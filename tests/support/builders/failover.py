"""Bindings and fleets in the middle of a failover."""

from datetime import timedelta

from karmada_py.api.cluster import Cluster
from karmada_py.engine.failover.assessment import Timing, assess, is_concerned
from karmada_py.engine.failover.eviction import evicted
from karmada_py.engine.failover.outages import Outages
from tests.support.builders import DYNAMIC, cluster
from tests.support.scheduling import NOW, edited, workload

NOT_READY = "cluster.karmada.io/not-ready"
ON_DEATH = {"cluster": {}}
GRACE = 600


def at(seconds):
    return NOW + timedelta(seconds=seconds)


def tainted(name, key="drain", effect="NoExecute", **more):
    return cluster(name, taints=[{"key": key, "effect": effect, "timeAdded": NOW.isoformat()}], **more)


def dead(name, **more):
    raw = tainted(name, NOT_READY, "NoSchedule", **more)
    raw["status"]["conditions"][0]["status"] = "False"
    return raw


def outages(*clusters, pause_above=0.55):
    """A plain name stands for a cluster that is well."""
    raws = (cluster(each) if isinstance(each, str) else each for each in clusters)
    return Outages.of(map(Cluster.model_validate, raws), pause_above)


def on_sickness(seconds=60, **behavior):
    return {"application": {"decisionConditions": {"tolerationSeconds": seconds}, **behavior}}


def running(shares, placement=DYNAMIC, *, tolerating=(), replicas=None, **spec):
    placement = {**placement, "clusterTolerations": list(tolerating)}
    return told(workload(placement, sum(shares.values()) if replicas is None else replicas, running=shares, **spec))


def told(binding, scheduled="True", **shares):
    """After the scheduler has had its say."""
    spec = {"clusters": [{"name": name, "replicas": count} for name, count in shares.items()]} if shares else {}
    return edited(binding, status={"conditions": [{"type": "Scheduled", "status": scheduled}]}, **spec)


def reporting(binding, status=None, **health):
    items = [{"clusterName": name, "health": each, "status": status} for name, each in health.items()]
    return edited(binding, status={"aggregatedStatus": items})


def look(binding, fleet, seconds=0, settle=0):
    found = assess(binding, fleet, Timing(GRACE, settle), at(seconds))
    if not is_concerned(binding, fleet):
        assert (found.binding, found.evictions) == (binding, [])
    return found


def leaving(binding, fleet, seconds=0, settle=0):
    return [task.from_cluster for task in look(binding, fleet, seconds, settle).evictions]


def stepped(binding, fleet, seconds=0):
    """The binding as the controller would write it."""
    found = look(binding, fleet, seconds)
    return evicted(found.binding, found.evictions)


def tasks(binding):
    return [task.from_cluster for task in binding.spec.graceful_eviction_tasks]
