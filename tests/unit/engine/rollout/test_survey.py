"""What the Works say about a revision."""

from karmada_py.api import keys
from karmada_py.api.preemption import Loss, Preempted
from karmada_py.api.rollout_strategy import RolloutStrategy
from karmada_py.engine.delivery.content import AllowedContent
from karmada_py.engine.delivery.planning import DesiredWork
from karmada_py.engine.delivery.tracked_work import TrackedWork
from karmada_py.engine.model.autoscaling import AUTOSCALED_REPLICAS
from karmada_py.engine.model.binding_state import BindingState
from karmada_py.engine.rollout.survey import Participant, survey
from karmada_py.workloads.interpreter.health import UNOBSERVED
from tests.support.builders.manifests import template, workload
from tests.support.builders.works import DIVIDED, NOW, binding, delivered, destination

APP, STRATEGY = workload(replicas=2), RolloutStrategy(stages=[{"name": "all"}])


def work(cluster, digest, health="Healthy"):
    return delivered(APP, cluster, DesiredWork(1, content=AllowedContent(digest)), health=health)


def surveyed(placed, *works, scheduled="True", is_confirmed=True):
    bound = binding(APP, dict.fromkeys(placed, 1), scheduled)
    participant = Participant(template(APP), bound, "new", {each.cluster: each for each in works}, True, True)
    return survey(STRATEGY, [participant], lambda name: destination(name, name != "down"), lambda _: is_confirmed)


def test_only_health_on_the_newest_content_of_a_ready_cluster_counts():
    works = work("good", "new"), work("old", "old"), work("sick", "new", "Unhealthy"), work("down", "new")
    assert surveyed(["good", "old", "sick", "down", "joining"], *works).problems == {
        "old": "deployment/web: it is on its way",
        "joining": "deployment/web: it is on its way",
        "sick": "deployment/web: it is not healthy",
        "down": "the cluster is not ready",
    }


def test_a_cluster_that_is_being_left_counts_only_if_it_has_the_revision():
    assert surveyed(["c"], work("a", "new"), work("b", "old")).stages[0].clusters == ("a", "c")


def test_a_lost_placement_is_not_an_empty_stage_and_a_stored_report_is_not_a_fresh_one():
    assert surveyed([], work("a", "old"), scheduled="False").doubt == "deployment/web to be placed"
    assert surveyed(["a"], work("a", "new"), is_confirmed=False).doubt == "a fresh report from a"


def test_pods_that_may_be_starting_are_told_from_faults():
    def reporting(cluster, **diagnosis):
        raw = work(cluster, "new", "Unhealthy").work.to_json()
        raw["status"]["manifestStatuses"][0]["status"] = {AUTOSCALED_REPLICAS: 5, keys.DIAGNOSIS: diagnosis}
        return TrackedWork.parse(raw)

    works = [
        reporting("starting", cause="Unhealthy: Readiness probe failed"),
        reporting("unseen", message=UNOBSERVED),
        reporting("crashing", cause="CrashLoopBackOff in container web"),
        reporting("refused", reason="Failed"),
        work("old", "old"),
    ]
    found = surveyed([each.cluster for each in works], *works)
    assert (found.unready, found.faulty) == ({"starting"}, {"crashing", "refused", "old"})
    assert found.replicas["starting"] == 5


def surveyed_victim(placed, losses, placement=DIVIDED):
    bound = binding(APP, placed, "False", placement, replicas=2)
    bound = bound.replace(metadata=bound.metadata.replace(generation=2))  # only a whole placement is observed
    state = BindingState.of(bound)
    state.preempted = Preempted(by=("urgent",), at=NOW, copies=2, clusters=losses)
    participant = Participant(
        template(APP), state.written_to(bound), "new", {n: work(n, "new") for n in placed}, True, True
    )
    strategy = RolloutStrategy(stages=[{"name": "canary", "clusterAffinity": {"clusterNames": ["a", "b"]}}])
    return survey(strategy, [participant], destination, lambda _: True)


def test_a_stage_that_preemption_has_left_without_pods_neither_bakes_nor_is_skipped():
    shrunk = surveyed_victim({"a": 0, "c": 1}, {"a": Loss(had=1, keeps=0)})
    without_copy = surveyed_victim({"c": 2}, {"a": Loss(had=2)}, placement={})
    for found in (shrunk, without_copy):
        assert found.stages[0].clusters == ("a",)
        assert found.problems == {"a": "deployment/web: it was preempted, and waits for room"}
        assert found.suspended == found.evicted == {"a"}


def test_a_victim_whose_replicas_have_returned_does_not_count_as_evicted():
    assert surveyed_victim({"a": 1, "c": 1}, {"a": Loss(had=1, keeps=1)}).evicted == set()


def test_a_stage_in_which_a_victim_still_has_pods_goes_on():
    found = surveyed_victim({"a": 0, "b": 1}, {"a": Loss(had=1, keeps=0)})
    assert (found.problems, found.doubt) == ({}, "")
