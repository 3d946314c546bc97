import pytest
from hypothesis import given
from hypothesis import strategies as st

from karmada_py.api.cluster import ResourceModel
from karmada_py.controllers.cluster.capacity import Node, Pod, Usage, node_summary, resource_summary


def node(name="n", ready="True", tolerated=(), room=None, **spec):
    allocatable = {"cpu": "4", "memory": "8Gi", "pods": "10", **(room or {})}
    status = {"allocatable": allocatable, "conditions": [{"type": "Ready", "status": ready}]}
    return Node.parse({"metadata": {"name": name}, "spec": spec, "status": status}, tolerated)


def pod(on="", **requests):
    return Pod.parse({"spec": {"nodeName": on, "containers": [{"resources": {"requests": requests}}]}})


def summary(nodes, pods=(), models=()):
    usage = Usage()
    for each in pods:
        usage.replace(None, each)
    return resource_summary(nodes, usage, models).to_json()


def taint(key, effect="NoSchedule"):
    return [{"key": key, "effect": effect}]


def test_bound_pods_are_allocated_and_waiting_pods_are_allocating():
    assert summary([node("a"), node("b")], [pod("a", cpu="500m"), pod("b", cpu="1", memory="1Gi"), pod(cpu="9")]) == {
        "allocatable": {"cpu": "8", "memory": "16Gi", "pods": "20"},
        "allocated": {"cpu": "1500m", "memory": "1Gi", "pods": "2"},
        "allocating": {"cpu": "9", "pods": "1"},
    }


@pytest.mark.parametrize(
    "closed",
    [
        node(ready="False"),
        node(ready="Unknown"),
        node(unschedulable=True),
        node(taints=taint("node-role.kubernetes.io/control-plane")),
        node(taints=taint("maintenance", "NoExecute")),
    ],
)
def test_a_node_that_takes_no_pods_is_left_out_with_its_pods(closed):
    assert summary([closed, node("open")], [pod(closed.name, cpu="3")]) == summary([node("open")])


@pytest.mark.parametrize(
    "tainted",
    [
        node(taints=taint("busy", "PreferNoSchedule")),
        node(taints=taint("spot"), tolerated=("spot",)),
        node(taints=taint("nvidia.com/gpu"), room={"nvidia.com/gpu": "2"}),
    ],
)
def test_a_taint_that_pods_get_past_hides_no_capacity(tainted):
    assert summary([tainted])["allocatable"]["cpu"] == "4"


def test_every_node_is_in_the_node_summary():
    nodes = [node("a"), node("b", unschedulable=True), node("c", ready="False")]
    assert node_summary(nodes).to_json() == {"totalNum": 3, "readyNum": 2}


def test_a_node_is_graded_by_its_scarcest_free_resource_and_a_full_one_is_skipped():
    def model(grade, cpu, memory):
        ranges = [{"name": "cpu", "min": cpu, "max": "99"}, {"name": "memory", "min": memory, "max": "99Gi"}]
        return ResourceModel.model_validate({"grade": grade, "ranges": ranges})

    nodes = [node("full", room={"pods": "1"}), node("idle"), node("short-of-memory"), node("overbooked")]
    pods = [pod("full"), pod("short-of-memory", memory="5Gi"), pod("overbooked", cpu="5")]
    models = [model(2, "4", "8Gi"), model(0, "0", "0"), model(1, "1", "2Gi"), model(3, "8", "16Gi")]
    counts = [(each["grade"], each["count"]) for each in summary(nodes, pods, models)["allocatableModelings"]]
    assert counts == [(0, 1), (1, 1), (2, 1), (3, 0)]


PODS = st.builds(pod, st.sampled_from(["", "a", "b"]), cpu=st.sampled_from(["0", "100m", "2"]))


@given(st.lists(st.tuples(st.integers(0, 4), st.none() | PODS)))
def test_running_sums_equal_a_fresh_count(changes):
    nodes, usage, pods = [node("a"), node("b")], Usage(), {}
    for name, new in changes:
        usage.replace(pods.get(name), new)
        pods[name] = new
    assert resource_summary(nodes, usage, ()).to_json() == summary(nodes, filter(None, pods.values()))
