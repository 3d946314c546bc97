"""Which pods are a workload's, and the word for each one's state."""

import pytest

from karmada_py.workloads.pods import belongs_elsewhere, default_container, pod_selector, status_word
from tests.support.builders.pods import CREATED, ended, pod, running, unschedulable, waiting

TESTS = [{"key": "tier", "operator": "NotIn", "values": ["a", "b"]}, {"key": "old", "operator": "DoesNotExist"}]


@pytest.mark.parametrize(
    ("workload", "selector"),
    [
        ({"spec": {"selector": {"matchLabels": {"a": "b"}, "matchExpressions": TESTS}}}, "a=b,tier notin (a,b),!old"),
        ({"spec": {"selector": {"app": "web"}}}, "app=web"),
        ({"status": {"selector": "app=custom"}}, "app=custom"),
        ({"spec": {"selector": {}}}, ""),
        ({"spec": {"selector": {"app": "a,b"}}}, ""),
        ({"spec": {"selector": {"nested": {"a": 1}}}}, ""),
        ({"spec": "text"}, ""),
    ],
)
def test_the_selector_is_spelled_for_the_api_server(workload, selector):
    assert pod_selector(workload) == selector


@pytest.mark.parametrize(
    ("kind", "owner", "is_anothers"),
    [
        ("Deployment", None, False),
        ("Deployment", "ReplicaSet/web-5d4f", False),
        ("Deployment", "ReplicaSet/adopted", False),
        ("Deployment", "ReplicaSet/web-canary-5d4f", True),
        ("Deployment", "Job/web", True),
        ("StatefulSet", "StatefulSet/web", False),
        ("StatefulSet", "StatefulSet/web-2", True),
        ("Custom", "StatefulSet/any", False),
    ],
)
def test_a_matching_pod_may_be_another_workloads(kind, owner, is_anothers):
    owners = [dict(zip(("kind", "name"), owner.split("/"), strict=True), controller=True)] if owner else []
    matching = pod(meta={"ownerReferences": owners, "labels": {"pod-template-hash": "5d4f"}})
    workload = {"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": "web"}}
    assert belongs_elsewhere(matching, workload) is is_anothers


@pytest.mark.parametrize(
    ("raw", "word"),
    [
        (pod(running()), "Running"),
        (unschedulable("full"), "Pending"),
        (pod(running(), waiting("CrashLoopBackOff")), "CrashLoopBackOff"),
        (pod(ended(137, "OOMKilled")), "OOMKilled"),
        (pod(ended(0, "Completed"), phase="Succeeded"), "Completed"),
        (pod(phase="Failed", reason="Evicted"), "Evicted"),
        (pod(running(), meta={"deletionTimestamp": CREATED}), "Terminating"),
        (pod(waiting("PodInitializing"), initContainerStatuses=[ended(0), running()]), "Init:1/2"),
        (pod(waiting("PodInitializing"), initContainerStatuses=[waiting("ErrImagePull")]), "Init:ErrImagePull"),
    ],
)
def test_the_status_is_kubectls(raw, word):
    assert status_word(raw) == word


@pytest.mark.parametrize(("named", "chosen"), [("proxy", "proxy"), ("gone", "app")])
def test_an_annotation_chooses_the_default_container(named, chosen):
    raw = pod(meta={"annotations": {"kubectl.kubernetes.io/default-container": named}})
    raw["spec"]["containers"].append({"name": "proxy"})
    assert default_container(raw) == chosen
