"""Which templates are held whole."""

import asyncio

import pytest

from karmada_py.api.binding import ClusterResourceBinding, ResourceBinding
from karmada_py.api.config import OperatorConfig
from karmada_py.informers.bindings import BindingInformer
from karmada_py.informers.templates import TemplateInformer
from karmada_py.kube.client import Client
from karmada_py.kube.connection import Connection
from karmada_py.manager.context import ControllerContext
from karmada_py.workloads.template import TemplateKey
from tests.support.harness import eventually, ref


@pytest.mark.parametrize("count", [2, 30], ids=["by gets", "by a list"])
async def test_only_an_object_that_is_selected_or_bound_is_held_whole(plane, namespace, count):
    secrets = [
        plane.create(ref("v1", "Secret", f"s{index}", namespace) | {"data": {"key": "dmFsdWU="}})
        for index in range(count + 1)
    ]
    keys, selected = [TemplateKey.of_manifest(each) for each in secrets], set()

    async with Client(await Connection.load(plane.kubeconfig)) as host, asyncio.TaskGroup() as group:
        context = ControllerContext(host, OperatorConfig())
        bindings = BindingInformer(context, *map(context.watch_kind, (ResourceBinding, ClusterResourceBinding)))
        templates = TemplateInformer(context, bindings, keep_manifests=True)
        templates.keep_manifests_of(lambda template: template.key in selected)
        templates.want("test", [("v1", "Secret")])
        caches = group.create_task(context.run())
        await templates.wait_until_settled()

        def whole():
            return [key for key in keys if templates.get(key, "v1").manifest is not None]

        assert whole() == []

        selected.update(keys[1:])
        templates.review_manifests(keys)
        await asyncio.to_thread(eventually, whole, keys[1:])
        assert templates.get(keys[1], "v1").load()["data"] == {"key": "dmFsdWU="}

        selected.clear()
        templates.review_manifests(keys)
        assert whole() == []

        resource = {"apiVersion": "v1", "kind": "Secret", "namespace": namespace, "name": "s0"}
        binding = ref("work.karmada.io/v1alpha2", "ResourceBinding", "s0", namespace) | {"spec": {"resource": resource}}
        plane.create(binding)
        await asyncio.to_thread(eventually, whole, keys[:1])
        plane.delete(binding)
        await asyncio.to_thread(eventually, whole, [])
        caches.cancel()
        await context.on_exit.aclose()
