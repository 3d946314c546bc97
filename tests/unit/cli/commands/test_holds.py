"""`plan`, `explain` and `drain` leave a workload where it is whenever the operator would."""

import json

import pytest

from tests.support.answers import planned, words
from tests.support.builders import DUPLICATED, deployment, only, policy
from tests.support.harness import ROOT

WEB = {"eu-1": 4, "us-1": 2}
MISSING = "It runs on us-1, whose Cluster has gone without an unjoin"
UNREADABLE = "it runs on the Cluster us-1, which cannot be read"


@pytest.fixture
def host():
    return json.loads((ROOT / "tests/data/snapshot-v1.json").read_text())


def find(host, kind, name):
    return next(each for each in host["objects"] if (each["kind"], each["metadata"]["name"]) == (kind, name))


@pytest.fixture
def without_us_1(host):
    host["objects"].remove(find(host, "Cluster", "us-1"))
    return host


@pytest.fixture
def unreadable_us_1(host):
    find(host, "Cluster", "us-1")["spec"]["taints"] = "none"
    return host


def test_a_workload_waits_for_a_missing_cluster_even_when_it_is_scaled(cli, file, without_us_1):
    sources = ("-f", file(without_us_1), "-f", file(deployment("default", "web", 9)))
    result = cli("plan", *sources, "-o", "json")
    web = next(each for each in json.loads(result.stdout)["items"] if each["metadata"]["name"] == "web-deployment")
    assert (planned(result)["web"], web["spec"]["replicas"]) == (WEB, 6)
    assert MISSING in words(cli("plan", *sources).stdout)
    assert MISSING in words(cli("explain", "deploy/web", *sources).stdout)


def test_nothing_waits_for_a_cluster_that_is_unjoined(cli, file, host):
    assert planned(cli("plan", "-f", file(host), "--delete", "cluster/us-1", "-o", "json"))["web"] == {"eu-1": 6}
    find(host, "Cluster", "us-1")["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z"
    assert planned(cli("plan", "-f", file(host), "-o", "json"))["web"] == {"eu-1": 6}


def test_nothing_waits_where_the_operator_would_not(cli, file, without_us_1):
    no_wait = file({"delivery": {"missingClusterWaitSeconds": 0}})
    for flags in (["--scheduler-only"], ["--config", no_wait]):
        assert planned(cli("plan", "-f", file(without_us_1), *flags, "-o", "json"))["web"] == {"eu-1": 6}


def test_the_wait_is_over_once_the_scheduler_has_failed_to_move_it(cli, file, without_us_1):
    (condition,) = find(without_us_1, "ResourceBinding", "web-deployment")["status"]["conditions"]
    condition |= {"status": "False", "reason": "Unschedulable"}
    assert planned(cli("plan", "-f", file(without_us_1), "-o", "json"))["web"] == {"eu-1": 6}


def test_an_unreadable_cluster_is_not_taken_for_one_that_is_gone(cli, file, unreadable_us_1):
    result = cli("plan", "-f", file(unreadable_us_1), "-o", "json")
    assert (result.exit_code, planned(result)["web"]) == (0, WEB)
    assert UNREADABLE in words(cli("explain", "deploy/web", "-f", file(unreadable_us_1)).stdout)


def test_a_change_to_a_workload_on_an_unreadable_cluster_is_an_error(cli, file, unreadable_us_1):
    result = cli("plan", "-f", file(unreadable_us_1), "-f", file(deployment("default", "web", 9)), "-o", "json")
    web = next(each for each in json.loads(result.stdout)["items"] if each["metadata"]["name"] == "web-deployment")
    (condition,) = web["status"]["conditions"]
    assert (result.exit_code, planned(result)["web"], condition["reason"]) == (1, WEB, "SchedulerError")
    assert UNREADABLE in condition["message"]


def test_a_drain_cannot_move_a_workload_that_also_runs_on_an_unreadable_cluster(cli, file, unreadable_us_1):
    result = cli("drain", "eu-2", "-f", file(unreadable_us_1))
    assert (result.exit_code, UNREADABLE in words(result.stdout)) == (1, True)


def test_an_unreadable_policy_does_not_lose_its_template_to_another(cli, file, host):
    find(host, "PropagationPolicy", "web")["spec"]["priority"] = "high"
    sources = ("-f", file(host), "-f", file(policy("default", DUPLICATED | only("eu-2"), "rival")))
    why = "PropagationPolicy default/web holds it, and cannot be read"
    assert planned(cli("plan", *sources, "-o", "json"))["web"] == WEB
    assert why in words(cli("plan", *sources).stdout)
    answer = json.loads(cli("explain", "deploy/web", *sources, "-o", "json").stdout)
    assert (answer["heldBack"], answer["policy"]["name"]) == (why, "web")
