"""When a dependency leaves a member, although a binding or a Work has been lost."""

from dataclasses import replace
from datetime import timedelta
from unittest.mock import AsyncMock, Mock

import pytest

from karmada_py.api.binding import BindingSnapshot, TargetCluster
from karmada_py.api.config import OperatorConfig
from karmada_py.controllers.binding.dependencies import DependenciesController
from karmada_py.engine.delivery.planning import DeliveryInput, DependentWorkload, DesiredWork, plan
from karmada_py.engine.detector import follow
from karmada_py.kube.resource import Key
from tests.support.builders.manifests import KINDS, obj, template, workload
from tests.support.builders.works import NOW, binding, delivered, destination

RAW = obj("ConfigMap", {"name": "web", "namespace": "shop"})
CONFIG_MAP = template(RAW)
LEFT = delivered(RAW, "a", DesiredWork(is_dependency_only=True))
RESTORED = replace(
    LEFT, work=LEFT.work.replace(metadata=LEFT.work.metadata.replace(creation_timestamp=NOW + timedelta(days=1)))
)


async def written(tracked, linger=0, is_busy=False):
    """The bindings that the controller writes once it has seen the Work."""
    config = OperatorConfig.model_validate({"delivery": {"dependencyLingerSeconds": linger}})
    bindings = Mock(of_template=lambda _: [], get=lambda _: None, write=AsyncMock())
    templates = Mock(get=lambda _, version: CONFIG_MAP if version == "v1" else None, watch_of=lambda _: None)
    templates.exclusions.reason.return_value = ""
    works = Mock(needing=lambda _: [], is_needed=lambda _: False, of_template=lambda _: {"a": tracked})
    controller = DependenciesController(Mock(config=config, busy=lambda: is_busy), bindings, templates, works)
    controller._queue = queue = Mock()
    works.subscribe.call_args.args[0](Key.of(tracked.work), None, tracked)
    for call in queue.add.call_args_list:
        await controller._reconcile(*call.args)
    return [call.args[1] for call in bindings.write.await_args_list]


def test_it_is_still_only_a_dependency_while_it_waits_for_a_workload_beside_it():
    own, rule = follow(CONFIG_MAP, None), KINDS.rule_of(CONFIG_MAP)
    given = DeliveryInput(CONFIG_MAP, rule, own, {"a": LEFT}, {}, frozenset(), destination, NOW)
    waiting = plan(replace(given, user_on=lambda _: DependentWorkload(CONFIG_MAP.key, is_leaving=True)))

    kept = delivered(RAW, "a", waiting.desired["a"])
    assert list(plan(replace(given, works={"a": kept})).removals) == ["a"]


async def test_its_binding_is_made_again_and_retires_the_work():
    [made] = await written(LEFT)
    given = DeliveryInput(CONFIG_MAP, KINDS.rule_of(CONFIG_MAP), made, {"a": LEFT}, {}, frozenset(), destination, NOW)
    assert list(plan(given).removals) == ["a"]


@pytest.mark.parametrize(
    ("tracked", "options"),
    [(RESTORED, {}), (LEFT, {"linger": 60}), (LEFT, {"is_busy": True}), (delivered(RAW, "a", DesiredWork()), {})],
    ids=["restored", "lingering", "behind a backlog", "placed by a policy that is gone"],
)
async def test_it_stays_while_there_is_doubt(tracked, options):
    assert await written(tracked, **options) == []


@pytest.mark.parametrize(
    ("placed_on", "health", "stays"),
    [("a", None, True), ("a", "Unknown", True), ("a", "Healthy", False), ("b", None, False)],
)
async def test_it_stays_beside_a_workload_whose_old_pods_have_yet_to_be_replaced(placed_on, health, stays):
    user, own = (
        binding(workload("Deployment", {"name": "web", "namespace": "shop"}), {placed_on: 1}),
        follow(CONFIG_MAP, None),
    )
    user = user.replace(spec=user.spec.replace(propagate_deps=True))
    use = BindingSnapshot(namespace="shop", name=user.metadata.name, clusters=(TargetCluster(name="a"),))
    own = own.replace(spec=own.spec.replace(required_by=(use,)))
    config = OperatorConfig.model_validate({"delivery": {"dependencyLingerSeconds": 0}})
    bindings = Mock(of_template=lambda _: [own], get=lambda _: user, write=AsyncMock())
    templates = Mock(get=lambda *_: CONFIG_MAP)
    templates.exclusions.reason.return_value = ""
    works = Mock(needing=lambda _: [], find=lambda *_: health and Mock(health=health))
    controller = DependenciesController(Mock(config=config, busy=lambda: False), bindings, templates, works)

    await controller._reconcile(CONFIG_MAP.key)

    assert bindings.write.await_args.args[1].spec.required_by == ((use,) if stays else ())

    if not stays:  # the event of that write brings one more look, after which nothing is remembered
        old, own = own, bindings.write.await_args.args[1]
        own = own.replace(metadata=own.metadata.replace(generation=2))
        works.is_needed, works.of_template, controller._queue = lambda _: False, lambda _: {}, Mock()
        controller._on_binding(Key.of(own), old, own)
        await controller._reconcile(*controller._queue.add.call_args.args)
        assert controller._unused_since == {}


def test_it_is_looked_at_again_once_its_workload_has_a_binding_again_to_inherit_from():
    user = binding(workload("Deployment", {"name": "web", "namespace": "shop"}), {"a": 1})
    bindings = Mock(of_template=lambda _: [])
    copy = Mock(dependencies={CONFIG_MAP.key})
    works = Mock(is_needed=lambda _: False, of_template=lambda key: {"a": copy} if key.kind == "Deployment" else {})
    copy.state.is_dependency_only = False
    controller = DependenciesController(Mock(), bindings, Mock(), works)
    controller._queue = queue = Mock()
    on_binding = bindings.subscribe.call_args.args[0]

    on_binding(Key.of(user), user, user)
    queue.add.assert_not_called()
    on_binding(Key.of(user), None, user)
    queue.add.assert_called_once_with(CONFIG_MAP.key)
