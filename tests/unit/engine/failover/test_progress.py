"""When an eviction's task ends."""

import pytest

from karmada_py.api import keys
from karmada_py.engine.failover.progress import Progress
from karmada_py.engine.model.request import targets_of
from tests.support.builders import DUPLICATED, cluster
from tests.support.builders.failover import (
    GRACE,
    ON_DEATH,
    at,
    dead,
    look,
    on_sickness,
    outages,
    reporting,
    running,
    stepped,
    tainted,
    tasks,
    told,
)
from tests.support.scheduling import edited, fleet_of

A_IS_DEAD = outages(dead("a"), "b")
ALL_WELL = outages("a", "b")
EVICTED = stepped(running({"a": 2, "b": 3}, failover=ON_DEATH), A_IS_DEAD)
MOVED = told(EVICTED, b=5)
STRANDED = told(EVICTED, "False")
SICK = stepped(reporting(running({"a": 2}, failover=on_sickness(0)), a="Unhealthy"), ALL_WELL)


def with_task(binding, **changes):
    return edited(binding, gracefulEvictionTasks=[binding.spec.graceful_eviction_tasks[0].to_json() | changes])


def test_a_task_ends_when_the_replacement_is_healthy_with_all_its_replicas():
    assert tasks(stepped(reporting(MOVED, b="Unhealthy"), A_IS_DEAD)) == ["a"]
    assert tasks(stepped(reporting(MOVED, {"replicas": 3}, b="Healthy"), A_IS_DEAD)) == ["a"]
    assert tasks(stepped(reporting(MOVED, {"replicas": 5}, a="Unknown", b="Healthy"), A_IS_DEAD)) == []


def test_a_task_waits_for_the_scheduler_to_see_it():
    unseen = EVICTED.replace(metadata=EVICTED.metadata.replace(generation=2))
    assert tasks(stepped(reporting(unseen, b="Healthy"), A_IS_DEAD)) == ["a"]


@pytest.mark.parametrize(("binding", "progress"), [(MOVED, Progress.MOVING), (STRANDED, Progress.STRANDED)])
def test_a_grace_period_that_runs_out_only_warns(binding, progress):
    before, after = (look(binding, A_IS_DEAD, seconds) for seconds in (GRACE - 1, GRACE))
    assert (before.overdue, before.next_look) == ([], at(GRACE))
    assert (after.binding, [each for _, each in after.overdue]) == (binding, [progress])


def test_with_nowhere_to_go_the_replicas_return_when_their_member_does():
    back = stepped(STRANDED, ALL_WELL)
    assert (targets_of(back), tasks(back)) == ({"a": 2, "b": 3}, [])


def test_a_move_that_is_under_way_goes_on_when_the_member_returns():
    assert stepped(MOVED, ALL_WELL) == MOVED


def test_nothing_returns_to_a_cluster_that_was_deleted():
    assert stepped(STRANDED, outages("b")) == STRANDED


def test_only_the_missing_replicas_return():
    assert targets_of(stepped(edited(STRANDED, replicas=4), ALL_WELL)) == {"a": 1, "b": 3}
    assert targets_of(stepped(edited(STRANDED, replicas=3), ALL_WELL)) == {"b": 3}


def test_a_duplicated_workload_returns_whole():
    stranded = told(stepped(running({"a": 2}, DUPLICATED, failover=ON_DEATH), A_IS_DEAD), "False")
    assert targets_of(stepped(stranded, ALL_WELL)) == {"a": 2}


@pytest.mark.parametrize("tolerating", [[], [{"key": "drain", "operator": "Exists", "tolerationSeconds": 5}]])
def test_a_task_ends_although_the_taint_stays_and_the_workload_returns_only_when_that_goes(tolerating):
    drained, fleet = outages(tainted("a"), "b"), fleet_of(tainted("a"), cluster("b"))
    both = running({"a": 2, "b": 2}, DUPLICATED, replicas=2, tolerating=tolerating)
    moved = reporting(told(stepped(both, drained, 5), b=2), b="Healthy")

    done = stepped(moved, drained, 6)

    assert (tasks(done), fleet.decide(done).clusters) == ([], {"b": 2})
    assert done.metadata.annotations.get(keys.EVICTED_FROM) == ("a" if tolerating else None)
    assert stepped(done, drained, 2 * GRACE) == done
    assert fleet_of(cluster("a"), cluster("b")).decide(stepped(done, ALL_WELL)).clusters == {"a": 2, "b": 2}
    for_good = {**DUPLICATED, "clusterTolerations": [{"key": "drain", "operator": "Exists"}]}
    assert fleet.decide(stepped(edited(done, placement=for_good), drained, 7)).clusters == {"a": 2, "b": 2}


def test_suppress_deletion_keeps_or_ends_a_task_whatever_else_holds():
    kept = reporting(with_task(MOVED, suppressDeletion=True), b="Healthy")
    assert stepped(kept, ALL_WELL, 2 * GRACE) == kept
    assert tasks(stepped(told(kept, "False"), ALL_WELL)) == ["a"]
    assert tasks(stepped(with_task(MOVED, suppressDeletion=False), A_IS_DEAD)) == []


def test_a_cluster_is_not_free_again_until_its_sick_copy_is_gone():
    moved = told(SICK, b=2)
    assert tasks(stepped(reporting(moved, a="Unhealthy", b="Healthy"), ALL_WELL)) == ["a"]
    assert tasks(stepped(reporting(moved, b="Healthy"), ALL_WELL)) == []


def test_a_sick_copy_with_nowhere_to_go_is_taken_back_when_it_recovers_or_time_is_up():
    stranded = told(SICK, "False")
    assert stepped(stranded, ALL_WELL) == stranded
    assert targets_of(stepped(reporting(stranded, a="Healthy"), ALL_WELL)) == {"a": 2}
    assert targets_of(look(stranded, ALL_WELL, GRACE).binding) == {"a": 2}


def test_a_sick_copy_with_nowhere_to_go_is_taken_back_when_its_template_changes():
    stranded = reporting(told(SICK, "False"), {"resourceTemplateRevision": "bad"}, a="Unhealthy")
    assert targets_of(stepped(edited(stranded, {keys.TEMPLATE_REVISION: "bad"}), ALL_WELL)) == {}
    assert targets_of(stepped(edited(stranded, {keys.TEMPLATE_REVISION: "mended"}), ALL_WELL)) == {"a": 2}


def test_a_purged_copy_with_nowhere_to_go_is_started_again_unless_that_would_lose_its_state():
    purged = reporting(told(SICK, "False"))
    assert targets_of(stepped(purged, ALL_WELL)) == {"a": 2}
    assert targets_of(stepped(with_task(purged, preservedLabelState={"from": "c-42"}), ALL_WELL)) == {}


def test_a_task_from_someone_else_gets_a_start_time_and_is_never_called_off():
    (task,) = stepped(
        with_task(STRANDED, reason="Maintenance", creationTimestamp=None), ALL_WELL, 7
    ).spec.graceful_eviction_tasks
    assert task.creation_timestamp == at(7)
