"""What must hold for any fleet and any policy. The checks use only the JSON, never the engine's own arithmetic."""

import itertools
from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.builders import (
    AGGREGATED,
    CORDON,
    DUPLICATED,
    DYNAMIC,
    EVEN,
    cluster,
    preferring,
    spread,
    weighted,
    where,
)
from tests.support.scheduling import NOW, edited, fleet_of, rescheduled, scheduled, scoring, workload

NAMES = "abcdefg"
AXES = ("cluster", "region", "provider", "zone", "rack")
SOFT_TAINT = {"key": "spot", "effect": "PreferNoSchedule"}
many = settings(max_examples=300)


@st.composite
def fleets(draw):
    """Hypothesis favours small, plain values; a seeded generator gives fleets that are varied enough to be hard."""
    rng = draw(st.randoms(use_true_random=True))
    return [
        cluster(
            name,
            rng.choice([0, 1, 2, 3, 5, 9, 30]),
            labels={"env": rng.choice(["prod"] * 4 + ["dev"]), "rack": rng.choice("123"), "cost": rng.choice("129")},
            region=rng.choice(["", *"xxyyzz"]),
            provider=rng.choice("pq"),
            zones=rng.sample("1234", rng.choice([1, 1, 1, 2])),
            taints=rng.choice([[]] * 6 + [[CORDON], [SOFT_TAINT]]),
        )
        for name in NAMES[: rng.randint(2, len(NAMES))]
    ]


@st.composite
def placements(draw, most_axes=3):
    rng = draw(st.randoms(use_true_random=True))
    weights = weighted(**{name: rng.randint(1, 5) for name in NAMES})
    placement = rng.choice([DUPLICATED, EVEN, weights, DYNAMIC, DYNAMIC, AGGREGATED])
    placement = placement | rng.choice([{}, where(env="prod")]) | rng.choice([{}, {}, preferring(rack="1")])
    least = {axis: rng.choice([1, 1, 2, 2, 3]) for axis in rng.sample(AXES, rng.randint(0, most_axes))}
    return placement | spread(**{axis: (n, rng.choice([0, n, n + 1])) for axis, n in least.items()})


profiles = st.sampled_from(
    [
        {},
        {},
        {"tieBreak": "Uniform"},
        scoring("LeastAllocated"),
        scoring("MostAllocated", 3),
        scoring("BalancedAllocation"),
        scoring("ClusterProperty", 2, label="cost"),
    ]
)
replica_counts = st.integers(1, 4) | st.integers(1, 40)
runnings = st.dictionaries(st.sampled_from(NAMES), st.integers(1, 5), max_size=3)


def groups(raw, constraint):
    if label := constraint.get("spreadByLabel"):
        return {raw["metadata"]["labels"][label]}
    spec = raw["spec"]
    values = {
        "cluster": [raw["metadata"]["name"]],
        "zone": spec["zones"],
        "region": [spec["region"]],
        "provider": [spec["provider"]],
    }
    return set(values[constraint["spreadByField"]]) - {""}


def passes(raw, placement, running):
    matches = "clusterAffinity" not in placement or raw["metadata"]["labels"]["env"] == "prod"
    tolerated = CORDON not in raw["spec"]["taints"] or raw["metadata"]["name"] in running
    return matches and tolerated and all(groups(raw, each) for each in placement["spreadConstraints"])


def is_duplicated(placement):
    return placement["replicaScheduling"] == DUPLICATED["replicaScheduling"]


def room(raw, placement, running):
    has = running.get(raw["metadata"]["name"], 0)
    if is_duplicated(placement):
        return 999
    if CORDON in raw["spec"]["taints"]:
        return has
    minds_capacity = placement["replicaScheduling"] in (DYNAMIC["replicaScheduling"], AGGREGATED["replicaScheduling"])
    return has + int(raw["status"]["resourceSummary"]["allocatable"]["cpu"]) if minds_capacity else 999


def keeps_bounds(used, placement, replicas):
    for constraint in placement["spreadConstraints"]:
        count = len(set().union(*(groups(raw, constraint) for raw in used)))
        least = constraint["minGroups"] if is_duplicated(placement) else min(constraint["minGroups"], replicas)
        if not least <= count <= (constraint["maxGroups"] or count):
            return False
    return True


def can_be_placed(clusters, placement, replicas, running):
    feasible = [raw for raw in clusters if passes(raw, placement, running)]
    for constraint in placement["spreadConstraints"]:
        if len(set().union(*(groups(raw, constraint) for raw in feasible))) < constraint["minGroups"]:
            return False
    usable = [raw for raw in feasible if room(raw, placement, running)]
    sizes = range(1, (len(usable) if is_duplicated(placement) else min(len(usable), replicas)) + 1)
    return any(
        keeps_bounds(used, placement, replicas) and sum(room(raw, placement, running) for raw in used) >= replicas
        for size in sizes
        for used in itertools.combinations(usable, size)
    )


@many
@given(fleets(), placements(), replica_counts, runnings, profiles, st.booleans())
def test_a_placement_keeps_the_policy_and_a_refusal_agrees_with_brute_force(
    clusters, placement, replicas, running, profile, fresh
):
    wanted = workload(placement, replicas, running=running)
    if fresh:
        wanted = rescheduled(edited(wanted, status={"lastScheduledTime": NOW.isoformat()}))
    decision = fleet_of(*clusters, **profile).decide(wanted)
    assert decision.is_placed == can_be_placed(clusters, placement, replicas, running), decision.message
    if not decision.is_placed:
        assert decision.clusters.keys() == running.keys()
        assert all(decision.clusters[name] <= count for name, count in running.items())
        if is_duplicated(placement):
            assert decision.clusters == {name: min(count, replicas) for name, count in running.items()}
        else:
            assert sum(decision.clusters.values()) == min(sum(running.values()), replicas)
        return
    used = [raw for raw in clusters if raw["metadata"]["name"] in decision.clusters]
    assert len(used) == len(decision.clusters)
    assert all(passes(raw, placement, running) for raw in used)
    assert all(0 < decision.clusters[raw["metadata"]["name"]] <= room(raw, placement, running) for raw in used)
    assert keeps_bounds(used, placement, replicas)
    assert sum(decision.clusters.values()) == replicas * (len(used) if is_duplicated(placement) else 1)


@many
@given(fleets(), placements(), st.just(0) | replica_counts, runnings, profiles)
def test_scheduling_twice_changes_nothing(clusters, placement, replicas, running, profile):
    fleet = fleet_of(*clusters, **profile)
    once = fleet.reserve(fleet.decide(workload(placement, replicas, running=running)), NOW)
    assert scheduled(once, fleet) == once


@many
@given(fleets(), placements(), replica_counts, runnings, profiles, st.randoms())
def test_the_order_of_the_input_does_not_matter(clusters, placement, replicas, running, profile, rng):
    shuffled = dict(rng.sample(sorted(running.items()), len(running)))
    one = fleet_of(*clusters, **profile).decide(workload(placement, replicas, running=running))
    other = fleet_of(*rng.sample(clusters, len(clusters)), **profile).decide(
        workload(placement, replicas, running=shuffled)
    )
    assert (one.clusters, one.reason) == (other.clusters, other.reason)


@many
@given(fleets(), placements(most_axes=0), replica_counts, replica_counts, profiles)
def test_scaling_up_lowers_no_share(clusters, placement, replicas, more, profile):
    fleet = fleet_of(*clusters, **profile)
    first = fleet.decide(workload(placement, replicas))
    second = fleet.decide(edited(fleet.reserve(first, NOW), replicas=replicas + more))
    assert all(second.clusters.get(name, 0) >= count for name, count in first.clusters.items())


@many
@given(fleets(), placements(), replica_counts, runnings, profiles)
def test_skipping_idle_plugins_never_changes_a_placement(clusters, placement, replicas, running, profile):
    thrifty, thorough = fleet_of(*clusters, **profile), fleet_of(*clusters, **profile)
    thorough.profiles = {name: replace(each, skips_idle_plugins=False) for name, each in thorough.profiles.items()}
    wanted = workload(placement, replicas, running=running)
    assert scheduled(wanted, thrifty) == scheduled(wanted, thorough)


@many
@given(fleets(), st.lists(st.tuples(st.sampled_from([DYNAMIC, AGGREGATED]), st.integers(1, 9)), max_size=12))
def test_a_burst_never_takes_more_than_a_cluster_has(clusters, burst):
    fleet = fleet_of(*clusters)
    for number, (strategy, replicas) in enumerate(burst):
        fleet.reserve(fleet.decide(workload(strategy, replicas, name=f"app-{number}")), NOW)
    for raw in clusters:
        taken = sum(placed.clusters.get(raw["metadata"]["name"], 0) for placed in fleet.placements.values())
        assert taken <= room(raw, DYNAMIC, {})
