import json

import pytest

from tests.support.answers import app
from tests.support.builders import AGGREGATED, CORDON, DUPLICATED, DYNAMIC, cluster, only, spread

FULL = cluster("a", 10, region="north", summary={"allocated": {"cpu": "10"}})


@pytest.fixture
def capacity(cli, file):
    def run(*objects, limit=100):
        result = cli("capacity", "--like", "a", "--limit", limit, "-f", file(*objects), "-o", "json")
        answer = json.loads(result.stdout)
        assert result.exit_code == bool(answer["overLimit"] or answer["beyondHelp"])
        return answer

    return run


def names(entries):
    return [entry["name"] for entry in entries]


def test_work_that_fits_needs_none(capacity):
    assert capacity(cluster("a"), *app("x", DYNAMIC))["clustersNeeded"] == 0


def test_the_largest_work_is_packed_first(capacity):
    # In the order of their names, the two small ones would share a cluster and the others need one each.
    sizes = {"p": 4, "q": 4, "r": 6, "s": 6}
    answer = capacity(FULL, *(each for name, cpu in sizes.items() for each in app(name, AGGREGATED, 1, cpu)))
    assert (answer["clustersNeeded"], names(answer["placed"])) == (2, ["r", "s", "p", "q"])


def test_new_clusters_are_empty_and_in_service(capacity):
    cordoned = cluster("a", 10, taints=[CORDON], summary={"allocated": {"cpu": "9"}})
    assert capacity(cordoned, *app("x", DYNAMIC, 30))["clustersNeeded"] == 3


def test_duplicated_work_takes_its_share_of_every_new_cluster(capacity):
    assert capacity(FULL, *app("agent", DUPLICATED, 1, 5), *app("x", DYNAMIC, 20))["clustersNeeded"] == 4


def test_a_spread_asks_for_more_clusters_than_the_replicas_do(capacity):
    assert capacity(FULL, *app("x", DYNAMIC | spread(cluster=(3, 5)), 3))["clustersNeeded"] == 3


def test_the_limit_is_kept_and_spent_only_on_work_that_then_fits(capacity):
    answer = capacity(FULL, *app("huge", DYNAMIC, 50), *app("x", DYNAMIC, 20), *app("y", DYNAMIC, 15), limit=3)
    assert (answer["clustersNeeded"], names(answer["placed"]), names(answer["overLimit"])) == (2, ["x"], ["huge", "y"])


@pytest.mark.parametrize(
    ("placement", "replicas", "cpu", "why"),
    [
        (DYNAMIC, 1, 11, "a replica needs 11 cpu, and a new cluster like a has 10"),
        (DYNAMIC | only("a"), 1, 1, "a new cluster like a "),
        (DYNAMIC | spread(region=(2, 2), cluster=(2, 9)), 2, 1, "the spread needs 2 regions"),
        (DYNAMIC | spread(cluster=(1, 2)), 2000, 1, "room for 2000 replicas"),
    ],
)
def test_names_the_work_that_no_number_would_help(capacity, placement, replicas, cpu, why):
    answer = capacity(FULL, *app("x", placement, replicas, cpu))
    assert (answer["clustersNeeded"], answer["overLimit"]) == (0, [])
    assert why in answer["beyondHelp"][0]["why"]


def test_points_out_work_that_is_placed_without_room(cli, file):
    path = file(FULL, *app("x", DUPLICATED, 4))
    assert "more work than room on a" in cli("capacity", "--like", "a", "-f", path).stderr
    result = cli("capacity", "--like", "a", "-f", path, "--plugins=*,ResourceFit")
    assert "1 more cluster like a would place 1 of 1 waiting workload." in result.stdout
