"""One event queues what it concerns, however much else the caches hold."""

import asyncio
from unittest.mock import Mock

import pytest

from karmada_py.api.config import OperatorConfig
from karmada_py.api.meta import Condition
from karmada_py.app.informers import Informers
from karmada_py.controllers.binding.queue import BindingQueue
from karmada_py.controllers.failover import descheduler
from karmada_py.controllers.failover.controller import FailoverController
from karmada_py.controllers.interpreter.in_agent import FailureReporter
from karmada_py.controllers.interpreter.status import InterpreterStatusController
from karmada_py.controllers.placement.detector import DetectorReconciler
from karmada_py.controllers.placement.queue import SchedulingQueue
from karmada_py.controllers.quota.controller import QuotaController
from karmada_py.engine.delivery.planning import DesiredWork
from karmada_py.informers.bindings import template_of
from karmada_py.kube.resource import Key
from karmada_py.kube.store import Store
from karmada_py.kube.transport import Limits
from karmada_py.kube.workqueue import WorkQueue
from karmada_py.manager.context import ControllerContext
from karmada_py.workloads.template import TemplateKey
from tests.support.builders import DUPLICATED, DYNAMIC, cluster, manifests
from tests.support.builders.failover import dead, reporting, running, tainted
from tests.support.builders.policies import policy
from tests.support.builders.quotas import federated
from tests.support.builders.stores import put
from tests.support.builders.works import delivered

MANY = [f"n{number}" for number in range(20)]


@pytest.fixture
def context():
    return ControllerContext(Mock(limits=Limits()), OperatorConfig())


@pytest.fixture
def shared(context):
    """Informers that are never started, and are fed by the test."""
    return Informers(context, ())


@pytest.fixture
def queued(monkeypatch):
    """`queued(name)` gives the keys that the work queue of that name was given since the last call."""
    added = []
    monkeypatch.setattr(WorkQueue, "add", lambda self, key, *_, **__: added.append((self.name, key)))
    monkeypatch.setattr(WorkQueue, "add_after", WorkQueue.add)

    def take(name):
        keys = {key for queue, key in added if queue == name}
        added.clear()
        return keys

    return take


def bind(shared, *bindings):
    put(shared.bindings._namespaced, *bindings)


async def test_a_round_of_the_descheduler_reads_no_healthy_binding(context, shared, queued, monkeypatch):
    monkeypatch.setattr(descheduler, "suspects", suspects := Mock(wraps=descheduler.suspects))
    controller = descheduler.DeschedulerController(context, shared.bindings, shared.clusters, Mock(), Mock())
    bind(shared, *(reporting(running({name: 2}, name=name), **{name: "Healthy"}) for name in MANY))
    bind(shared, reporting(running({"a": 2}), a="Unhealthy"))
    suspects.reset_mock()

    controller._look_round()
    assert (queued("descheduler"), suspects.call_count) == ({"a"}, 0)

    bind(shared, reporting(running({"a": 2}), a="Healthy"))
    controller._look_round()
    assert queued("descheduler") == set()


async def test_failover_looks_at_the_bindings_of_other_clusters_only_when_the_pause_changes(context, shared, queued):
    controller = FailoverController(context, shared.bindings, shared.clusters)
    on = {name: running({name: 2}, name=name) for name in "abcd"}
    bind(shared, *on.values())

    def after(*clusters):
        put(shared.clusters, *clusters)
        controller._review_outages()
        return "".join(sorted(key.name[0] for key in queued("failover")))

    assert after(dead("a"), *map(cluster, "bcd")) == "a"
    assert after(tainted("b")) == "b"
    assert after(dead("c")) == "c"
    assert after(dead("d")) == "abcd"


async def test_a_cluster_queues_only_the_unfinished_deliveries_to_it_at_once(shared, queued):
    queue = BindingQueue(shared.bindings, Mock(), Mock(on_cluster=lambda _: []), Mock(), shared.destinations, Mock())
    bind(shared, *(bindings := [running({name: 2}, name=name) for name in MANY]))
    queue.unfinished.update(map(template_of, bindings))
    queued("binding")

    put(shared.clusters, cluster("n3"))
    assert queued("binding") == {template_of(bindings[3])}


@pytest.mark.parametrize(
    ("condition", "is_own_write", "name", "is_queued"),
    [
        ("WorksSynced", False, "binding", True),
        ("WorksSynced", True, "binding", False),
        ("Healthy", False, "binding", False),
        ("Interpreted", False, "interpreter-failures", True),
    ],
)
async def test_a_condition_whose_write_shows_up_late_is_checked_by_its_controller(
    context, shared, queued, condition, is_own_write, name, is_queued
):
    queue = BindingQueue(shared.bindings, Mock(), Mock(), Mock(), Mock(), Mock())
    InterpreterStatusController(context, shared.bindings, shared.templates, Mock())
    bind(shared, before := running({"a": 2}))
    queued(name)
    if is_own_write:
        queue.reporting.add(Key.of(before))

    conditions = (*before.status.conditions, Condition(type=condition, status="False"))
    bind(shared, before.replace(status=before.status.replace(conditions=conditions)))

    assert queued(name) == ({template_of(before)} if is_queued else set())


async def test_an_agent_checks_a_condition_whose_write_shows_up_late(context, shared, queued):
    FailureReporter(context, shared.works, Mock())
    tracked = delivered(manifests.workload("Deployment", {"name": "web", "namespace": "shop"}), "a", DesiredWork(1))
    put(shared.works._informer, work := tracked.work)
    assert not queued("interpreter-failures")

    conditions = (*work.status.conditions, Condition(type="Interpreted", status="False"))
    put(shared.works._informer, work.replace(status=work.status.replace(conditions=conditions)))

    assert queued("interpreter-failures") == {tracked.template}


async def test_a_cluster_queues_only_the_quotas_that_have_an_assignment_for_it(context, shared, queued):
    cache = shared.scheduler_cache
    QuotaController(context, shared.bindings, Mock(), Mock(), shared.destinations, cache)
    put(cache.quotas.federated, *(federated(name, {"cpu": "4"}, **{name: {"cpu": "1"}}) for name in MANY))
    queued("quota")

    put(shared.clusters, cluster("n3"))
    assert queued("quota") == {Key("n3", "cap")}


async def test_a_refresh_of_the_accounts_queues_only_the_quotas_that_changed(context, shared, queued):
    cache = shared.scheduler_cache
    controller = QuotaController(context, shared.bindings, Mock(), Mock(), shared.destinations, cache)
    controller._follow_accounts()
    put(cache.quotas.federated, *(federated(name, {"cpu": "4"}) for name in MANY))
    cache.quotas._refresh_accounts()
    bind(shared, running({"a": 2}, DYNAMIC, namespace="n3"))
    put(cache.quotas.federated, federated("n5", {"cpu": "4"}))
    queued("quota")

    cache.quotas._refresh_accounts()
    assert queued("quota") == {Key("n3", "cap"), Key("n5", "cap")}


async def test_a_report_of_usage_does_not_have_the_quotas_counted_again(shared):
    quotas = shared.scheduler_cache.quotas
    put(quotas.federated, federated("shop", {"cpu": "4"}))
    put(shared.clusters, cluster("a", 8))
    quotas.touch = Mock()

    put(shared.clusters, cluster("a", 8, summary={"allocated": {"cpu": "1"}}))
    assert quotas.touch.call_count == 0
    put(shared.clusters, cluster("a", 9))
    assert quotas.touch.call_count == 1


@pytest.fixture
def detector(context, shared):
    policies = Store(Mock(), lambda raw: raw["policy"])
    policies.edited = lambda _: None
    templates = Mock(selected_by=Mock(return_value=[]), versions=lambda _: [], of_any_version=lambda *_: [])
    caches = shared.bindings, templates, policies, shared.overrides, shared.clusters
    return DetectorReconciler(context, *caches, Mock(is_open=True), ())


def add_policies(detector, *policies):
    put(detector._policies, *(each.to_json() | {"policy": each} for each in policies))


async def test_a_kind_concerns_only_the_policies_that_name_it_or_have_a_wildcard(detector, queued):
    add_policies(detector, *(policy(name) for name in MANY), policy("jobs", {"apiVersion": "batch/v1", "kind": "Job"}))
    add_policies(detector, policy("all", {"apiVersion": "*", "kind": "*"}), policy("deps", propagateDeps=True))
    queued("policy status")
    detector._templates.selected_by.reset_mock()

    for api, names in {("batch/v1", "Job"): {"jobs", "all"}, ("v1", "Secret"): {"deps", "all"}}.items():
        detector.statuses._on_kind(api)
        assert {key.name for key in queued("policy status")} == names
    detector._on_kind(("*", "*"))
    assert detector._templates.selected_by.call_count == 1


@pytest.mark.parametrize(
    ("namespace", "kind", "expected"),
    [("n3", "Certificate", {"n3"}), ("n3", "*", {"n3"}), ("n3", "Widget", set()), ("", "Certificate", set(MANY))],
)
async def test_a_policy_queues_only_the_objects_whose_owners_it_may_select(detector, namespace, kind, expected):
    owner = {"apiVersion": "example.io/v1", "kind": "Certificate", "name": "web", "uid": "1", "controller": True}
    for name in MANY:
        secret = manifests.template(manifests.obj("Secret", {"namespace": name, "ownerReferences": [owner]}))
        detector._on_template(secret.key, None, secret)
    detector._queue.reset_mock()

    add_policies(detector, policy("p", {"apiVersion": "example.io/v1", "kind": kind}, namespace=namespace))
    assert {call.args[0].namespace for call in detector._queue.add.call_args_list} == expected


@pytest.mark.parametrize(
    ("selectors", "expected"),
    [
        ([{"apiVersion": "apps/v1", "kind": "Deployment"}], []),
        ([{"apiVersion": "v1", "kind": "Namespace", "name": "n3"}], ["n3"]),
        ([], MANY),
    ],
)
async def test_a_cluster_override_policy_concerns_only_the_namespaces_that_it_selects(shared, selectors, expected):
    shared.namespace_overrides.on_changed.subscribe((told := []).append)
    put(shared.namespaces, *({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}} for name in MANY))

    put(shared.cluster_overrides, {"metadata": {"name": "p"}, "spec": {"resourceSelectors": selectors}})
    assert told == expected
    applies = shared.namespace_overrides.applicable_to
    assert [each.key.name for each in shared.namespaces.values() if applies(each)] == expected


async def test_one_work_of_a_template_that_is_everywhere_is_found_without_reading_the_others(shared):
    raw, works = manifests.workload("Deployment", {"name": "web", "namespace": "shop"}, replicas=1), shared.works
    put(works._informer, *(delivered(raw, name, DesiredWork(1)).work for name in MANY))
    works.get, key = Mock(wraps=works.get), manifests.template(raw).key

    assert (works.find(key, "n3").cluster, works.find(key, "other"), works.get.call_count) == ("n3", None, 1)


async def test_a_policy_with_many_templates_has_them_queued_in_batches(detector, monkeypatch):
    monkeypatch.setattr("karmada_py.controllers.placement.detector._BATCH", 8)
    keys = [TemplateKey("apps", "Deployment", "shop", name) for name in sorted(MANY)]
    detector._templates.selected_by.return_value = [Mock(key=key) for key in keys]

    add_policies(detector, policy())
    assert detector._queue.add.call_count == 8

    detector.statuses.run = asyncio.Event().wait
    task = asyncio.create_task(detector.run())
    await detector._batches.idle.wait()
    task.cancel()
    assert [call.args[0] for call in detector._queue.add.call_args_list] == keys


async def test_a_change_of_a_cluster_queues_its_own_bindings_first_and_each_binding_once(shared):
    queue = SchedulingQueue(shared.bindings, shared.scheduler_cache.snapshot, None)
    bind(shared, *(running({name: 2}, DUPLICATED, name=name) for name in MANY))
    queue.add_binding, queue._changed_clusters = Mock(), {"n3"}

    queue._recheck_placements()
    assert queue.add_binding.call_count == 1
    queue._recheck_fleet_dependent()
    assert sorted(call.args[0].spec.resource.name for call in queue.add_binding.call_args_list) == sorted(MANY)


async def test_a_follower_drops_one_members_works_without_going_through_the_others(shared):
    class Unlisted(dict):
        __iter__ = None

    raw, works = manifests.workload("Deployment", {"name": "web", "namespace": "shop"}, replicas=1), shared.works
    works._informer._versions = Unlisted()
    put(works._informer, *(delivered(raw, name, DesiredWork(1)).work for name in MANY))

    works._informer._evict("karmada-es-n3")
    assert {each.cluster for each in works.values()} == set(MANY) - {"n3"}
