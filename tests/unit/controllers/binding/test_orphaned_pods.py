"""Which clusters keep pods that no template has taken over. `test_new_objects.py` has the case on real servers."""

from unittest.mock import Mock

import pytest

from karmada_py.api.binding import AggregatedStatusItem, TargetCluster
from karmada_py.api.meta import Condition
from karmada_py.controllers.binding.orphaned_pods import OrphanedPods
from karmada_py.engine.detector import follow
from karmada_py.kube.resource import Key
from tests.support.builders.manifests import KINDS, obj, template, workload

META = {"name": "web", "namespace": "shop", "uid": "first"}
DEPLOYMENT = workload("Deployment", META)
HEALTHY, OBSERVED, UNSEEN = {"health": "Healthy"}, {"status": {"observedGeneration": 1}}, {"applied": True}


def bound(clusters, reports=None, *, raw=DEPLOYMENT, is_orphaned=False, is_reported=True):
    made = follow(template(raw), None)
    owners = () if is_orphaned else made.metadata.owner_references
    applied = Condition(type="FullyApplied", status="False", observed_generation=2 if is_reported else 1)
    items = tuple(AggregatedStatusItem(cluster_name=name, **item) for name, item in (reports or {}).items())
    return made.replace(
        metadata=made.metadata.replace(owner_references=owners, generation=2),
        spec=made.spec.replace(clusters=tuple(TargetCluster(name=name) for name in clusters)),
        status=made.status.replace(conditions=(applied,), aggregated_status=items),
    )


def warned_of(*history, is_leading=True):
    context = Mock(may_write=lambda: is_leading)
    pods = OrphanedPods(context, Mock(interpreter=KINDS))
    for each in history:
        pods.on_binding(Key("shop", "web"), None, each)
    return [call.kwargs["topic"].split()[1] for call in context.events.warning.call_args_list]


@pytest.mark.parametrize(
    ("later", "left_on"),
    [
        ([bound("bc"), bound("bc")], ["a"]),
        ([bound("c", is_orphaned=True), bound("c")], ["a", "b"]),
        ([bound("ab", {"a": HEALTHY, "b": OBSERVED}), bound("c")], []),
        ([bound("ab", {"a": HEALTHY, "b": UNSEEN}), bound("c")], ["b"]),
        ([bound("ab", {"a": HEALTHY, "b": HEALTHY}, is_reported=False), bound("c")], ["a", "b"]),
        ([bound("c", {"a": UNSEEN, "b": UNSEEN})], []),
        ([None, bound("c")], []),
    ],
    ids=["moved", "evicted first", "adopted", "applied only", "an old report", "still leaving", "given up"],
)
def test_each_cluster_that_is_left_before_an_adoption_is_named_once(later, left_on):
    assert warned_of(bound("ab", is_orphaned=True), *later) == left_on


def test_a_standby_and_a_kind_without_pods_say_nothing():
    config_map = obj("ConfigMap", META)
    assert warned_of(bound("a", is_orphaned=True), bound("b"), is_leading=False) == []
    assert warned_of(bound("a", raw=config_map, is_orphaned=True), bound("b", raw=config_map)) == []
