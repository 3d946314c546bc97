"""The part of the `status` controller that says which scripts and webhooks fail, on them and on the bindings."""

import asyncio
from contextlib import suppress
from functools import partial

from karmada_py.api.binding import Binding
from karmada_py.api.customization import ResourceInterpreterCustomization
from karmada_py.api.membership import execution_namespace
from karmada_py.api.meta import Condition, find_condition, set_condition
from karmada_py.controllers.interpreter.verdicts import (
    INTERPRETED,
    LOADED,
    SCRIPT_FAILED,
    WEBHOOK_FAILED,
    Verdict,
    Verdicts,
    summary_of,
)
from karmada_py.engine.delivery.tracked_work import TrackedWork
from karmada_py.informers.bindings import BindingInformer, template_of
from karmada_py.informers.gone import is_gone
from karmada_py.informers.templates import TemplateInformer
from karmada_py.informers.works import WorkInformer
from karmada_py.kube.errors import NotFound
from karmada_py.kube.events import Subject
from karmada_py.kube.resource import Key
from karmada_py.kube.workqueue import WorkQueue
from karmada_py.manager.context import ControllerContext
from karmada_py.workloads.interpreter.handlers import Declaration, Owner, owner_of
from karmada_py.workloads.template import TemplateKey

_SETTLE_SECONDS = 0.5
"""A changed script is tried on its objects at once, and the outcome is worth waiting for."""
_LOOK_AGAIN_SECONDS = 10.0


class InterpreterStatusController:
    """The reconciler of Ready on customizations and webhook configurations, and of Interpreted on bindings."""

    def __init__(
        self, context: ControllerContext, bindings: BindingInformer, templates: TemplateInformer, works: WorkInformer
    ) -> None:
        self._context, self._bindings, self._templates, self._works = context, bindings, templates, works
        self._customizations = templates.customizations
        self._verdicts = Verdicts(self._customizations)
        self._workloads = WorkQueue[TemplateKey]("interpreter-failures")
        self._declarations = WorkQueue[Owner]("interpreters")
        self._workloads.drop_until_run(partial(is_gone, templates, bindings, works), self._forget_what_is_gone)
        self._declarations.drop_until_run(lambda owner: self._declaration(owner) is None)
        for informer in self._customizations.informers.values():
            informer.subscribe(self._on_declaration)
        self._customizations.on_failures_changed.subscribe(self._on_failures)
        bindings.subscribe(self._on_binding)
        works.subscribe(self._on_work)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self._workloads.run(self._reconcile_workload, 2))
            group.create_task(self._declarations.run(self._reconcile_declaration, 1))

    async def _reconcile_workload(self, key: TemplateKey) -> None:
        self._forget_what_is_gone(key)
        failures = dict(self._customizations.failures.get(key, {}))
        if failures:
            self._workloads.add_after(key, _LOOK_AGAIN_SECONDS)
        elif not self._templates.is_settled(key):  # as after a restart, its call may fail again
            self._workloads.add_after(key, _SETTLE_SECONDS)
            return
        verdict = summary_of(failures.values()) if failures else self._reported_on_works(key)
        for binding in self._bindings.of_template(key):
            conditions = binding.status.conditions
            if verdict:
                reason, message = verdict
                self._context.events.warning(Subject.of(binding), reason, message, topic=INTERPRETED)
                conditions = set_condition(conditions, self._condition(INTERPRETED, reason, message))
            else:
                conditions = tuple(each for each in conditions if each.type != INTERPRETED)
            with suppress(NotFound):
                status = binding.status.replace(conditions=conditions)
                await self._bindings.write_status(binding, binding.replace(status=status))

    def _reported_on_works(self, key: TemplateKey) -> Verdict | None:
        for cluster, tracked in self._works.of_template(key).items():
            if (found := _reported(tracked)) and found.reason in (SCRIPT_FAILED, WEBHOOK_FAILED):
                return Verdict(found.reason, f"On {cluster}: {found.message}")
        return None

    def _forget_what_is_gone(self, key: TemplateKey) -> None:
        places = {execution_namespace(cluster) for cluster in self._works.of_template(key)}
        if self._templates.versions(key) or not self._templates.is_settled(key):
            places.add("")
        # A script that fails while a cluster's first Work is rendered has no Work to show for it.
        for binding in self._bindings.of_template(key):
            places.update(execution_namespace(target.name) for target in binding.spec.clusters)
        calls = self._customizations.failures.get(key, {})
        self._customizations.forget(key, [call for call in calls if call[1] not in places])

    def _declaration(self, owner: Owner) -> Declaration | None:
        return self._customizations.informers[owner[0]].get(Key("", owner[1]))

    async def _reconcile_declaration(self, owner: Owner) -> None:
        if (declaration := self._declaration(owner)) is None:
            return
        (reason, message), before = self._verdicts.of(declaration), declaration.status.conditions
        has_failed = any(each.reason in (SCRIPT_FAILED, WEBHOOK_FAILED) for each in before)
        if reason == LOADED and has_failed and self._customizations.runner.replies.awaits(owner):
            self._declarations.add_after(owner, _SETTLE_SECONDS)  # as after a restart, the same may fail again
            return
        ready = self._condition("Ready", reason, message, declaration.metadata.generation)
        if ready.status == "False":
            self._context.events.warning(Subject.of(declaration), reason, message, topic="interpreter")
        if (conditions := set_condition(before, ready)) != before:
            patch = {"status": {"conditions": [each.to_json() for each in conditions]}}
            informer, key = self._customizations.informers[owner[0]], Key.of(declaration)
            client, version = self._context.client, declaration.metadata.resource_version
            with suppress(NotFound):  # Karmada's own CRDs have no status
                informer.observe(
                    await client.merge_patch(
                        informer.resource, key, patch, subresource="status", resource_version=version
                    )
                )

    def _condition(self, type: str, reason: str, message: str, generation: int = 0) -> Condition:
        return Condition(
            type=type,
            status="True" if reason == LOADED else "False",
            reason=reason,
            message=message,
            last_transition_time=self._context.now(),
            observed_generation=generation,
        )

    def _on_failures(self, key: TemplateKey) -> None:
        self._workloads.add_after(key, _SETTLE_SECONDS)
        self._add_declarations()

    def _on_binding(self, _: Key, old: Binding | None, new: Binding | None) -> None:
        # The condition may be from before a restart, or from a write whose answer was lost.
        before, after = (each and find_condition(each.status.conditions, INTERPRETED) for each in (old, new))
        if new and (before != after or (old is None and template_of(new) in self._customizations.failures)):
            self._workloads.add_after(template_of(new), _SETTLE_SECONDS)

    def _on_work(self, _: Key, old: TrackedWork | None, new: TrackedWork | None) -> None:
        if _reported(old) != _reported(new) and (tracked := new or old) and tracked.template:
            self._workloads.add(tracked.template)

    def _on_declaration(self, _: Key, old: Declaration | None, new: Declaration | None) -> None:
        is_same = old and new and old.metadata.generation == new.metadata.generation
        if isinstance(old, ResourceInterpreterCustomization) and not is_same:
            self._verdicts.forget(old)
        self._add_declarations()

    def _add_declarations(self) -> None:
        for declaration in self._customizations:
            self._declarations.add_after(owner_of(declaration), _SETTLE_SECONDS)


def _reported(tracked: TrackedWork | None) -> Condition | None:
    return find_condition(tracked.work.status.conditions, INTERPRETED) if tracked else None
