"""What `plan` and `explain` say beside the placement."""

import json

import pytest

from tests.support.answers import app, planned, words
from tests.support.builders import DUPLICATED, EVEN, cluster, deployment, job, only, policy

A_AND_B = (cluster("a", 10), cluster("b", 10))


def mirror_on(name, **overrider):
    overriders = {
        "imageOverrider": [{"component": "Registry", "operator": "replace", "value": "m.example"} | overrider]
    }
    return {
        "apiVersion": "policy.karmada.io/v1alpha1",
        "kind": "OverridePolicy",
        "metadata": {"name": "mirror", "namespace": "default"},
        "spec": {"overrideRules": [{"targetCluster": {"clusterNames": [name]}, "overriders": overriders}]},
    }


@pytest.mark.parametrize(
    ("override", "count"), [(mirror_on("a"), 1), (mirror_on("b"), 0), (mirror_on("a", includeInitContainers=True), 0)]
)
def test_an_init_container_that_keeps_its_registry_on_a_chosen_cluster(cli, file, override, count):
    web, its_policy = app("web", DUPLICATED | only("a"))
    web["spec"]["template"]["spec"]["initContainers"] = [{"name": "migrate", "image": "migrate:1"}]
    path = file(*A_AND_B, web, its_policy, override)
    result = cli("plan", "-f", path)
    warning = "Warning: Deployment default/web: OverridePolicy default/mirror changes the registry"
    assert (result.exit_code, words(result.stderr).count(warning)) == (0, count)
    assert len(json.loads(cli("explain", "deploy/web", "-f", path, "-o", "json").stdout)["warnings"]) == count


def test_an_excluded_object_gets_a_note_only_if_a_policy_selects_it(cli, file):
    dns, other = deployment("kube-system", "dns"), deployment("kube-system", "other")
    path = file(*A_AND_B, dns, other, policy("", EVEN, select={"namespace": "kube-system", "name": "dns"}))
    why = "the namespace kube-system matches kube-.* in --skipped-propagating-namespaces"
    result = cli("plan", "-f", path)
    assert words(result.stderr) == (
        f"Note: ClusterPropagationPolicy policy selects what is not propagated, as {why}: kube-system/deployment/dns"
    )
    assert "dns" not in result.stdout
    explained = {name: cli("explain", f"deploy/{name}", "-n", "kube-system", "-f", path) for name in ("dns", "other")}
    note = f"Note: ClusterPropagationPolicy policy selects it, but it is not propagated: {why}"
    assert {name: note in words(each.stdout) for name, each in explained.items()} == {"dns": True, "other": False}


def test_an_indexed_job_is_planned_and_explained_whole(cli, file):
    for_jobs = policy("default", EVEN, select={"apiVersion": "batch/v1", "kind": "Job"})
    path = file(cluster("a", 10), cluster("b", 20), job(), for_jobs)
    assert planned(cli("plan", "-f", path, "-o", "json")) == {"shards": {"b": 6}}
    explained = words(cli("explain", "job/shards", "-f", path).stdout)
    assert "6 replicas of 1 cpu, whole on one cluster, as it is an Indexed Job" in explained
    assert "the Job runs whole on one cluster, and the chosen one has more room" in explained
