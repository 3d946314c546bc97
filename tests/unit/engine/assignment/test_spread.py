import random
from itertools import combinations

import pytest

from tests.support.builders import AGGREGATED, DUPLICATED, DYNAMIC, EVEN, cluster, spread, weighted
from tests.support.scheduling import changed, edited, fleet_of, place, refusal, scheduled, workload

AXES = {
    "region": lambda group: {"region": group},
    "provider": lambda group: {"provider": group},
    "zone": lambda group: {"zones": [group]},
    "rack": lambda group: {"labels": {"rack": group}},
}


@pytest.mark.parametrize("strategy", [DUPLICATED, EVEN, weighted(a=9, b=9, c=1), DYNAMIC, AGGREGATED])
@pytest.mark.parametrize("axis", AXES)
def test_every_axis_is_enforced_under_every_strategy(axis, strategy):
    fleet = fleet_of(
        cluster("a", **AXES[axis]("x")),
        cluster("b", **AXES[axis]("x")),
        cluster("c", 2, **AXES[axis]("y")),
        cluster("d"),
    )
    assert set(place(workload(strategy | spread(cluster=(1, 2), **{axis: (2, 2)}), 4), fleet)) == {"a", "c"}
    assert set(place(workload(strategy | spread(cluster=(2, 3), **{axis: (1, 1)}), 4), fleet)) == {"a", "b"}


def test_reaching_min_groups_moves_as_few_replicas_as_possible():
    fleet = fleet_of(cluster("a", 900, region="x"), cluster("b", 3, region="x"), cluster("c", 2, region="y"))
    assert place(workload(DYNAMIC | spread(region=(2, 2), cluster=(2, 3)), 10), fleet) == {"a": 9, "c": 1}


def test_a_scale_down_keeps_the_spread_without_starting_anything():
    fleet = fleet_of(cluster("a"), cluster("b"), cluster("c"))
    shrunk = workload(AGGREGATED | spread(cluster=(2, 3)), 3, running={"a": 9, "c": 1})
    assert place(shrunk, fleet) == {"a": 2, "c": 1}


def test_with_fewer_replicas_than_min_groups_each_gets_its_own_group_and_the_condition_says_so():
    fleet = fleet_of(cluster("a", 900), cluster("b", 2), cluster("c", 1))
    decision = fleet.decide(workload(DYNAMIC | spread(cluster=(3, 3)), 2))
    assert (decision.is_placed, decision.clusters) == (True, {"a": 1, "b": 1})
    assert "fewer replicas (2) than minGroups (3)" in decision.message


def test_a_full_cluster_cannot_stand_for_a_group():
    reason, message = refusal(workload(DYNAMIC | spread(cluster=(2, 2))), fleet_of(cluster("a"), cluster("b", 0)))
    assert reason == "Unschedulable"
    assert message.startswith("the spread needs 2 clusters, but the clusters that can take a replica offer 1")


def test_under_static_weights_the_heavier_clusters_are_chosen():
    fleet = fleet_of(cluster("a"), cluster("b", 1), cluster("c", 1))
    assert place(workload(weighted(a=1, b=3, c=2) | spread(cluster=(1, 2)), 10), fleet) == {"b": 6, "c": 4}


def test_without_max_groups_there_is_no_upper_bound():
    assert len(place(workload(DUPLICATED | spread(cluster=(2, 0))), fleet_of(*map(cluster, "abcd")))) == 4


def test_regions_are_added_until_there_is_room():
    fleet = fleet_of(*(cluster(name, 4, region=name) for name in "abcd"))
    assert place(workload(DYNAMIC | spread(region=(1, 3), cluster=(1, 0)), 8), fleet) == {"a": 4, "b": 4}
    reason, message = refusal(workload(DYNAMIC | spread(region=(1, 3), cluster=(1, 0)), 13), fleet)
    assert reason == "Unschedulable"
    assert "spans 1 to 3 regions and at least 1 cluster with room for 13 replicas" in message


def test_the_cluster_maximum_holds_against_the_region_minimum():
    fleet = fleet_of(*(cluster(name, region=name) for name in "abc"))
    assert refusal(workload(DUPLICATED | spread(region=(3, 3), cluster=(1, 2))), fleet)[0] == "Unschedulable"


def test_a_cluster_counts_in_every_zone_that_it_lists():
    fleet = fleet_of(cluster("wide", zones=["x", "y"]), cluster("narrow", 5, zones=["z"]))
    assert place(workload(DUPLICATED | spread(zone=(2, 2), cluster=(1, 0))), fleet) == {"wide": 2}
    assert place(workload(DUPLICATED | spread(zone=(1, 1), cluster=(1, 0))), fleet) == {"narrow": 2}


def test_a_spread_that_the_fleet_has_broken_is_repaired_with_one_replica():
    fleet = fleet_of(cluster("a", 10, region="x"), cluster("b", 10, region="y"))
    placed = scheduled(workload(DYNAMIC | spread(region=(2, 2), cluster=(2, 3)), 6), fleet)
    changed(fleet, cluster("b", 10, region="x"), cluster("c", region="z"))
    repaired = place(placed, fleet)
    assert (repaired["c"], sorted(repaired.values())) == (1, [1, 2, 3])


def test_a_sound_spread_is_left_alone_when_other_regions_become_roomier():
    fleet = fleet_of(cluster("a", region="x"))
    placed = scheduled(workload(DUPLICATED | spread(region=(1, 2), cluster=(1, 4))), fleet)
    changed(fleet, cluster("b", region="y"), cluster("c", region="y"))
    assert scheduled(placed, fleet) == placed
    assert place(edited(placed, replicas=0), fleet) == {"a": 0}


def many_regions(rng):
    rooms = {f"r{region}": [rng.randint(1, 50) for _ in range(rng.randint(1, 6))] for region in range(60)}
    clusters = [
        cluster(f"{region}-{n}", room, region=region) for region in rooms for n, room in enumerate(rooms[region])
    ]
    return rooms, fleet_of(*clusters)


@pytest.mark.parametrize("seed", range(5))
def test_among_sixty_regions_the_one_choice_with_room_is_found_and_its_absence_is_proved(seed):
    rooms, fleet = many_regions(random.Random(seed))
    most = sum(sorted(map(sum, rooms.values()))[-30:])
    placement = DYNAMIC | spread(region=(20, 30), cluster=(25, 0))
    assert sum(place(workload(placement, most), fleet).values()) == most
    assert refusal(workload(placement, most + 1), fleet)[0] == "Unschedulable"


def test_a_search_that_runs_out_of_steps_says_so():
    """Any 7 of the 14 zones hold 21 of the clusters, and only trying every 7 shows that none hold 22."""
    fleet = fleet_of(*(cluster(f"c{a}-{b}", 1, zones=[f"z{a}", f"z{b}"]) for a, b in combinations(range(14), 2)))
    reason, message = refusal(workload(DYNAMIC | spread(zone=(1, 7), cluster=(1, 0)), 22), fleet)
    assert reason == "SpreadSearchLimit"
    assert "reached its limit; such a choice may still exist" in message
