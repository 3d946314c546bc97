import pytest

from karmada_py.workloads.requests import pod_requests, replica_requirements
from tests.support.builders.manifests import container

APP = container(cpu="1")
SIDECAR = container(cpu="500m") | {"restartPolicy": "Always"}
INIT = container(cpu="2")


@pytest.mark.parametrize(
    ("pod", "requests"),
    [
        (
            {"containers": [container(cpu="0.1"), container(cpu=0.2, memory="1.5Gi")]},
            {"cpu": "300m", "memory": "1536Mi"},
        ),
        ({"containers": [{"resources": {"limits": {"cpu": "2", "x/y": 1}, "requests": {"cpu": "0"}}}]}, {"x/y": "1"}),
        ({"containers": [APP], "initContainers": [INIT, INIT]}, {"cpu": "2"}),
        ({"containers": [APP], "initContainers": [SIDECAR]}, {"cpu": "1500m"}),
        ({"containers": [APP], "initContainers": [SIDECAR, INIT]}, {"cpu": "2500m"}),
        ({"containers": [APP], "initContainers": [INIT, SIDECAR]}, {"cpu": "2"}),
        ({"containers": [APP], "resources": {"requests": {"cpu": "3"}}, "overhead": {"cpu": "10m"}}, {"cpu": "3010m"}),
        ({"containers": [APP], "resources": {"limits": {"cpu": "3", "memory": "1Gi"}}}, {"cpu": "1", "memory": "1Gi"}),
    ],
    ids=["sum", "limits", "init", "sidecar", "init after sidecar", "init before sidecar", "pod level", "pod limits"],
)
def test_counts_as_kubernetes_does(pod, requests):
    assert {name: str(amount) for name, amount in pod_requests(pod).items()} == requests


def test_a_pod_that_asks_for_nothing_has_no_requirements():
    assert replica_requirements({"containers": [container()], "tolerations": []}) is None


def test_the_node_claim_holds_only_hard_constraints():
    required = {"nodeSelectorTerms": [{"matchExpressions": [{"key": "gpu", "operator": "Exists"}]}]}
    affinity = {
        "requiredDuringSchedulingIgnoredDuringExecution": required,
        "preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1}],
    }
    claim = {"nodeSelector": {"disk": "ssd"}, "tolerations": [{"key": "gpu"}]}
    found = replica_requirements({**claim, "affinity": {"nodeAffinity": affinity}})
    assert found.to_json() == {"nodeClaim": {**claim, "hardNodeAffinity": required}}
