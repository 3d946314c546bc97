"""Plans and Works for situations that are slow or awkward to bring about on real clusters."""

from dataclasses import replace
from datetime import timedelta

import pytest

from karmada_py.api import keys
from karmada_py.api.preemption import Loss, Preempted
from karmada_py.engine.delivery.planning import DeliveryInput, DesiredWork, Removal, plan
from karmada_py.engine.delivery.work_state import Retirement
from karmada_py.engine.model.binding_state import BindingState
from tests.support.builders import DUPLICATED
from tests.support.builders.manifests import KINDS, obj, template, workload
from tests.support.builders.works import NOW, binding, delivered, destination

WEB = workload(replicas=4)


def planned(raw, bound, shares, *destinations, **more):
    works = {cluster: delivered(raw, cluster, share) for cluster, share in shares.items()}
    fleet = {each.cluster.metadata.name: each for each in (*map(destination, "abc"), *destinations)}
    return plan(
        DeliveryInput(template(raw), KINDS.rule_for(raw), bound, works, {}, frozenset(), fleet.get, NOW, **more)
    )


def test_a_replacement_on_a_dead_member_does_not_count():
    shares = {"a": DesiredWork(4), "b": DesiredWork(4, grown_from=0)}

    assert planned(WEB, binding(WEB, {"b": 4}), shares).removals.keys() == {"a"}
    assert planned(WEB, binding(WEB, {"b": 4}), shares, destination("b", ready=False)).removals == {}


def test_a_new_share_is_marked_although_the_template_has_shrunk_since_its_placement():
    def grown_from(raw, bound):
        return planned(raw, bound, {"a": DesiredWork(4)}).desired["b"].grown_from

    assert grown_from(workload(replicas=2), binding(WEB, {"a": 2, "b": 2})) == 0
    assert grown_from(WEB, binding(WEB, {"a": 4, "b": 4}, placement=DUPLICATED)) is None


def test_a_refused_workload_is_cleared_only_if_its_profile_says_so_and_it_was_not_evicted():
    refused, shares = binding(WEB, {}, "False"), {"a": DesiredWork(4)}
    task = {"fromCluster": "a", "reason": "TaintUntolerated", "producer": "TaintManager"}
    evicted = binding(WEB, {}, "False", gracefulEvictionTasks=[task])

    assert planned(WEB, refused, shares).removals == {}
    assert planned(WEB, refused, shares, clears_when_refused=True).removals.keys() == {"a"}
    assert planned(WEB, evicted, shares, clears_when_refused=True).removals == {}


def preempted(bound, keeps):
    state = BindingState.of(bound)
    state.preempted = Preempted(by=("Job default/urgent",), at=NOW, clusters={"a": Loss(keeps=keeps)})
    return state.written_to(bound)


def test_what_a_preemptor_takes_does_not_wait_for_a_replacement():
    running = {"a": DesiredWork(4)}

    assert planned(WEB, binding(WEB, {"a": 1, "b": 3}), running).move.counts == {"a": 4, "b": 3}
    assert planned(WEB, preempted(binding(WEB, {"a": 1, "b": 3}), 1), running).move.counts == {"a": 1, "b": 3}
    assert planned(WEB, preempted(binding(WEB, {"a": 1}, "False"), 1), running).move.counts == {"a": 1}
    assert planned(WEB, preempted(binding(WEB, {}, "False"), None), running).removals.keys() == {"a"}


def test_what_a_victim_has_kept_still_moves_safely():
    moving = preempted(binding(WEB, {"b": 4}), 1)

    assert planned(WEB, moving, {"a": DesiredWork(1)}).move.counts == {"a": 1, "b": 4}


def test_a_leaving_cluster_keeps_its_copy_until_the_scheduler_has_had_its_chance():
    def removals(since):
        leaving = destination("a", deletionTimestamp=since)
        return planned(WEB, binding(WEB, {"a": 4}), {"a": DesiredWork(4)}, leaving).removals

    assert removals(NOW + timedelta(seconds=1)) == {}
    assert removals(NOW) == {"a": Removal(Retirement.UNJOINED, preserves=False)}


@pytest.mark.parametrize(
    ("kind", "annotations", "is_evacuating", "preserves"),
    [
        ("ConfigMap", {}, False, True),
        ("ConfigMap", {keys.DELETE_ON_MOVE: "true"}, False, True),
        ("ConfigMap", {keys.PRESERVE_ON_MOVE: "false"}, False, False),
        ("ConfigMap", {}, True, False),
        ("PersistentVolumeClaim", {keys.PRESERVE_ON_MOVE: "false"}, True, True),
    ],
)
def test_what_a_move_deletes_in_spite_of_preserve_resources_on_deletion(kind, annotations, is_evacuating, preserves):
    raw = obj(kind)
    raw["metadata"]["annotations"] = annotations
    bound, shares = binding(raw, {"b": 0}, preserveResourcesOnDeletion=True), dict.fromkeys("ab", DesiredWork())
    staying, leaving = (
        replace(destination("a", **meta), is_evacuating=is_evacuating) for meta in ({}, {"deletionTimestamp": NOW})
    )

    assert planned(raw, bound, shares, staying).removals == {"a": Removal(Retirement.MOVED, preserves)}
    assert planned(raw, bound, shares, leaving).removals == {"a": Removal(Retirement.UNJOINED, preserves=True)}


def test_a_binding_that_only_follows_others_takes_no_placed_copy_away():
    config = obj("ConfigMap")
    follower = binding(config, {}, placement=None)

    assert planned(
        config, follower, {"a": DesiredWork(), "b": DesiredWork(is_dependency_only=True)}
    ).removals.keys() == {"b"}


def test_a_jobs_completions_go_to_a_new_cluster_or_stay_where_they_are():
    job = workload("Job", parallelism=2, completions=10)
    shares = {"a": DesiredWork(1, completions=5), "b": DesiredWork(1, completions=5)}

    assert planned(job, binding(job, {"a": 1, "c": 1}), shares).desired["c"].completions == 5
    stuck = planned(job, binding(job, {"a": 2}), shares | {"a": DesiredWork(2, completions=5)})
    assert (stuck.lacks_completions, stuck.move.held) == (True, ("b",))


def test_the_parts_of_an_indexed_job_keep_their_ranges_and_a_new_one_takes_over_a_lost_one():
    job = workload("Job", parallelism=3, completions=9, completionMode="Indexed")

    def desired(clusters, shares):
        bound = binding(job, clusters)
        bound = bound.replace(metadata=bound.metadata.replace(annotations={keys.DIVIDES_INDEXES: "true"}))
        return planned(job, bound, shares).desired

    first = desired({"a": 1, "b": 2}, {})
    assert [(each.index_offset, each.completions) for each in first.values()] == [(0, 3), (3, 6)]
    moved = desired({"b": 1, "c": 2}, first)
    assert [(each.index_offset, each.completions) for each in moved.values()] == [(0, 3), (3, 6), (0, 3)]
    [container] = delivered(job, "b", first["b"]).manifest["spec"]["template"]["spec"]["containers"]
    assert container["env"] == [{"name": "JOB_COMPLETION_INDEX_OFFSET", "value": "3"}]


def test_an_indexed_job_whose_parts_left_indexes_out_has_not_succeeded():
    def outcome(completions):
        job = template(workload("Job", completions=completions, completionMode="Indexed"))
        part = workload("Job", completions=3) | {"status": {"conditions": [{"type": "Complete", "status": "True"}]}}
        part["metadata"]["annotations"] = {keys.INDEX_OFFSET: "0"}
        done = KINDS.reflect_status(part)
        return KINDS.aggregate_status(job, {"a": done, "b": done})["conditions"][-1]["reason"]

    assert (outcome(6), outcome(8)) == ("Completed", "IndexesNotRun")


def test_a_whole_copy_from_before_its_kind_had_replicas_is_not_scaled_to_zero():
    rollout = WEB | {"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout"}
    bound = binding(rollout, {"a": 0})
    earlier = bound.replace(
        metadata=bound.metadata.replace(annotations={keys.TEMPLATE_REVISION: template(rollout).revision}),
        spec=bound.spec.replace(replicas=0, replica_requirements=None),
    )

    desired = planned(rollout, earlier, {"a": DesiredWork()}).desired["a"]
    assert delivered(rollout, "a", desired).manifest["spec"]["replicas"] == 4


def test_a_held_copy_does_not_follow_the_template():
    old = delivered(WEB, "a", DesiredWork(4))
    changed = workload(replicas=4, minReadySeconds=9)

    assert delivered(changed, "a", DesiredWork(4, is_frozen=True), old).manifest == old.manifest
    assert delivered(changed, "a", DesiredWork(4), old).manifest["spec"]["minReadySeconds"] == 9


def test_a_dependency_is_needed_until_the_rollout_that_drops_it_is_over():
    def step(config, old, health):
        raw = workload(replicas=1, pod={"volumes": [{"name": "config", "configMap": {"name": config}}]})
        return delivered(raw, "a", DesiredWork(1), old, health, propagateDeps=True)

    rolling = step("two", step("one", None, "Healthy"), "Unhealthy")
    rolled = step("two", rolling, "Healthy")

    assert (
        rolling.annotations[keys.DEPENDENCIES] == rolled.annotations[keys.DEPENDENCIES] == "ConfigMap/one,ConfigMap/two"
    )
    assert step("two", rolled, "Healthy").annotations[keys.DEPENDENCIES] == "ConfigMap/two"
