"""The soak's invariants notice what they are for, and nothing else."""

from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from tests.support.chaos.soak import results, safety
from tests.support.chaos.soak.applications import CONFIG_MAPS, REPLICA_SETS, Application, Expected
from tests.support.chaos.soak.recorder import HOST, Key, Page, Seen
from tests.support.chaos.workloads import APPLICATIONS, BINDINGS, TEMPLATES, Strategy

OLD = Application("web", Strategy.EVEN, ("a", "b"), 2, stages=("a",))
NEW = replace(OLD, release=2)


def deployment(app, replicas=1, available=None, at=0):
    raw = replace(app, replicas=replicas).template()
    raw["metadata"] |= {"generation": 1, "uid": "1", "labels": {"app": "web"}}
    progressing = {"type": "Progressing", "lastUpdateTime": datetime.fromtimestamp(at, UTC).isoformat()}
    counts = {"replicas": replicas, "updatedReplicas": replicas}
    counts["availableReplicas"] = replicas if available is None else available
    return raw | {"status": {"observedGeneration": 1, **counts, "conditions": [progressing]}}


def binding(template_version=1):
    clusters = [{"name": name, "replicas": 1} for name in "ab"]
    spec = {"clusters": clusters, "resource": {"resourceVersion": str(template_version)}}
    healthy = {"type": "Healthy", "status": "True", "observedGeneration": 1}
    return {"metadata": {"generation": 1}, "spec": spec, "status": {"conditions": [healthy]}}


def page(bindings=(), **servers):
    """Each server starts with the old release."""
    states = {Key(HOST, BINDINGS, APPLICATIONS, "web-deployment"): [Seen(1, binding()), *bindings]}
    for server in (HOST, "a", "b"):
        states[Key(server, TEMPLATES, APPLICATIONS, "web")] = [Seen(1, deployment(OLD)), *servers.get(server, ())]
    return Page(states)


@pytest.mark.parametrize(("b_is_at", "false"), [(4, 2), (5, 0)])
def test_a_success_is_false_if_a_member_got_there_only_afterwards(b_is_at, false):
    cuts = [{"a": 9, "b": b_is_at}]
    recorded = page(
        [Seen(4, binding(template_version=3), cuts=cuts)],
        host=[Seen(3, deployment(NEW, 2), cuts=cuts)],
        a=[Seen(2, deployment(NEW))],
        b=[Seen(2, deployment(NEW, available=0)), Seen(5, deployment(NEW))],
    )
    assert len(list(safety.false_successes(recorded, APPLICATIONS, "web"))) == false


@pytest.mark.parametrize(
    ("had", "ready", "counts", "false"),
    [(2, 2, (2, 1), 0), (2, 0, (2, 1), 0), (1, 1, (2, 1), 1), (2, 2, (2, 2), 1), (2, 2, (1, 1), 1)],
)
def test_a_share_may_be_short_only_by_what_its_autoscaler_is_reported_to_have_taken(had, ready, counts, false):
    def reporting(count):
        raw = binding(template_version=3)
        raw["spec"]["clusters"][0]["replicas"] = 2
        raw["status"]["aggregatedStatus"] = [{"clusterName": "a", "status": {"autoscaledReplicas": count}}]
        return raw

    recorded = page(
        [Seen(4, reporting(counts[0])), Seen(5, reporting(counts[1]), cuts=[{"a": 9, "b": 9}])],
        host=[Seen(3, deployment(NEW, 3))],
        a=[Seen(2, deployment(OLD, had, ready)), Seen(3, deployment(NEW))],
        b=[Seen(2, deployment(NEW))],
    )
    assert len(list(safety.false_successes(recorded, APPLICATIONS, "web", is_autoscaled=True))) == false


@pytest.mark.parametrize(
    ("a_is_at", "time", "said"),
    [
        (4, 110, ["app:2 reached b before it had rolled out on a"]),
        (5, 101, ["app:2 reached b after it had baked on a for only 1.0 s"]),
        (5, 102, []),
    ],
)
def test_a_stage_must_have_rolled_out_and_baked(a_is_at, time, said):
    recorded = page(
        a=[Seen(2, deployment(NEW, available=0), cuts=[{"a": 2, "b": 1}]), Seen(5, deployment(NEW, at=100))],
        b=[Seen(2, deployment(NEW, available=0), time, [{"a": a_is_at, "b": 2}])],
    )
    assert list(safety.skipped_stages(recorded, NEW, Expected(2))) == said


@pytest.mark.parametrize(("deleted_at", "said"), [(4, ["a lost the ConfigMap web-1 while it ran app:1"]), (6, [])])
def test_a_config_map_must_outlast_the_pods_that_use_it(deleted_at, said):
    recorded = page()
    recorded[Key("a", REPLICA_SETS, APPLICATIONS, "web-x")] = [Seen(1, deployment(OLD)), Seen(5, deployment(OLD, 0))]
    recorded[Key("a", CONFIG_MAPS, APPLICATIONS, "web-1")] = [Seen(1, OLD.config_map()), Seen(deleted_at, None)]
    assert list(safety.lost_needs(recorded, NEW)) == said


@pytest.mark.parametrize(("b_is_at", "lost"), [((3, 4), 1), ((4, 5), 0)])
def test_a_copy_may_go_only_once_its_replacement_is_available(b_is_at, lost):
    recorded = page(
        a=[Seen(2, None, cuts=[{"a": 2, "b": version} for version in b_is_at])],
        b=[Seen(2, deployment(OLD, 2, available=1)), Seen(5, deployment(OLD, 2))],
    )
    assert len(list(safety.lost_replicas(recorded, OLD, Expected(2)))) == lost


def test_only_an_untouched_application_must_be_left_alone():
    recorded = page(a=[Seen(2, deployment(OLD, 2))], b=[Seen(2, deployment(OLD, available=0))])
    assert list(safety.needless_changes(recorded, OLD, Expected(2))) == ["its copy on a was changed without need"]
    assert list(safety.needless_changes(recorded, OLD, Expected(2, is_disturbed=True))) == []


def test_growth_after_the_warm_up_is_a_leak():
    usage = {"leader": {"MiB": [50] * 3 + [90] * 9, "open files": list(range(40, 64, 2))}}
    assert results.Result("abc", 1, usage=usage).leaks() == ["the leader grew from 48 to 60 open files"]


def test_runs_add_up(tmp_path):
    path = tmp_path / "results.jsonl"
    results.Result("abc", 1, Counter(rollout=2, upgrade=1), 60).append_to(path)
    results.Result("abc", 2, Counter(rollout=3), 120, ["batch 2: lost"]).append_to(path)
    assert list(results.summary(results.read(path)))[-3:] == [
        "     5 rollout",
        "     1 upgrade",
        "     6 faults in 3 minutes; violations: 1",
    ]
