"""An Indexed Job from its template to its placement, and what a Job inherits from an earlier one of its name."""

from datetime import timedelta

import pytest

from karmada_py.api import keys
from karmada_py.api.binding import GracefulEvictionTask
from karmada_py.api.meta import find_condition
from karmada_py.api.policy import PropagationPolicy
from karmada_py.engine.detector import build_binding
from karmada_py.engine.failover.descheduling import suspects
from karmada_py.engine.failover.eviction import evicted
from karmada_py.engine.model.indexed_jobs import INDEXED_JOB_DIVIDED
from karmada_py.engine.model.request import Mobility, mobility_of, targets_of
from karmada_py.workloads.interpreter.chain import Interpreter
from karmada_py.workloads.template_reader import read_template
from tests.support.builders import (
    AGGREGATED,
    CORDON,
    DUPLICATED,
    DYNAMIC,
    EVEN,
    cluster,
    job,
    policy,
    preferring,
    spread,
    weighted,
)
from tests.support.scheduling import (
    NOW,
    capped,
    changed,
    edited,
    fleet_of,
    place,
    refusal,
    rescheduled,
    reserved,
    scheduled,
)

COMPLETE = {"conditions": [{"type": "Complete", "status": "True"}]}


def bound(raw, placement, existing=None):
    holder = PropagationPolicy.model_validate(policy("default", placement))
    binding = build_binding(read_template(raw, Interpreter()), holder, existing)
    return binding if existing else with_metadata(binding, creation_timestamp=NOW)


def with_metadata(binding, **changes):
    return binding.replace(metadata=binding.metadata.replace(**changes))


def failed_over(binding, name):
    targets = targets_of(binding)
    task = GracefulEvictionTask(
        from_cluster=name, replicas=targets[name], reason="r", producer="p", clusters_before_failover=tuple(targets)
    )
    return evicted(binding, [task])


def is_warned(binding):
    return find_condition(binding.status.conditions, INDEXED_JOB_DIVIDED) is not None


@pytest.fixture
def fleet():
    return fleet_of(cluster("a", 10, labels={"tier": "cheap"}), cluster("b", 20))


@pytest.fixture
def in_parts(fleet):
    """As a release that divided Indexed Jobs left it, and as the detector then marks it."""
    return bound(job(), EVEN, scheduled(bound(job(mode="NonIndexed"), EVEN), fleet))


@pytest.mark.parametrize(
    ("placement", "expected"),
    [
        (EVEN, {"b": 6}),
        (DYNAMIC, {"b": 6}),
        (AGGREGATED, {"b": 6}),
        (weighted(a=2, b=1), {"a": 6}),
        (DYNAMIC | preferring(tier="cheap"), {"a": 6}),
        (EVEN | spread(cluster=(2, 2)), {"b": 6}),
        (DUPLICATED, {"a": 6, "b": 6}),
    ],
)
def test_it_is_placed_whole_and_then_left_alone(fleet, placement, expected):
    placed = scheduled(bound(job(), placement), fleet)
    assert (targets_of(placed), is_warned(placed)) == (expected, False)
    assert scheduled(placed, fleet) == placed
    assert not fleet.decide(placed).is_new


def test_it_waits_for_one_cluster_with_room_for_all():
    reason, message = refusal(bound(job(), DYNAMIC), fleet_of(cluster("a", 4), cluster("b", 5)))
    assert reason == "Unschedulable"
    assert message.startswith(
        "an Indexed Job runs whole on one cluster, and none that fits has room for 6: the most is 5"
    )


def test_it_scales_where_it_runs(fleet):
    placed = scheduled(bound(job(), DYNAMIC), fleet)
    changed(fleet, cluster("a", 100), cluster("b", 3))
    assert place(bound(job(9), DYNAMIC, placed), fleet) == {"b": 9}
    assert refusal(bound(job(12), DYNAMIC, placed), fleet)[0] == "NeedsAttention"
    paused = scheduled(bound(job(0), DYNAMIC, placed), fleet)
    assert place(bound(job(2), DYNAMIC, paused), fleet) == {"b": 2}


def test_it_fails_over_and_is_rebalanced_whole_and_is_never_descheduled(fleet):
    placed = scheduled(bound(job(), DYNAMIC), fleet)
    changed(fleet, cluster("c", 40), cluster("d", 30))
    assert place(failed_over(placed, "b"), fleet) == {"c": 6}
    assert place(rescheduled(placed), fleet) == {"c": 6}
    assert suspects(edited(placed, status={"aggregatedStatus": [{"clusterName": "b", "health": "Unhealthy"}]})) == []


def test_a_quota_admits_it_whole_and_a_scale_up_that_waits_does_not_split_its_failover():
    assert refusal(bound(job(), EVEN), capped(5))[0] == "QuotaExceeded"
    fleet = capped(7, "abc")
    waiting = reserved(bound(job(9), EVEN, reserved(bound(job(), EVEN), fleet)), fleet)
    assert targets_of(waiting) == {"a": 6}
    assert list(fleet.decide(failed_over(waiting, "a")).clusters.values()) == [6]


def test_a_new_job_asks_for_the_quota_that_a_finished_one_gave_up():
    fleet = capped(7)
    finished = reserved(bound(job(status=COMPLETE), EVEN, reserved(bound(job(), EVEN), fleet)), fleet)
    reserved(with_metadata(bound(job(), EVEN), name="other"), fleet)
    assert refusal(bound(job(uid="2"), EVEN, finished), fleet)[0] == "QuotaExceeded"


def test_whole_copies_become_one_when_the_policy_begins_to_divide(fleet):
    copies = scheduled(bound(job(), DUPLICATED), fleet)
    assert place(bound(job(), EVEN, copies), fleet) == {"b": 6}
    assert refusal(bound(job(), EVEN | {"clusterAffinity": {"clusterNames": ["z"]}}, copies), fleet)


def test_one_that_is_divided_already_stays_so_with_a_warning(fleet, in_parts):
    kept = scheduled(in_parts, fleet)
    assert (targets_of(kept), is_warned(kept)) == ({"a": 3, "b": 3}, True)
    assert place(failed_over(kept, "b"), changed(fleet, cluster("c", 100))) == {"a": 3, "c": 3}


OFFSETS = {"replicaScheduling": {"indexedJobs": "Divided"}}


def test_a_policy_can_opt_in_to_dividing_it(fleet):
    placed = scheduled(bound(job(), OFFSETS), fleet)
    assert (targets_of(placed), is_warned(placed)) == ({"a": 3, "b": 3}, False)
    assert not is_warned(scheduled(bound(job(), EVEN, placed), fleet))


def test_opting_in_is_too_late_for_one_that_runs(fleet, in_parts):
    assert place(bound(job(), OFFSETS, scheduled(bound(job(), EVEN), fleet)), fleet) == {"b": 6}
    assert is_warned(scheduled(bound(job(), OFFSETS, in_parts), fleet))


def test_one_whose_outcome_needs_all_its_indexes_stays_whole(fleet):
    raw = job()
    raw["spec"]["maxFailedIndexes"] = 0
    assert place(bound(raw, OFFSETS), fleet) == {"b": 6}


def test_created_again_it_is_whole(fleet, in_parts):
    again = scheduled(bound(job(uid="2"), EVEN, scheduled(in_parts, fleet)), fleet)
    assert (targets_of(again), is_warned(again)) == ({"b": 6}, False)


@pytest.mark.parametrize(
    "restored",
    [
        lambda binding: edited(binding, status={"lastScheduledTime": None}),
        lambda binding: with_metadata(binding, creation_timestamp=NOW + timedelta(hours=1)),
        lambda binding: with_metadata(binding, owner_references=()),
    ],
)
def test_a_restore_moves_nothing(fleet, in_parts, restored):
    assert place(bound(job(uid="2"), EVEN, restored(in_parts)), fleet) == {"a": 3, "b": 3}


def test_a_new_job_does_not_get_the_place_of_a_finished_one(fleet):
    finished = bound(job(status=COMPLETE), EVEN, scheduled(bound(job(), EVEN), fleet))
    changed(fleet, cluster("b", 20, taints=[CORDON]))
    assert place(finished, fleet) == place(bound(job(uid="2", status=COMPLETE), EVEN, finished), fleet) == {"b": 6}
    again = bound(job(uid="2"), EVEN, finished)
    assert (mobility_of(again), place(again, fleet)) == (Mobility.ANCHORED, {"a": 6})


def test_a_finish_noted_on_karmadas_binding_holds_for_one_uid(fleet):
    ours = scheduled(bound(job(mode="NonIndexed"), weighted(a=1)), fleet)
    karmadas = with_metadata(
        ours, annotations={keys.APPLIED_PLACEMENT: ours.metadata.annotations[keys.APPLIED_PLACEMENT]}
    )
    reported = {"aggregatedStatus": [{"clusterName": "a", "status": COMPLETE}]}
    noted = scheduled(edited(karmadas, status=reported), fleet)
    assert mobility_of(edited(noted, status={"aggregatedStatus": []})) is Mobility.FINISHED
    replaced = scheduled(edited(noted, resource=noted.spec.resource.to_json() | {"uid": "2"}), fleet)
    running = edited(replaced, status={"aggregatedStatus": []})
    assert mobility_of(running) is mobility_of(scheduled(running, fleet)) is Mobility.ANCHORED
