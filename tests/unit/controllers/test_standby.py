"""A standby builds every controller and runs few. What comes and goes meanwhile must leave nothing behind in them."""

import asyncio
import gc
from itertools import count
from unittest.mock import Mock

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
from tests.support.builders.works import binding, delivered

VERSIONS = count(1)


def keys_in_memory():
    return sum(type(each) is TemplateKey for each in gc.get_objects())


async def test_it_keeps_no_key_of_the_workloads_that_have_gone(monkeypatch):
    context = ControllerContext(Mock(limits=Limits()), OperatorConfig(), is_leading=lambda: False)
    shared = Informers(context, setup.NAMES)
    monkeypatch.setattr(setup, "Informers", lambda *_: shared)
    monkeypatch.setattr(setup, "operator_metrics", Mock())
    controllers = setup.build(["binding", "status", "dependencies", "failover"], context)
    before = keys_in_memory()

    for number in range(400):
        raw = workload("Deployment", {"name": f"web-{number}", "namespace": "shop"})
        objects = {
            shared.bindings._namespaced: binding(raw, {"a": 1}, placement=DUPLICATED).to_json(),
            shared.works._informer: delivered(raw, "a", DesiredWork(1)).work.to_json(),
        }
        for store, each in objects.items():
            store.put(each | {"metadata": each["metadata"] | {"resourceVersion": str(next(VERSIONS))}})
        assert shared.works.has_any(TemplateKey.of_manifest(raw))
        for store, each in objects.items():
            store.remove(Key.of(each), next(VERSIONS))
        await asyncio.sleep(0)
    loop = asyncio.get_running_loop()
    monkeypatch.setattr(loop, "time", lambda now=loop.time: now() + 60)  # for the keys that were added with a delay
    for _ in range(3):
        await asyncio.sleep(0)

    gc.collect()
    assert controllers
    assert keys_in_memory() - before < 100
