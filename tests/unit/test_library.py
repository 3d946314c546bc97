"""The snapshot, as a library user sees it, against a model that copies everything and caches nothing."""

import tracemalloc
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from karmada_py.library import (
    BindingKey,
    Candidates,
    Cluster,
    FilterPlugin,
    Member,
    OperatorConfig,
    Placed,
    Reservation,
    ResourceBinding,
    Snapshot,
)
from tests.support.builders import (
    CORDON,
    DUPLICATED,
    DYNAMIC,
    binding,
    cluster,
    in_order,
    labelled,
    spread,
    weighted,
    where,
)

NOW = datetime(2026, 1, 1, tzinfo=UTC)
NAMES, KEYS = st.sampled_from("abcd"), st.sampled_from([BindingKey("default", f"{name}-deployment") for name in "xyz"])
APART = {"workloadAffinityGroups": {"antiAffinityGroup": "app=db"}}


def member(*args, **kwargs):
    return Member.of(Cluster.model_validate(cluster(*args, **kwargs)))


def workload(*args, **kwargs):
    return ResourceBinding.model_validate(binding(*args, **kwargs))


# Between them they fill every cache: affinity and taint masks, API lists, weights, groupings and peers.
IN_PROD = workload(where(env="prod") | DYNAMIC, 3, name="x")
PROBES = (
    IN_PROD,
    workload(weighted(a=1, b=2), 3, name="y", **APART),
    workload(DUPLICATED | spread(region=(2, 2), cluster=(2, 2)), 1, name="z", **APART),
)


class SnapshotMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.snapshot = Snapshot()
        self.clusters, self.placements, self.forks = {}, {}, []

    @rule(
        name=NAMES,
        cpu=st.integers(0, 8),
        env=st.sampled_from(["prod", "dev"]),
        region=st.sampled_from(["north", "south"]),
        oddity=st.sampled_from([{}, {}, {"taints": [CORDON]}, {"apis": {}}]),
    )
    def add_cluster(self, name, cpu, env, region, oddity):
        self.clusters[name] = member(name, cpu, labels={"env": env}, region=region, **oddity)
        self.snapshot.add_cluster(self.clusters[name])

    @rule(name=NAMES, cpu=st.integers(0, 8))
    def change_only_capacity(self, name, cpu):
        if name in self.clusters:
            self.clusters[name] = replace(self.clusters[name], supply=member(name, cpu).supply)
            self.snapshot.add_cluster(self.clusters[name])

    @rule(name=NAMES)
    def remove_cluster(self, name):
        self.clusters.pop(name, None)
        self.snapshot.remove_cluster(name)

    @rule(key=KEYS, replicas=st.dictionaries(NAMES, st.integers(1, 4), max_size=2))
    def add_placement(self, key, replicas):
        reservation = Reservation(replicas, NOW + timedelta(minutes=1))
        self.placements[key] = Placed(key, replicas, {"cpu": 1000}, (reservation,))
        self.snapshot.add_placement(self.placements[key])

    @rule(probe=st.sampled_from(PROBES))
    def reserve(self, probe):
        model = self.rebuilt()
        assert self.snapshot.reserve(self.snapshot.decide(probe), NOW) == model.reserve(model.decide(probe), NOW)
        self.placements = dict(model.placements)

    @rule(key=KEYS)
    def remove_placement(self, key):
        self.placements.pop(key, None)
        self.snapshot.remove_placement(key)

    @rule()
    def fork(self):
        self.forks.append((dict(self.clusters), dict(self.placements)))
        self.snapshot.fork()

    @rule()
    def revert(self):
        if self.forks:
            self.clusters, self.placements = self.forks.pop()
        self.snapshot.revert()

    @rule()
    def commit(self):
        del self.forks[-1:]
        self.snapshot.commit()

    @invariant()
    def holds_what_the_model_does(self):
        everyone = Candidates(self.snapshot)
        assert (self.snapshot.clusters, self.snapshot.placements) == (self.clusters, self.placements)
        assert [(each, each.supply) for each in everyone] == [(m, m.supply) for _, m in sorted(self.clusters.items())]
        assert dict(zip(everyone.names, everyone.free("cpu").tolist(), strict=True)) == self.free_cpu()

    @invariant()
    def no_cache_is_stale(self):
        model = self.rebuilt()
        for probe in PROBES:
            ours, fresh = self.snapshot.decide(probe), model.decide(probe)
            assert (ours.clusters, ours.message) == (fresh.clusters, fresh.message)

    @invariant()
    def fits_any_finds_the_first_that_would_do(self):
        free = self.free_cpu()
        fitting = [
            name
            for name, each in sorted(self.clusters.items())
            if each.labels["env"] == "prod" and each.apis and not each.taints and free[name] >= 3000
        ]
        assert self.snapshot.fits_any(IN_PROD) == next(iter(fitting), None)
        assert self.snapshot.fits_any(IN_PROD, among=["d", "gone"]) == ("d" if "d" in fitting else None)

    def teardown(self):
        while self.forks:
            self.revert()
            self.holds_what_the_model_does()

    def free_cpu(self):
        reserved = sum((placed.reserved for placed in self.placements.values()), Counter())
        return {name: max(m.supply.allocatable["cpu"] - 1000 * reserved[name], 0) for name, m in self.clusters.items()}

    def rebuilt(self):
        snapshot = Snapshot()
        for each in self.clusters.values():
            snapshot.add_cluster(each)
        for placed in self.placements.values():
            snapshot.add_placement(placed)
        return snapshot


TestSnapshot = SnapshotMachine.TestCase
TestSnapshot.settings = settings(max_examples=40, stateful_step_count=40)


def test_a_fork_copies_nothing_however_large_the_fleet():
    snapshot = Snapshot()
    for number in range(5000):
        snapshot.add_cluster(Member(f"c{number}"))
        snapshot.add_placement(Placed(BindingKey("default", str(number)), {f"c{number}": 1}))
    topology = snapshot.topology
    tracemalloc.start()
    with snapshot.forked():
        snapshot.fork()
        snapshot.remove_placement(BindingKey("default", "7"))
        snapshot.commit()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 5000  # less than a byte a cluster
    assert snapshot.topology is topology


class Costly(FilterPlugin):
    expensive = True

    def __init__(self, args=None):
        super().__init__(args)
        self.pre_filters, self.asked = 0, []

    def applies_to(self, request):
        self.pre_filters += 1
        return True

    def accepts(self, request, cluster):
        self.asked.append(cluster.name)
        return cluster.name != "b"


def test_fits_any_pre_filters_once_asks_cheap_plugins_first_and_stops_at_the_first_fit():
    plugins = {"filter": {"enabled": [{"name": f"{__name__}:Costly"}]}}
    snapshot = Snapshot(OperatorConfig.model_validate({"profiles": [{"plugins": plugins}]}))
    for name in "abcd":
        snapshot.add_cluster(member(name, labels={"env": "dev" if name == "a" else "prod"}))
    costly = snapshot.profiles["default-scheduler"].filters[-1].plugin
    assert snapshot.fits_any(workload(in_order(first=labelled(env="none"), second=labelled(env="prod")))) == "c"
    assert (costly.pre_filters, costly.asked) == (1, ["b", "c"])
