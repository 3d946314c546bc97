"""What a WorkloadRebalancer does to bindings and to its own status."""

import pytest

from karmada_py.api.rebalancer import WorkloadRebalancer
from karmada_py.engine.failover.rebalancing import expiry_of, outstanding, status_with, with_reschedule
from karmada_py.engine.failover.timers import NEVER
from karmada_py.engine.model.triggers import Trigger
from tests.support.builders import DYNAMIC, cluster
from tests.support.builders.failover import at
from tests.support.scheduling import fleet_of, scheduled, workload


def rebalancer(*names, created=0, **spec):
    workloads = [{"apiVersion": "apps/v1", "kind": "Deployment", "name": name} for name in names]
    metadata = {"uid": "1234", "creationTimestamp": at(created)}
    return WorkloadRebalancer.model_validate({"metadata": metadata, "spec": {"workloads": workloads, **spec}})


def results(status):
    return {each.workload.name: each.reason or each.result for each in status.observed_workloads}


@pytest.mark.parametrize("created", [-5, 0, 5])
def test_it_takes_effect_once_however_close_to_the_last_placement(created):
    fleet, request = fleet_of(cluster("a")), rebalancer("app", created=created)

    asked = with_reschedule(scheduled(workload(DYNAMIC), fleet), request, at(5))
    retried = with_reschedule(scheduled(asked, fleet), request, at(6))

    assert [fleet.decide(each).trigger for each in (asked, retried)] == [Trigger.RESCHEDULE, Trigger.NONE]


def test_it_finishes_when_every_workload_has_a_result():
    request = rebalancer("found", "lost", "slow", "slow", ttlSecondsAfterFinished=30)
    found, lost, slow = outstanding(request)

    request = request.replace(status=status_with(request, {found: True, lost: False}, at(1)))
    assert results(request.status) == {"found": "Successful", "lost": "ReferencedBindingNotFound", "slow": ""}
    assert (outstanding(request), expiry_of(request)) == ([slow], NEVER)

    request = request.replace(status=status_with(request, {slow: True}, at(2)))
    assert (status_with(request, {}, at(3)), expiry_of(request)) == (request.status, at(32))


def test_the_status_is_sorted_by_api_version_kind_namespace_and_name():
    ordered = [
        {"apiVersion": "apps/v1", "kind": "Deployment", "namespace": "a", "name": "y"},
        {"apiVersion": "apps/v1", "kind": "Deployment", "namespace": "a", "name": "z"},
        {"apiVersion": "apps/v1", "kind": "Deployment", "namespace": "b", "name": "x"},
        {"apiVersion": "apps/v1", "kind": "StatefulSet", "namespace": "a", "name": "b"},
        {"apiVersion": "v1", "kind": "ConfigMap", "namespace": "a", "name": "a"},
    ]
    status = status_with(rebalancer(workloads=ordered[::-1]), {}, at(1))
    assert [each.workload.to_json() for each in status.observed_workloads] == ordered


def test_only_successes_outlive_their_place_in_the_spec():
    before = rebalancer("found", "lost")
    status = status_with(before, dict(zip(outstanding(before), (True, False), strict=True)), at(1))

    after = status_with(rebalancer("new").replace(status=status), {}, at(2))

    assert (results(after), after.finish_time) == ({"found": "Successful", "new": ""}, None)
