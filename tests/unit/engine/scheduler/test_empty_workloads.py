"""`--enable-empty-workload-propagation`: a chosen cluster gets the object even if it gets no replicas."""

import pytest

from karmada_py.cli.settings import load_config
from karmada_py.engine.model.request import targets_of
from karmada_py.engine.scheduler.snapshot import Snapshot
from tests.support.builders import AGGREGATED, cluster, spread, weighted
from tests.support.scheduling import changed, scheduled, workload


@pytest.mark.parametrize(
    ("placement", "replicas", "expected"),
    [
        (AGGREGATED, 2, {"a": 2, "b": 0, "c": 0}),
        (weighted(b=1), 2, {"a": 0, "b": 2, "c": 0}),
        (AGGREGATED | spread(cluster=(1, 2)), 2, {"a": 2, "b": 0}),
        (AGGREGATED, 0, {"a": 0, "b": 0, "c": 0}),
        (AGGREGATED | spread(cluster=(1, 2)), 0, {"a": 0, "b": 0}),
    ],
)
def test_chosen_clusters_without_replicas_are_kept(placement, replicas, expected):
    fleet = Snapshot(load_config(None, empty_workload_propagation=True))
    changed(fleet, cluster("a", 30), cluster("b", 20), cluster("c", 10))
    binding = scheduled(workload(placement, replicas), fleet)
    assert targets_of(binding) == expected
    assert scheduled(binding, fleet) == binding
