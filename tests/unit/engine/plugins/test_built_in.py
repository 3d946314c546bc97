from collections import Counter
from contextlib import nullcontext

import pytest

from karmada_py.engine.framework.observer import Observer
from tests.support.builders import (
    AGGREGATED,
    CORDON,
    DUPLICATED,
    DYNAMIC,
    EVEN,
    cluster,
    in_order,
    labelled,
    only,
    preferring,
    spread,
    weighted,
    where,
)
from tests.support.scheduling import (
    changed,
    edited,
    filtering,
    fleet_of,
    place,
    refusal,
    reserved,
    scheduled,
    scoring,
    workload,
)

ONE_CLUSTER = DUPLICATED | spread(cluster=(1, 1))
GREEN = {"power": "green"}


class Tally(Observer):
    def __init__(self):
        self.steps, self.ran, self.idle = [], [], []

    def step(self, step):
        self.steps.append(step)
        return nullcontext({})

    def plugin(self, point, name):
        self.ran.append((point, name))
        return nullcontext({})

    def skipped(self, point, name):
        self.idle.append((point, name))


def observed(wanted, fleet):
    fleet.decide(wanted, tally := Tally())
    return tally


def test_a_scorer_that_cannot_tell_clusters_apart_does_not_run():
    tally = observed(workload(ONE_CLUSTER | only("a", "b")), fleet_of(cluster("a"), cluster("b")))
    assert ("filter", "ClusterAffinity") in tally.ran
    assert [name for point, name in tally.ran if point == "score"] == []
    assert ("score", "ClusterAffinity") in tally.idle


def test_the_score_step_is_skipped_when_every_cluster_is_used_anyway():
    fleet = fleet_of(cluster("a", labels=GREEN), cluster("b"))
    assert observed(workload(DYNAMIC | preferring(**GREEN)), fleet).steps == ["filter", "select", "assign"]
    assert observed(workload(AGGREGATED | preferring(**GREEN)), fleet).steps == ["filter", "score", "select", "assign"]


def test_preferences_of_the_policy_or_the_profile_choose_under_max_groups():
    clusters = cluster("a"), cluster("b", 5, labels=GREEN)
    assert place(workload(ONE_CLUSTER), fleet_of(*clusters)) == {"a": 2}
    assert place(workload(ONE_CLUSTER | preferring(**GREEN)), fleet_of(*clusters)) == {"b": 2}
    assert place(workload(ONE_CLUSTER), fleet_of(*clusters, **scoring("ClusterAffinity", **preferring(**GREEN)))) == {
        "b": 2
    }


def test_preferences_choose_the_region_too():
    fleet = fleet_of(cluster("a", region="x"), cluster("b", region="x"), cluster("c", labels=GREEN, region="y"))
    assert place(workload(DUPLICATED | spread(region=(1, 1), cluster=(1, 2)) | preferring(**GREEN)), fleet) == {"c": 2}


def test_aggregated_fills_the_preferred_cluster_before_it_uses_another():
    fleet = fleet_of(cluster("a"), cluster("b", 3, labels=GREEN))
    assert place(workload(AGGREGATED | preferring(**GREEN), 10), fleet) == {"a": 7, "b": 3}
    assert place(workload(AGGREGATED | preferring(**GREEN), 4, running={"a": 7, "b": 3}), fleet) == {"a": 1, "b": 3}


def test_a_more_preferred_cluster_moves_nothing_that_is_sound():
    fleet = fleet_of(cluster("a"), **scoring("ClusterAffinity", 9))
    placed = scheduled(workload(ONE_CLUSTER | preferring(**GREEN)), fleet)
    assert scheduled(placed, changed(fleet, cluster("b", labels=GREEN))) == placed


def test_a_prefer_no_schedule_taint_lowers_the_score_unless_tolerated():
    fleet = fleet_of(cluster("a", taints=[{"key": "spot", "effect": "PreferNoSchedule"}]), cluster("b", 5))
    assert place(workload(ONE_CLUSTER), fleet) == {"b": 2}
    assert place(workload(ONE_CLUSTER | {"clusterTolerations": [{"key": "spot"}]}), fleet) == {"a": 2}
    assert place(workload(DUPLICATED), fleet) == {"a": 2, "b": 2}


@pytest.mark.parametrize(
    ("scorer", "winner"), [("LeastAllocated", "empty"), ("MostAllocated", "full"), ("BalancedAllocation", "even")]
)
def test_allocation_scorers(scorer, winner):
    use = {"empty": (18, "0"), "even": (48, "500Gi"), "full": (68, "900Gi")}
    clusters = [
        cluster(name, 100, summary={"allocated": {"cpu": cpu, "memory": memory}}) for name, (cpu, memory) in use.items()
    ]
    assert place(workload(ONE_CLUSTER), fleet_of(*clusters, **scoring(scorer))) == {winner: 2}


@pytest.mark.parametrize("source", ["label", "annotation"])
@pytest.mark.parametrize(("order", "winners"), [("Ascending", "cb"), ("Descending", "bc")])
def test_a_number_on_the_cluster_ranks_it_and_one_without_comes_last(source, order, winners):
    numbers = {"a": "unknown", "b": "10", "c": "9.5", "d": "nan"}
    clusters = [cluster(name, **{f"{source}s": {"cost": number}}) for name, number in numbers.items()]
    fleet = fleet_of(*clusters, **scoring("ClusterProperty", order=order, **{source: "cost"}))
    assert list(place(workload(ONE_CLUSTER), fleet)) == [winners[0]]
    assert set(place(workload(DUPLICATED | spread(cluster=(2, 2))), fleet)) == set(winners)


def test_resource_fit_passes_over_a_full_cluster_or_term():
    fleet = fleet_of(cluster("a", 1), cluster("b", 10), **filtering("ResourceFit"))
    terms = in_order(first={"clusterNames": ["a"]}, second={"clusterNames": ["b"]})
    assert place(workload(DUPLICATED), fleet) == {"b": 2}
    assert place(workload(DUPLICATED | terms), fleet) == place(workload(EVEN | terms), fleet) == {"b": 2}
    assert place(workload(weighted(a=9, b=1), 6), fleet) == {"a": 1, "b": 5}
    assert place(workload(DUPLICATED, running={"a": 2}), fleet) == {"a": 2, "b": 2}


@pytest.mark.parametrize("placement", [EVEN, DYNAMIC, AGGREGATED, ONE_CLUSTER])
def test_the_uniform_tie_break_uses_every_equal_cluster(placement):
    fleet = fleet_of(*map(cluster, "abcd"), tieBreak="Uniform")
    landed = Counter(name for n in range(200) for name in place(workload(placement, 1, name=f"app-{n}"), fleet))
    assert min(landed[name] for name in "abcd") >= 30


def test_an_anti_affinity_group_shares_no_cluster_even_before_anything_is_written():
    fleet = fleet_of(cluster("a"), cluster("b"))
    peers = [workload(AGGREGATED, name=name, workloadAffinityGroups={"antiAffinityGroup": "db=x"}) for name in "pqr"]
    placed = [reserved(peer, fleet) for peer in peers[:2]]
    assert [place(each, fleet) for each in placed] == [{"a": 2}, {"b": 2}]
    assert refusal(peers[2], fleet)[1] == "0/2 clusters fit: 2 already run the anti-affinity group"
    assert place(workload(AGGREGATED, namespace="other", workloadAffinityGroups={"antiAffinityGroup": "db=x"}), fleet)


def test_an_affinity_group_stays_together_and_its_only_member_is_free_to_move():
    fleet = fleet_of(cluster("a"), cluster("b"))
    group = {"workloadAffinityGroups": {"affinityGroup": "shop=x"}}
    first = reserved(workload(DYNAMIC | only("b"), name="first", **group), fleet)
    assert place(workload(DUPLICATED, name="second", **group), fleet) == {"b": 2}
    assert place(edited(first, placement=DYNAMIC | only("a")), fleet) == {"a": 2}


@pytest.mark.parametrize(
    ("placement", "raw", "words"),
    [
        (where(env="prod"), cluster("a", labels={"env": "dev"}), "has label env=dev; the policy needs prod"),
        (where(env="prod"), cluster("a"), "has no label env; the policy needs prod"),
        (only("b", "c"), cluster("a"), "is not among the clusterNames (b, c)"),
        ({"clusterAffinity": {"exclude": ["a"]}}, cluster("a"), "is listed in exclude"),
        (
            {"clusterAffinity": labelled(env="no spaces")},
            cluster("a"),
            "cannot match, because the labelSelector is not valid",
        ),
        ({}, cluster("a", taints=[CORDON]), "has the untolerated taint cluster.karmada.io/unschedulable:NoSchedule"),
        ({}, cluster("a", apis={}), "does not serve apps/v1 Deployment"),
        (spread(rack=(1, 1)), cluster("a"), "has no label rack to spread by"),
        ({}, cluster("a", 1), "has room for 1 replicas, but needs room for 2"),
    ],
)
def test_a_filter_explains_a_refusal_with_the_values(placement, raw, words):
    (cycle,) = fleet_of(raw, **filtering("ResourceFit")).decide(workload(placement)).cycles
    ((filter_, refused),) = cycle.filtered.refused
    assert filter_.plugin.explain(cycle.request, refused) == words
