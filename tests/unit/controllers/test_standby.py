"""A standby builds every controller and runs few. What comes and goes meanwhile must leave nothing behind in them."""

import asyncio
import gc
from unittest.mock import Mock

import pytest

from karmada_py.api.config import OperatorConfig
from karmada_py.app import setup
from karmada_py.app.informers import Informers
from karmada_py.engine.delivery.planning import DesiredWork
from karmada_py.kube.resource import Key
from karmada_py.kube.transport import Limits
from karmada_py.manager.context import ControllerContext
from karmada_py.workloads.template import TemplateKey
from tests.support.builders import DUPLICATED
from tests.support.builders.manifests import workload
from tests.support.builders.quotas import federated
from tests.support.builders.stores import put, remove
from tests.support.builders.works import binding, delivered


def workload_objects(shared, number):
    raw = workload("Deployment", {"name": f"web-{number}", "namespace": "shop"})
    return {
        shared.bindings._namespaced: binding(raw, {"a": 1}, placement=DUPLICATED).to_json(),
        shared.works._informer: delivered(raw, "a", DesiredWork(1)).work.to_json(),
    }


def quota_objects(shared, number):
    return {shared.scheduler_cache.quotas.federated: federated(f"preview-{number}", {"cpu": "1"})}


def in_memory(key_type):
    return sum(type(each) is key_type for each in gc.get_objects())


@pytest.mark.parametrize(("objects_of", "key_type"), [(workload_objects, TemplateKey), (quota_objects, Key)])
async def test_it_keeps_no_key_of_what_has_gone(monkeypatch, objects_of, key_type):
    context = ControllerContext(Mock(limits=Limits()), OperatorConfig(), is_leading=lambda: False)
    shared = Informers(context, setup.NAMES)
    monkeypatch.setattr(setup, "Informers", lambda *_: shared)
    monkeypatch.setattr(setup, "operator_metrics", Mock())
    monkeypatch.setattr("karmada_py.kube.store._MAX_TOMBSTONES", 10)
    controllers = setup.build(["binding", "status", "dependencies", "failover", "quota"], context)
    before = in_memory(key_type)

    for number in range(400):
        objects = objects_of(shared, number)
        for store, each in objects.items():
            put(store, each)
            assert store.get(Key.of(each))
        if key_type is TemplateKey:
            assert shared.works.has_any(TemplateKey("apps", "Deployment", "shop", f"web-{number}"))
        for store, each in objects.items():
            remove(store, each)
        await asyncio.sleep(0)
    loop = asyncio.get_running_loop()
    monkeypatch.setattr(loop, "time", lambda now=loop.time: now() + 60)  # for the keys that were added with a delay
    for _ in range(3):
        await asyncio.sleep(0)

    gc.collect()
    assert controllers
    assert in_memory(key_type) - before < 100
