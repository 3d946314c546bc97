"""Workloads with several pod templates, and CronJobs, from their templates to their placements."""

from datetime import timedelta

import pytest

from karmada_py.api.binding import GracefulEvictionTask
from karmada_py.api.meta import find_condition
from karmada_py.api.policy import PropagationPolicy
from karmada_py.engine.detector import build_binding
from karmada_py.engine.failover.eviction import evicted, way_back
from karmada_py.engine.framework.candidates import Candidates
from karmada_py.engine.model.binding_state import BindingState
from karmada_py.engine.model.request import targets_of
from karmada_py.workloads.template_reader import read_template
from tests.support.builders import (
    AGGREGATED,
    DUPLICATED,
    DYNAMIC,
    EVEN,
    cluster,
    in_order,
    only,
    policy,
    spread,
    weighted,
)
from tests.support.builders.components import INTERPRETER, pod, trainer
from tests.support.builders.quotas import elastic
from tests.support.scheduling import (
    NOW,
    changed,
    edited,
    fleet_of,
    governed,
    place,
    refusal,
    rescheduled,
    reserved,
    scheduled,
    workload,
)

APIS = {"example.io/v1": ["Trainer"], "batch/v1": ["CronJob"], "apps/v1": ["Deployment"]}
GPU = "nvidia.com/gpu"
DIVIDED = [EVEN, DYNAMIC, AGGREGATED, weighted(a=9, b=1), EVEN | spread(cluster=(2, 2))]
LATER = NOW + timedelta(hours=1)


def member(name, cpu, used=0, **more):
    raw = cluster(name, cpu, apis=APIS, summary={"allocated": {"cpu": str(used)}})
    raw["status"]["resourceSummary"]["allocatable"] |= more
    return raw


def members(**cpus):
    return fleet_of(*(member(name, cpu) for name, cpu in cpus.items()))


def bound(raw, placement, existing=None):
    holder = PropagationPolicy.model_validate(policy("default", placement))
    return build_binding(read_template(raw, INTERPRETER), holder, existing)


def cron(**requests):
    spec = {"schedule": "0 0 * * *", "jobTemplate": {"spec": {"template": pod(1, **requests)}}}
    return {
        "apiVersion": "batch/v1",
        "kind": "CronJob",
        "metadata": {"name": "b", "namespace": "default"},
        "spec": spec,
    }


def free(fleet):
    return (Candidates(fleet).free("cpu") // 1000).tolist()


def is_held(binding, raw):
    return BindingState.of(binding).template_revision != read_template(raw, INTERPRETER).revision


def from_before(raw, placement, fleet, **counts):
    """The binding that a release which knew no components has left."""
    plain = edited(bound(raw, placement), components=[], replicas=sum(counts.values()))
    return edited(scheduled(plain, fleet), clusters=[{"name": name, "replicas": n} for name, n in counts.items()])


@pytest.mark.parametrize("placement", [*DIVIDED, DUPLICATED])
def test_it_goes_only_where_all_components_fit_and_reserves_them(placement):
    fleet = members(a=10, b=16)
    assert targets_of(reserved(bound(trainer(), placement), fleet)) == {"b": 0}
    assert free(fleet) == [10, 5]

    second = bound(trainer(name="second"), placement)
    assert fleet.decide(second).depends_on_room
    assert refusal(second, fleet) == (
        "Unschedulable",
        "0/2 clusters fit: 2 have too little room;"
        " a has 10 cpu free, and component workers needs 10 (11 for all the components together);"
        " b has 5 cpu free, and component workers needs 10 (11 for all the components together)",
    )


@pytest.mark.parametrize("placement", DIVIDED)
@pytest.mark.parametrize("raw", [trainer(), cron()])
def test_divided_is_one_copy_that_stays(raw, placement):
    fleet = members(a=16, b=16)
    placed = reserved(bound(raw, placement), fleet)
    assert len(targets_of(placed)) == 1
    assert reserved(bound(raw, placement, placed), changed(fleet, member("c", 99))) == placed


def test_a_full_cluster_does_not_send_it_to_one_without_weight():
    assert refusal(bound(trainer(), weighted(a=1)), members(a=4, b=16))[0] == "Unschedulable"


def test_it_overflows_only_for_lack_of_room():
    overflow = [{"affinityName": "cloud", "clusterNames": ["b"]}]
    placement = DYNAMIC | in_order(own={"clusterNames": ["a"], "overflowAffinities": overflow})
    assert place(bound(trainer(), placement), members(a=11, b=99)) == {"a": 0}
    assert place(bound(trainer(), placement), members(a=10, b=99)) == {"b": 0}


def test_a_change_of_size_is_charged_by_the_difference():
    fleet = members(a=16)
    placed = reserved(bound(trainer(5), EVEN), fleet)
    for workers, left in ((7, 1), (2, 11)):
        placed = reserved(bound(trainer(workers), EVEN, placed), fleet)
        assert (free(fleet), is_held(placed, trainer(workers))) == ([left], False)


def test_what_the_summary_counts_is_not_charged_again_after_a_restart():
    placed, fleet = reserved(bound(trainer(5), EVEN), members(a=16)), fleet_of(member("a", 16, used=11))
    reserved(bound(trainer(7), EVEN, placed), fleet, LATER)
    assert free(fleet) == [1]


@pytest.mark.parametrize("placement", [DYNAMIC, DUPLICATED | spread(cluster=(1, 1))])
def test_growth_that_does_not_fit_is_held_where_it_runs(placement):
    fleet, large = members(a=16), trainer(8)
    placed = reserved(bound(trainer(5), placement), fleet)
    held = reserved(bound(large, placement, placed), changed(fleet, member("b", 99)))

    assert (targets_of(held), is_held(held, large), free(fleet)) == ({"a": 0}, True, [5, 99])
    assert "a has 5 cpu free, and component workers needs 6 more" in refusal(held, fleet)[1]
    assert reserved(bound(large, placement, held), fleet) == held
    assert place(rescheduled(held), fleet) == {"b": 0}
    assert not is_held(scheduled(bound(trainer(5), placement, held), fleet), trainer(5))
    assert not is_held(reserved(bound(large, placement, held), changed(fleet, member("a", 17))), large)


def test_quota_counts_what_was_granted_until_the_run_finishes():
    fleet = governed(members(a=99), elastic("q", ["default"], max={"cpu": 12}))
    held = reserved(bound(trainer(6), EVEN, reserved(bound(trainer(5), EVEN), fleet)), fleet)
    assert (refusal(held, fleet)[0], is_held(held, trainer(6))) == ("QuotaExceeded", True)
    assert place(workload(EVEN, 1), fleet) == {"a": 1}
    assert refusal(workload(EVEN, 2), fleet)[0] == "QuotaExceeded"

    done = reserved(bound(trainer(6, phase="Done"), EVEN | only("elsewhere"), held), fleet)
    assert (targets_of(done), free(fleet)) == ({"a": 0}, [99])
    assert place(workload(EVEN, 12), fleet) == {"a": 12}


def test_a_failover_is_not_undone_into_a_second_copy():
    fleet, task = members(a=20, b=16), GracefulEvictionTask(from_cluster="a", reason="r", producer="p")
    leaving = evicted(reserved(bound(trainer(), EVEN), fleet), [task])
    assert way_back(leaving, task).name == "a"
    moved = reserved(leaving, fleet)
    assert (targets_of(moved), way_back(moved, task)) == ({"b": 0}, None)


@pytest.mark.parametrize("raw", [trainer(400), cron(**{GPU: 1})])
def test_earlier_copies_stay_with_a_warning(raw):
    fleet = members(a=4, b=4, c=4, d=4)
    kept = reserved(bound(raw, EVEN, from_before(raw, EVEN, fleet, a=0, b=0, c=0)), fleet, LATER)
    assert (list(targets_of(kept)), is_held(kept, raw)) == (["a", "b", "c"], False)
    assert find_condition(kept.status.conditions, "SeveralCopies")
    fleet.remove_cluster("c")
    assert fleet.decide(kept).clusters.keys() - {"c"} == {"a", "b"}

    one = scheduled(rescheduled(kept), changed(fleet, member("b", 4, **{GPU: "1"})))
    assert len(targets_of(one)) == 1
    assert not find_condition(one.status.conditions, "SeveralCopies")


def test_earlier_parts_do_not_grow_to_the_whole():
    earlier = from_before(trainer(), EVEN, members(a=16, b=16), a=2, b=3)
    assert not bound(trainer(), EVEN, earlier).spec.components


@pytest.mark.parametrize("placement", [EVEN, DUPLICATED])
def test_a_cron_job_goes_where_it_can_run_and_holds_nothing(placement):
    fleet = fleet_of(member("a", 99), member("b", 4, used=4, **{GPU: "1"}))
    governed(fleet, elastic("q", ["default"], max={"cpu": 0}))
    placed = reserved(bound(cron(), placement), fleet)
    assert ("a" in targets_of(placed), free(fleet)) == (True, [99, 0])
    assert place(bound(cron(**{GPU: 1}), placement, placed), fleet) == {"b": 0}
    assert (
        f"b has 1 {GPU} in all, and a pod of its Jobs needs 2" in refusal(bound(cron(**{GPU: 2}), placement), fleet)[1]
    )
