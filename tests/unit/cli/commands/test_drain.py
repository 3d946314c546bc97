import json

import pytest

from tests.support.answers import FAILOVER, app, with_claim
from tests.support.builders import DUPLICATED, DYNAMIC, EVEN, cluster, only, spread, weighted

FLEET = (
    cluster("a", 10, region="north", zones=["n1", "n2"], labels={"tier": "spot"}),
    cluster("b", 10, region="north", zones=["n2"], labels={"tier": "gold"}),
    cluster("c", 10, region="south"),
    cluster("d", 0, region="south"),
)
FOR_EVER = {"key": "cluster.karmada.io/not-ready", "operator": "Exists", "effect": "NoExecute"}
ON_A_THEN_C = {"clusterAffinities": [{"affinityName": name, "clusterNames": [name]} for name in "ac"]}


@pytest.fixture
def drain(cli, file):
    def run(flags, *objects):
        result = cli("drain", *flags.split(), "-f", file(*FLEET, *objects), "-o", "json")
        answer = json.loads(result.stdout)
        assert result.exit_code == (not answer["survived"])
        return answer

    return run


def fates(answer):
    return {each["name"]: (each["result"], each["after"]) for each in answer["workloads"]}


def test_clusters_drained_together_cannot_count_on_the_same_room(drain):
    def on(name):
        terms = [{"affinityName": each, "clusterNames": [each]} for each in (name, "c")]
        return DYNAMIC | {"clusterAffinities": terms}

    apps = (*app("x", on("a"), 6), *app("y", on("b"), 6))
    assert fates(drain("a", *apps)) == {"x": ("moved", {"c": 6})}
    assert fates(drain("b", *apps)) == {"y": ("moved", {"c": 6})}
    assert fates(drain("a b", *apps)) == {"x": ("moved", {"c": 6}), "y": ("stranded", {})}


@pytest.mark.parametrize(
    ("flags", "clusters"),
    [
        ("-l tier=spot", "a"),
        ("-l tier!=spot", "bcd"),
        ("-l tier,tier!=gold", "a"),
        ("-l !tier", "cd"),
        ("--field-selector region=south", "cd"),
        ("--field-selector zone=n2 -l tier==gold", "b"),
    ],
)
def test_selectors_are_kubectls(drain, flags, clusters):
    assert drain(flags)["clusters"] == list(clusters)


def test_a_set_selector_keeps_its_commas(cli, file):
    result = cli("drain", "-l", "tier in (spot, gold),tier notin (gold)", "-f", file(*FLEET))
    assert "Without a: no workload is affected." in result.stdout


@pytest.mark.parametrize(
    ("placement", "spec", "expected"),
    [
        (EVEN | only("a", "c"), FAILOVER, ("moved", {"c": 2})),
        (EVEN | only("a", "c"), {}, ("stranded", {"c": 1})),
        (EVEN | only("a"), FAILOVER, ("stranded", {})),
        (EVEN | only("a", "c") | {"clusterTolerations": [FOR_EVER]}, FAILOVER, ("stranded", {"c": 1})),
        (
            EVEN | only("a", "c") | {"clusterTolerations": [FOR_EVER | {"tolerationSeconds": 60}]},
            FAILOVER,
            ("moved", {"c": 2}),
        ),
        (
            EVEN | only("a", "c"),
            {"propagateDeps": True, "failover": {"application": {"decisionConditions": {}}}},
            ("stranded", {"c": 1}),
        ),
        (DUPLICATED | only("a", "c"), {}, ("reduced", {"c": 2})),
        (DUPLICATED | ON_A_THEN_C, {}, ("stranded", {})),
        (DUPLICATED | ON_A_THEN_C, FAILOVER, ("moved", {"c": 2})),
        (DUPLICATED | only("a", "c") | spread(cluster=(2, 2)), FAILOVER, ("reduced", {"c": 2})),
    ],
)
def test_an_outage_moves_only_what_would_fail_over(drain, placement, spec, expected):
    assert fates(drain("a --outage", *app("x", placement, **spec))) == {"x": expected}


def test_storage_strands_a_workload_unless_it_fails_over(drain):
    template, policy = app("x", EVEN | ON_A_THEN_C, **FAILOVER)
    (stranded,) = drain("a", with_claim(template), policy)["workloads"]
    assert (stranded["result"], "storage" in stranded["why"]) == ("stranded", True)
    assert fates(drain("a --outage", template, policy)) == {"x": ("moved", {"c": 2})}


def test_nothing_moves_when_so_many_die_that_failover_pauses(drain, file):
    workload = app("x", EVEN | ON_A_THEN_C, **FAILOVER)
    assert "failover pauses with 3 of 4 clusters dead" in drain("a b d --outage", *workload)["workloads"][0]["why"]
    assert drain(f"a b d --outage --config {file({'failover': {'pauseAboveDeadShare': 1}})}", *workload)["survived"]


def test_each_loss_starts_from_the_whole_fleet(drain):
    answer = drain("--each cluster", *app("x", DYNAMIC, 18, **FAILOVER))
    assert [(loss["name"], loss["survived"], loss["moved"]) for loss in answer["losses"]] == [
        ("a", True, 1),
        ("b", True, 1),
        ("c", True, 1),
        ("d", True, 0),
    ]


def test_each_region_tells_which_loss_is_fatal(drain):
    answer = drain("--each region", *app("x", DYNAMIC, 18, **FAILOVER))
    assert {loss["name"]: loss["survived"] for loss in answer["losses"]} == {"north": False, "south": True}


def test_a_cluster_is_lost_with_any_of_its_zones_and_one_without_is_named(cli, file):
    result = cli("drain", "--each", "zone", "-f", file(*FLEET, *app("x", weighted(c=1))), "-o", "json")
    assert {loss["name"]: loss["clusters"] for loss in json.loads(result.stdout)["losses"]} == {
        "n1": ["a"],
        "n2": ["a", "b"],
    }
    assert "not tried, for want of a zone: c, d" in result.stderr


@pytest.mark.parametrize("placement", [weighted(a=1, c=1), DUPLICATED | ON_A_THEN_C])
def test_a_move_to_a_cluster_without_the_room_is_no_survival(drain, placement):
    assert drain("a --outage", *app("x", placement, 10, **FAILOVER))["survived"]
    (down,) = drain("a --outage", *app("x", placement, 12, **FAILOVER))["workloads"]
    assert (down["result"], "c has no room for 2 of the replicas" in down["why"]) == ("stranded", True)


def test_clusters_can_be_named_as_kubectl_prints_them(cli):
    result = cli("drain", "cluster/eu-1", "cluster.cluster.karmada.io/eu-2", "-f", "examples", "-o", "json")
    assert json.loads(result.stdout)["clusters"] == ["eu-1", "eu-2"]
