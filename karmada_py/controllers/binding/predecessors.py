"""Retires the Works of a deleted template that a new one of the same name must not carry on."""

import logging

from karmada_py.api.binding import Binding
from karmada_py.engine.delivery.lineage import is_replaced
from karmada_py.engine.delivery.planning import Removal
from karmada_py.engine.delivery.rendering import following_suspension, retired
from karmada_py.engine.delivery.tracked_work import TrackedWork
from karmada_py.engine.delivery.work_state import Retirement
from karmada_py.informers.templates import TemplateInformer
from karmada_py.informers.works import WorkInformer
from karmada_py.kube.events import Subject
from karmada_py.manager.context import ControllerContext
from karmada_py.workloads.template import Template, TemplateKey

log = logging.getLogger(__name__)


def must_go_first(tracked: TrackedWork) -> bool:
    """Whether its retirement is final, so that its cluster gets a new Work only once it has gone."""
    return tracked.state.retired in (Retirement.ORPHANED, Retirement.REPLACED)


class Predecessors:
    """The part of the `binding` controller that replays the deletions which change more than an update would.

    A Job that is created again has to run again. An orphaning has to leave the pods on the members running.
    """

    def __init__(self, context: ControllerContext, templates: TemplateInformer, works: WorkInformer) -> None:
        self._templates, self._works, self._events = (
            templates,
            works,
            context.events,
        )
        self._orphaned: dict[TemplateKey, str] = {}
        """The UIDs of the templates seen with the `orphan` finalizer, which may last only a moment."""
        self._templates.subscribe(self._on_template)

    async def retire(self, key: TemplateKey, binding: Binding | None) -> None:
        orphaned = self._orphaned.get(key)
        template = next(iter(self._templates.versions(key)), None)
        for tracked in self._works.of_template(key).values():
            removal = None if must_go_first(tracked) else self._removal(tracked, template, orphaned)
            work = retired(tracked.work, removal) if removal else tracked.work
            if binding and template and (removal or must_go_first(tracked)):
                work = following_suspension(work, binding)
            if work != tracked.work:
                await self._works.write(tracked.work, work)
            if removal and removal.reason is Retirement.REPLACED:
                message = f"{key} is a new object, so the earlier one is deleted from {tracked.cluster} first"
                log.info("%s", message)
                self._events.normal(Subject.of(work), "Replaced", message, topic="replacement")
        if orphaned and self._orphaned.get(key) == orphaned:
            del self._orphaned[key]

    def forget(self, key: TemplateKey) -> None:
        self._orphaned.pop(key, None)

    def _removal(self, tracked: TrackedWork, template: Template | None, orphaned: str | None) -> Removal | None:
        if orphaned and tracked.is_of(orphaned):
            return Removal(Retirement.ORPHANED, bool(tracked.work.spec.preserve_resources_on_deletion))
        if template is None or not template.runs_to_completion:
            return None
        is_new = is_replaced(tracked, template, self._templates.definition_of(template.key))
        return Removal(Retirement.REPLACED, preserves=False) if is_new else None

    def _on_template(self, key: TemplateKey, _: Template | None, new: Template | None) -> None:
        if new and new.orphans_dependents and self._works.of_template(key):
            self._orphaned[key] = new.uid
