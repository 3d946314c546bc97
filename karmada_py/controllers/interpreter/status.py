"""The part of the `status` controller that says which scripts fail, on their customization and on the bindings."""

import asyncio
from contextlib import suppress

from karmada_py.api.binding import Binding
from karmada_py.api.customization import ResourceInterpreterCustomization
from karmada_py.api.membership import execution_namespace
from karmada_py.api.meta import Condition, find_condition, set_condition
from karmada_py.informers.bindings import BindingInformer, template_of
from karmada_py.informers.templates import TemplateInformer
from karmada_py.informers.works import WorkInformer
from karmada_py.kube.errors import NotFound
from karmada_py.kube.events import Subject
from karmada_py.kube.resource import Key
from karmada_py.kube.workqueue import WorkQueue
from karmada_py.manager.context import ControllerContext
from karmada_py.workloads.interpreter.scripts import scripts_in
from karmada_py.workloads.template import TemplateKey

INTERPRETED = "Interpreted"
"""A binding has this condition only while it is False."""
_SCRIPT_FAILED = "ScriptFailed"
_SETTLE_SECONDS = 0.5
"""A changed script is tried on its objects at once, and the outcome is worth waiting for."""
_LOOK_AGAIN_SECONDS = 10.0


class ScriptStatusController:
    """The reconciler of each customization's Ready condition, and of the bindings' Interpreted condition."""

    def __init__(
        self, context: ControllerContext, bindings: BindingInformer, templates: TemplateInformer, works: WorkInformer
    ) -> None:
        self._context, self._bindings, self._templates, self._works = context, bindings, templates, works
        self._customizations = templates.customizations
        self._workloads, self._objects = WorkQueue[TemplateKey]("script-failures"), WorkQueue[Key]("customizations")
        self._customizations.objects.subscribe(lambda *_: self._add_customizations())
        self._customizations.on_failures_changed.subscribe(self._on_failures)
        bindings.subscribe(self._on_binding)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self._workloads.run(self._reconcile_workload, 2))
            group.create_task(self._objects.run(self._reconcile_customization, 1))

    async def _reconcile_workload(self, key: TemplateKey) -> None:
        self._forget_what_is_gone(key)
        failures = self._customizations.failures.get(key, {})
        if failures:
            self._workloads.add_after(key, _LOOK_AGAIN_SECONDS)
        message = "; ".join(sorted(set(map(str, failures.values()))))
        for binding in self._bindings.of_template(key):
            conditions = binding.status.conditions
            if message:
                self._context.events.warning(Subject.of(binding), _SCRIPT_FAILED, message, topic=INTERPRETED)
                conditions = set_condition(conditions, self._condition(INTERPRETED, _SCRIPT_FAILED, message))
            else:
                conditions = tuple(each for each in conditions if each.type != INTERPRETED)
            with suppress(NotFound):
                status = binding.status.replace(conditions=conditions)
                await self._bindings.write_status(binding, binding.replace(status=status))

    def _forget_what_is_gone(self, key: TemplateKey) -> None:
        places = {execution_namespace(cluster) for cluster in self._works.of_template(key)}
        if self._templates.versions(key) or not self._templates.is_settled(key):
            places.add("")
        # A script that fails while a cluster's first Work is rendered has no Work to show for it.
        for binding in self._bindings.of_template(key):
            places.update(execution_namespace(target.name) for target in binding.spec.clusters)
        calls = self._customizations.failures.get(key, {})
        self._customizations.forget(key, [call for call in calls if call[1] not in places])

    async def _reconcile_customization(self, key: Key) -> None:
        informer = self._customizations.objects
        if (customization := informer.get(key)) is None:
            return
        reason, message = self._verdict(customization)
        ready = self._condition("Ready", reason, message, customization.metadata.generation)
        if ready.status == "False":
            self._context.events.warning(Subject.of(customization), reason, message, topic="scripts")
        conditions = set_condition(customization.status.conditions, ready)
        if conditions != customization.status.conditions:
            patch = {"status": {"conditions": [each.to_json() for each in conditions]}}
            client, version = self._context.client, customization.metadata.resource_version
            with suppress(NotFound):  # Karmada's own CRD has no status
                informer.observe(
                    await client.merge_patch(
                        informer.resource, key, patch, subresource="status", resource_version=version
                    )
                )

    def _verdict(self, customization: ResourceInterpreterCustomization) -> tuple[str, str]:
        scripts, invalid = list(scripts_in(customization)), self._customizations.invalid
        if broken := [f"{each.operation.field}: {invalid[each]}" for each in scripts if each in invalid]:
            return "InvalidScript", "; ".join(broken)
        failed = {
            key: failure
            for key, calls in self._customizations.failures.items()
            for failure in calls.values()
            if failure.script in scripts
        }
        if failed:
            first = failed[key := min(failed)]
            others = f" and {len(failed) - 1} more" if len(failed) > 1 else ""
            return _SCRIPT_FAILED, f"{first.script.operation.field} fails on {key}{others}: {first.cause}"
        target = customization.spec.target
        for script in scripts:
            used = self._customizations.interpreter.scripts.answering(
                (target.api_version, target.kind), script.operation
            )
            if script not in used:
                return "Hidden", f"{script.operation.field} is not used, because {used[0].customization} has one too"
        return "Loaded", "Its scripts are in use"

    def _condition(self, type: str, reason: str, message: str, generation: int = 0) -> Condition:
        return Condition(
            type=type,
            status="True" if reason == "Loaded" else "False",
            reason=reason,
            message=message,
            last_transition_time=self._context.now(),
            observed_generation=generation,
        )

    def _on_failures(self, key: TemplateKey) -> None:
        self._workloads.add_after(key, _SETTLE_SECONDS)
        self._add_customizations()

    def _on_binding(self, _: Key, old: Binding | None, new: Binding | None) -> None:
        if new is None or old is not None:
            return
        # The condition may be from before a restart.
        if find_condition(new.status.conditions, INTERPRETED) or template_of(new) in self._customizations.failures:
            self._workloads.add_after(template_of(new), _SETTLE_SECONDS)

    def _add_customizations(self) -> None:
        for key, _ in self._customizations.objects.items():
            self._objects.add_after(key, _SETTLE_SECONDS)
