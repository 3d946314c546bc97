"""`karmada-py get`, on objects that the tests write."""

import json

import pytest
from click.testing import CliRunner

from karmada_py.cli.main import main
from tests.support.builders import CORDON, DUPLICATED, DYNAMIC, binding, cluster
from tests.support.harness import ref


def stored(host, raw, scheduled="True", message="", **reports):
    said = {"type": "Scheduled", "status": scheduled, "reason": "Unschedulable", "message": message}
    items = [{"clusterName": name, "applied": True, **report} for name, report in reports.items()]
    conditions = [said | {"lastTransitionTime": "2026-01-01T00:00:00Z"}]
    host.create({**raw, "status": {"conditions": conditions, "aggregatedStatus": items}})


def ready(count):
    return {"status": {"readyReplicas": count}}


@pytest.fixture(scope="module")
def get(plane):
    dead = cluster("c", 10)
    dead["status"]["conditions"][0] |= {"status": "False", "message": "no answer"}
    half_full = cluster("a", 10, region="europe", summary={"allocated": {"cpu": "5", "memory": "100Gi"}})
    plane.create_all([half_full, cluster("b", 10, taints=[CORDON]), dead])
    plane.apply(ref("v1", "Namespace", "shop"))
    stored(plane, binding(DYNAMIC, 5, name="web", running={"a": 3, "b": 2}), a=ready(3), b=ready(1))
    stored(plane, binding(DUPLICATED, 2, name="edge", running={"a": 2, "c": 2}), a=ready(2), c=ready(2))
    stored(plane, binding(DYNAMIC, 2, name="mover", running={"b": 2}), a=ready(2), b={})
    stored(plane, binding(DYNAMIC, 99, name="huge"), "False", "not enough [red]room\x1b[2J")
    stored(
        plane, binding(DUPLICATED, 0, None, name="flags", namespace="shop", running={"a": 0}), a={"health": "Healthy"}
    )
    return lambda *args: CliRunner(env={"COLUMNS": "80"}).invoke(
        main, ["get", f"--kubeconfig={plane.kubeconfig}", *args]
    )


def test_it_shows_the_fleet_and_the_workloads(get):
    assert get().output.splitlines() == [
        "CLUSTER  STATUS          REGION  CPU             MEMORY",
        "a        Ready           europe  #####..... 50%  #......... 10%",
        "b        Ready,Cordoned  -       .......... 0%   .......... 0%",
        "c        NotReady        -       ?               ?",
        "",
        "  c",
        "    no answer",
        "",
        "WORKLOAD          READY  STATUS         CLUSTERS (READY/WANTED)",
        "deployment/edge     2/4  Degraded       a:2/2 c:?/2",
        "deployment/huge    0/99  Unschedulable  -",
        "deployment/mover    2/2  Moving         a:2/0 b:0/2",
        "deployment/web      4/5  NotReady       a:3/3 b:1/2",
        "",
        "  deployment/huge",
        r"    not enough [red]room\x1b[2J",
    ]


def test_it_takes_a_section_and_a_namespace_as_kubectl_does(get):
    assert "WORKLOAD" not in get("cluster").output
    assert get("workloads", "-n", "shop").output.split()[-4:] == ["deployment/flags", "1/1", "Ready", "a:1/1"]
    assert {"default/deployment/web", "shop/deployment/flags"} <= set(get("workloads", "-A").output.split())
    assert get("workloads", "-n", "empty").output == "No workloads in the namespace empty.\n"


def test_json_has_the_same_figures(get):
    overview = json.loads(get("-o", "json").output)
    assert overview["clusters"][0]["used"] == {"cpu": "5", "memory": "100Gi"}
    assert overview["workloads"][0]["clusters"] == [
        {"cluster": "a", "ready": 2, "wanted": 2, "leaving": False},
        {"cluster": "c", "ready": None, "wanted": 2, "leaving": False},
    ]


@pytest.mark.parametrize(
    ("args", "complaint"),
    [(["nodes"], "choose from clusters, workloads"), (["-n", "No/Such"], "not a namespace"), (["--context=no"], "no")],
)
def test_bad_input_gets_one_line(get, args, complaint):
    result = get(*args)
    assert (result.exit_code, len(result.output.splitlines())) == (2, 1)
    assert complaint in result.output
