import pytest

from karmada_py.api.binding import AggregatedStatusItem
from karmada_py.api.config.kinds import CustomKind
from karmada_py.workloads.interpreter.chain import Interpreter
from karmada_py.workloads.interpreter.diagnosis import Diagnosis, calls_for_failover
from tests.support.builders.manifests import KINDS, holds, obj

CANARY = {"updateStrategy": {"rollingUpdate": {"partition": 1}}}
BALANCED = {"type": "LoadBalancer"}


@pytest.mark.parametrize(
    ("kind", "spec", "status", "expected"),
    [
        ("Deployment", {}, {"updatedReplicas": 2, "availableReplicas": 2}, "Healthy"),
        ("Deployment", {}, {"updatedReplicas": 1, "availableReplicas": 2}, "Unhealthy"),
        ("Deployment", {}, {"updatedReplicas": 2, "availableReplicas": 2, "observedGeneration": 1}, "Unhealthy"),
        ("Deployment", {"replicas": 0}, {}, "Healthy"),
        ("Deployment", {}, {"availableReplicas": "2"}, "Unknown"),
        ("StatefulSet", {}, {"updatedReplicas": 1, "readyReplicas": 2}, "Unhealthy"),
        ("StatefulSet", CANARY, {"updatedReplicas": 1, "readyReplicas": 2}, "Healthy"),
        ("StatefulSet", CANARY, {"updatedReplicas": 1, "readyReplicas": 1}, "Unhealthy"),
        (
            "DaemonSet",
            {},
            {"desiredNumberScheduled": 2, "updatedNumberScheduled": 2, "numberAvailable": 1},
            "Unhealthy",
        ),
        ("Service", {}, {}, "Healthy"),
        ("Service", BALANCED, {}, "Unhealthy"),
        ("Service", BALANCED, {"loadBalancer": {"ingress": [{"hostname": "lb"}]}}, "Healthy"),
        ("PersistentVolumeClaim", {}, {"phase": "Pending"}, "Unhealthy"),
        ("Pod", {}, {"phase": "Running", "conditions": [holds("Ready", "False")]}, "Unhealthy"),
        ("Pod", {}, {"phase": "Running", "conditions": [holds("Ready")]}, "Healthy"),
        ("PodDisruptionBudget", {}, {"desiredHealthy": 1}, "Unhealthy"),
        ("Cache", {}, {}, "Healthy"),
    ],
)
def test_judges_each_kind(kind, spec, status, expected):
    live = obj(kind, {"generation": 2}, spec={"replicas": 2, **spec}, status={"observedGeneration": 2, **status})
    assert KINDS.health(live) == expected


def test_what_is_absent_is_unknown():
    assert KINDS.health(None) == "Unknown"


def pods(total, updated, available, *conditions):
    counts = {"replicas": total, "updatedReplicas": updated, "availableReplicas": available, "readyReplicas": available}
    return counts | {"conditions": list(conditions)}


TIMED_OUT = holds("Progressing", "False", reason="ProgressDeadlineExceeded", message="timed out")
NO_QUOTA = holds("ReplicaFailure", message="exceeded quota")
BY_REVISION = {"updateStrategy": {"type": "RollingUpdate"}}
STARTED = {"startTime": "2030-01-01T00:00:00Z", "ready": 0}
STAYS, MOVES = False, True


@pytest.mark.parametrize(
    ("kind", "spec", "status", "said", "failover"),
    [
        ("Deployment", {}, pods(3, 2, 2), "NotReady: 1 of 3 pods are still old ones", STAYS),
        ("Deployment", {}, pods(3, 2, 2, TIMED_OUT), "Failed: timed out", STAYS),
        ("Deployment", {}, pods(2, 2, 0, TIMED_OUT), "Failed: timed out", MOVES),
        ("Deployment", {}, pods(2, 2, 1), "NotReady: 1 of 2 pods are available", MOVES),
        ("Deployment", {}, pods(0, 0, 0, NO_QUOTA), "Failed: exceeded quota", MOVES),
        ("Deployment", {}, pods(2, 2, 2, NO_QUOTA), None, STAYS),
        ("Deployment", {"paused": True}, pods(3, 2, 2), "Suspended: its rollout is paused", STAYS),
        ("StatefulSet", BY_REVISION, pods(2, 2, 2) | {"updateRevision": "2"}, "NotReady: its update", STAYS),
        ("StatefulSet", {"updateStrategy": {"type": "OnDelete"}}, pods(2, 0, 2), None, STAYS),
        ("ReplicationController", {}, pods(0, 0, 0, NO_QUOTA), "Failed: exceeded quota", STAYS),
        ("ReplicationController", {}, pods(2, 0, 2), None, STAYS),
        ("Job", {}, {}, "NotReady: it has not started", STAYS),
        ("Job", {}, STARTED, "Failed: it cannot create a pod", STAYS),
        ("Job", {}, STARTED | {"failed": 1}, "NotReady: it is waiting", STAYS),
        ("Job", {}, STARTED | {"active": 1}, "NotReady: none of its pods is ready", STAYS),
        ("Job", {}, STARTED | {"active": 1, "ready": 1}, None, STAYS),
        ("Job", {"completions": 9}, STARTED | {"active": 1, "succeeded": 1}, None, STAYS),
        ("Job", {"completions": 9}, STARTED | {"succeeded": 1}, "Failed: it cannot create a pod", STAYS),
        ("Job", {"parallelism": 0}, STARTED, None, STAYS),
        ("Job", {"suspend": True}, {}, "Suspended", STAYS),
        ("Job", {}, {"conditions": [holds("Complete")]}, None, STAYS),
        ("Job", {}, {"conditions": [holds("Failed", message="backoff limit")]}, "Failed: backoff limit", STAYS),
        ("Pod", {}, {"phase": "Failed", "message": "evicted"}, "Failed: evicted", MOVES),
        ("Pod", {}, {"conditions": [holds("PodScheduled", "False", message="no node")]}, "NotReady: no node", MOVES),
        ("PersistentVolume", {}, {"phase": "Failed"}, "Failed", STAYS),
        ("CustomResourceDefinition", {}, {}, "NotReady: it is not established", STAYS),
        ("CustomResourceDefinition", {}, {"conditions": [holds("Established")]}, None, STAYS),
        ("CustomResourceDefinition", {}, {"conditions": [holds("NamesAccepted", "False")]}, "Failed", STAYS),
        ("APIService", {}, {"conditions": [holds("Available", "False", message="down")]}, "NotReady: down", STAYS),
        ("HorizontalPodAutoscaler", {}, {"conditions": [holds("AbleToScale", "False")]}, "NotReady", STAYS),
    ],
)
def test_the_host_learns_why_and_whether_that_calls_for_failover(kind, spec, status, said, failover):
    live = obj(kind, spec={"replicas": 2, **spec}, status=status)
    item = AggregatedStatusItem(cluster_name="a", status=KINDS.reflect_status(live), health=KINDS.health(live))

    found = Diagnosis.of(item)

    assert f"{found.reason}: {found.message}".startswith(said) if said else item.health == "Healthy"
    assert calls_for_failover(item) is failover


def test_a_custom_kind_is_quoted_from_the_condition_that_is_checked():
    check = {"path": '.status.conditions[?(@.type=="Ready")].status', "oneOf": ["True"]}
    interpreter = Interpreter([CustomKind.model_validate({"group": "example.io", "kind": "Cache", "healthy": [check]})])
    conditions = [holds("Synced", message="fine"), holds("Ready", "False", message="no disk")]

    assert interpreter.diagnose(obj("Cache", status={"conditions": conditions})).message == "no disk"
    assert interpreter.diagnose(obj("Cache")).message == f"{check['path']} is not True"
