"""The state machine of a rollout. Each step starts from the stored status, so each is also a restart."""

import random
from collections import Counter
from datetime import timedelta

import pytest

from karmada_py.api.cluster import Cluster
from karmada_py.api.rollout import RolloutSpec, RolloutStatus, StageApproval, Undo
from karmada_py.api.rollout_strategy import RolloutStrategy
from karmada_py.engine.rollout import history
from karmada_py.engine.rollout.progress import advance
from karmada_py.engine.rollout.stages import stage_of, stages_for
from karmada_py.engine.rollout.survey import Survey
from karmada_py.workloads.template import TemplateKey
from tests.support.builders.works import NOW

WEB, API = (TemplateKey("apps", "Deployment", "shop", name) for name in ("web", "api"))
SETTINGS = TemplateKey("", "ConfigMap", "shop", "settings")
CLUSTERS = {
    name: Cluster.model_validate({"metadata": {"name": name, "labels": {"ring": name[0]}}})
    for name in ("a1", "a2", "b1", "b2", "b3", "c1")
}


def ring(name, **fields):
    return {"name": name, "clusterAffinity": {"labelSelector": {"matchLabels": {"ring": name}}}, **fields}


class Fleet:
    """One template on some clusters. A cluster is unhealthy from an update until it is told otherwise."""

    def __init__(self, *stages, clusters=("a1", "b1", "c1"), **strategy):
        self.strategy, self.spec = RolloutStrategy(stages=stages, **strategy), RolloutSpec()
        self.clusters, self.now, self.started = set(clusters), NOW + timedelta(seconds=0.4), NOW - timedelta(hours=1)
        self.status = history.with_templates(history.first_status("web", self.spec, NOW), (), {}, {WEB: "v1"})
        self.healthy_on = dict.fromkeys(CLUSTERS, "v1")

    def edit(self, digest):
        self.status = history.with_revision(self.status, {WEB: digest}, "", self.now)
        return self.step()

    def revision(self, name):
        return self.status.revision_on(name, stage_of(self.strategy, CLUSTERS[name]).name)

    def content(self, name):
        return self.status.templates[0].digest_at(self.revision(name))

    def step(self, seconds=0, **facts):
        self.now += timedelta(seconds=seconds)
        status = history.steered(RolloutStatus.model_validate(self.status.to_json()), self.spec, self.now)
        newest = status.templates[0].digest_at(status.revision)
        problems = {name: "not ready" for name in self.clusters if self.healthy_on[name] != newest}
        facts.setdefault("unready", set(problems))
        survey = Survey(stages_for(self.strategy, map(CLUSTERS.get, self.clusters)), problems, **facts)
        status, self.due = advance(status, self.spec, self.strategy, survey, now=self.now, watching_since=self.started)
        self.status = history.trimmed(status, 3)
        return " ".join(map(self.content, sorted(self.clusters)))

    def heal(self, *names):
        self.healthy_on |= {name: self.content(name) for name in names}
        return self.step()

    def ask(self, **spec):
        self.spec = self.spec.replace(**spec)
        return self.step()

    def complete(self, digest):
        self.edit(digest)
        while self.status.phase != "Complete":
            self.heal(*self.clusters)


def test_a_bake_starts_again_when_the_canary_falters():
    fleet = Fleet(ring("a", bakeSeconds=60))
    assert fleet.edit("v2") == fleet.heal("a1") == fleet.step(59) == "v2 v1 v1"
    fleet.healthy_on["a1"] = None
    assert fleet.step(5) == fleet.heal("a1") == fleet.step(59.9) == "v2 v1 v1"
    assert fleet.step((fleet.due - fleet.now).total_seconds()) == "v2 v2 v2"


@pytest.mark.parametrize(
    ("facts", "after"),
    [
        ({"replicas": Counter(a1=5)}, "v2 v2 v2"),
        ({"unready": set()}, "v2 v2 v2"),
        ({"replicas": Counter(a1=5), "faulty": {"a1"}}, "v2 v1 v1"),
    ],
)
def test_a_bake_goes_on_while_the_canary_scales_but_ends_only_in_health(facts, after):
    fleet = Fleet(ring("a", bakeSeconds=60))
    fleet.edit("v2"), fleet.heal("a1"), fleet.step(50)
    fleet.healthy_on["a1"] = None
    assert fleet.step(5, **facts) == fleet.step(20, **facts) == "v2 v1 v1"
    assert fleet.heal("a1") == after


def test_an_approval_is_for_one_revision_and_does_not_outweigh_a_broken_canary():
    fleet = Fleet(ring("a"), ring("b", approval="Manual"))
    fleet.edit("v2"), fleet.heal("a1")
    assert (fleet.status.phase, fleet.status.stage) == ("AwaitingApproval", "b")
    fleet.healthy_on["a1"] = None
    assert fleet.ask(approvals=(StageApproval(revision=2, stage="b"),)) == "v2 v1 v1"
    assert fleet.edit("v3") == fleet.heal("a1") == "v3 v1 v1"


def test_a_canary_that_scales_keeps_the_request_for_approval_up_and_delays_the_approved_stage():
    fleet = Fleet(ring("a"), ring("b", approval="Manual"))
    fleet.edit("v2"), fleet.heal("a1")
    fleet.healthy_on["a1"] = None
    assert fleet.step(replicas=Counter(a1=5)) == "v2 v1 v1"
    assert (fleet.status.phase, fleet.status.stage) == ("AwaitingApproval", "b")
    fleet.spec = RolloutSpec(approvals=(StageApproval(revision=2, stage="b"),))
    assert fleet.step(replicas=Counter(a1=5)) == "v2 v1 v1"
    assert (fleet.status.phase, fleet.status.stage) == ("Baking", "a")
    assert fleet.heal("a1") == "v2 v2 v1"


def test_a_fix_lands_first_on_the_cluster_that_a_failed_revision_broke():
    fleet = Fleet(ring("b", maxConcurrency=1), clusters=("b2", "b3"))
    assert fleet.edit("bad") == fleet.step(601) == "bad v1"
    assert fleet.status.phase == "Failed"
    fleet.clusters.add("b1")
    assert fleet.edit("v3") == "v1 v3 v1"


def test_a_failed_rollout_stays_until_it_is_resumed():
    fleet = Fleet(ring("a"))
    fleet.edit("v2"), fleet.step(601)
    assert fleet.heal("a1") == "v2 v1 v1"
    assert fleet.ask(retries=1) == "v2 v2 v2"


def test_a_canary_that_keeps_crashing_fails():
    fleet = Fleet(ring("a", bakeSeconds=60), onFailure="Rollback", progressDeadlineSeconds=100)
    fleet.edit("v2")
    for _ in range(3):
        fleet.step(30), fleet.heal("a1")
        fleet.healthy_on["a1"] = None
        fleet.step(30)
    assert fleet.step(30) == "v1 v1 v1"


@pytest.mark.parametrize("excuse", ["restart", "suspension", "pause"])
def test_the_deadline_does_not_count_what_is_not_the_revisions_fault(excuse):
    fleet = Fleet(ring("a"), onFailure="Rollback")
    fleet.edit("v2")
    fleet.started += timedelta(seconds=3600 + 900) * (excuse == "restart")
    fleet.spec = RolloutSpec(paused=excuse == "pause")
    assert fleet.step(900, suspended={"a1"} if excuse == "suspension" else set()) == "v2 v1 v1"


@pytest.mark.parametrize(("evicted", "after"), [(set(), "v2 v2"), ({"a1"}, "v1 v1")])
def test_a_canary_may_leave_but_not_be_driven_off(evicted, after):
    fleet = Fleet(ring("a"))
    fleet.edit("v2"), fleet.step(evicted=evicted)
    fleet.clusters.remove("a1")
    assert fleet.step() == after


def test_a_new_leader_that_has_yet_to_read_the_workload_does_not_take_the_canary_for_lost():
    fleet = Fleet(ring("a"))
    fleet.edit("v2"), fleet.step(evicted={"a1"})
    clusters, fleet.clusters = fleet.clusters, set()
    fleet.step(doubt="web to be read and placed")
    assert fleet.status.phase == "Progressing"
    fleet.clusters = clusters
    assert fleet.step() == "v2 v1 v1"
    fleet.clusters.remove("a1")
    fleet.step()
    assert "evicted from its clusters before it had baked" in fleet.status.message


def test_a_wait_that_has_no_deadline_is_named():
    fleet = Fleet(ring("a"))
    fleet.edit("v2"), fleet.step(suspended={"a1"})
    assert fleet.status.message == "Revision 2 waits for a1 (not ready)"


def test_scaling_to_zero_does_not_complete_a_revision_that_has_started():
    fleet = Fleet(ring("a"), ring("b", approval="Manual"))
    fleet.edit("bad")
    fleet.clusters, before = set(), fleet.clusters
    fleet.step(5)
    fleet.clusters = before
    assert fleet.step(5) == "bad v1 v1"


def test_nothing_passes_while_the_reports_are_in_doubt():
    fleet = Fleet(ring("a", bakeSeconds=5))
    fleet.edit("v2"), fleet.heal("a1")
    assert fleet.step(60, doubt="a fresh report") == "v2 v1 v1"


def test_a_cluster_that_joins_gets_what_its_stage_has_reached():
    fleet = Fleet(ring("a"), ring("b"), clusters=("a1", "b1"))
    fleet.edit("v2"), fleet.heal("a1"), fleet.edit("v3")
    assert [fleet.content(name) for name in ("a2", "b2", "c1")] == ["v3", "v2", "v1"]


def test_an_undo_holds_until_a_change_and_a_revert_needs_no_stages():
    fleet = Fleet(ring("a"))
    fleet.complete("v2"), fleet.complete("v3")
    assert history.previous_revision(fleet.status) == 2
    assert fleet.ask(undo=Undo(revision=3, to_revision=2)) == fleet.step(9999) == "v2 v2 v2"
    assert history.previous_revision(fleet.status) == 1
    fleet.edit("v2")
    assert (fleet.status.phase, fleet.status.stable_revision) == ("Complete", 4)


def test_an_undo_cannot_send_everywhere_what_never_passed_the_stages():
    fleet = Fleet(ring("a"))
    fleet.edit("bad"), fleet.edit("v3")
    assert fleet.ask(undo=Undo(revision=3, to_revision=2)) == "v3 v1 v1"


def test_a_restored_approval_fits_no_new_revision():
    assert history.first_status("web", RolloutSpec(approvals=[{"revision": 2, "stage": "b"}]), NOW).revision == 3


def test_history_is_bounded_but_keeps_what_the_clusters_have():
    fleet = Fleet(ring("a"))
    for number in range(2, 12):
        fleet.edit(f"v{number}")
    assert [each.digest for each in fleet.status.templates[0].versions] == ["v1", "v8", "v9", "v10", "v11"]
    assert [each.number for each in fleet.status.history] == [1, 8, 9, 10, 11]


@pytest.mark.parametrize(
    ("changed", "deciding"), [(WEB, {WEB: True}), (SETTINGS, {SETTINGS: True, WEB: False, API: False})]
)
def test_unchanged_workloads_count_only_when_what_supports_them_changes(changed, deciding):
    status = history.first_status("web", RolloutSpec(), NOW)
    status = history.with_templates(status, (), {}, dict.fromkeys((WEB, API, SETTINGS), "v1"))
    status = history.with_revision(status, {changed: "v2"}, "", NOW)
    assert history.deciding_templates(status, lambda key: key.kind == "Deployment") == deciding


@pytest.mark.parametrize("seed", range(6))
def test_no_stage_is_skipped_or_baked_short_whenever_the_operator_is_killed(seed):
    rng = random.Random(seed)
    stages = [
        ring(name, bakeSeconds=rng.choice([0, 5, 20]), approval=rng.choice(["Automatic", "Manual"]), **limit)
        for name, limit in (("a", {}), ("b", rng.choice([{}, {"maxConcurrency": 1}, {"maxConcurrency": "70%"}])))
    ]
    fleet = Fleet(*stages, progressDeadlineSeconds=90, onFailure=rng.choice(["Pause", "Rollback"]))
    healthy_since, completions = {}, set()
    for number in range(300):
        chance, name = rng.random(), rng.choice(sorted(CLUSTERS))
        if chance < 0.02 or (fleet.status.is_at_rest and chance < 0.3):
            fleet.status = history.with_revision(fleet.status, {WEB: f"edit {number}"}, "", fleet.now)
        elif chance < 0.04:
            fleet.healthy_on[name] = None
        elif chance < 0.1 and name[1] != "1":
            fleet.clusters ^= {name}
        elif chance < 0.2:
            approval = StageApproval(revision=fleet.status.revision, stage=rng.choice("ab"))
            fleet.spec = fleet.spec.replace(approvals=(*fleet.spec.approvals[-3:], approval))
        elif chance < 0.23:
            fleet.spec = fleet.spec.replace(paused=rng.random() < 0.3, retries=fleet.spec.retries + 1)
        elif chance < 0.3:  # it was down for a while
            fleet.started = fleet.now = fleet.now + timedelta(seconds=rng.uniform(0, 15))
        else:
            fleet.healthy_on |= {each: fleet.content(each) for each in sorted(CLUSTERS) if rng.random() < 0.4}
        stored, before = fleet.status, {each: fleet.revision(each) for each in fleet.clusters}
        fleet.step(rng.uniform(0, 3))
        for each in CLUSTERS:
            if each not in fleet.clusters or fleet.healthy_on[each] != fleet.content(each):
                healthy_since.pop(each, None)
            elif healthy_since.get(each, (None,))[0] != fleet.content(each):
                healthy_since[each] = fleet.content(each), fleet.now
        check_step(fleet, stored, before, healthy_since)
        completions.add(fleet.status.stable_revision)
        if rng.random() < 0.1:  # it was killed before the step was stored
            fleet.status = stored
    assert len(completions) > 1


def check_step(fleet, stored, before, healthy_since):
    status = fleet.status
    newest = status.templates[0].digest_at(status.revision)
    stages = stages_for(fleet.strategy, map(CLUSTERS.get, fleet.clusters))
    for index, stage in enumerate(stages):
        admitted = [name for name in stage.clusters if before[name] < fleet.revision(name) == status.revision]
        if not admitted:
            continue
        assert not fleet.spec.paused
        if stage.spec.approval == "Manual" and not any(
            s.name == stage.name and s.state != "Pending" for s in stored.stages
        ):
            assert StageApproval(revision=status.revision, stage=stage.name) in fleet.spec.approvals
        updating = [n for n in stage.clusters if fleet.revision(n) == status.revision and fleet.healthy_on[n] != newest]
        assert len(updating) <= stage.at_once
        assert all(fleet.healthy_on[name] == newest for earlier in stages[:index] for name in earlier.clusters)
        was_running = any(each.name == stage.name and each.state == "Running" for each in stored.stages)
        if index and not was_running:
            earlier = stages[index - 1]
            baked = fleet.now - healthy_since[f"{earlier.name}1"][1]
            assert baked.total_seconds() >= earlier.spec.bake_seconds
