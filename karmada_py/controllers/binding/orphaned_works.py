"""Works whose binding or template is missing. Member objects go only if their template is known to be deleted."""

import logging
from datetime import timedelta

from karmada_py.api.binding import Binding
from karmada_py.api.policy import ClusterPropagationPolicy, PropagationPolicy
from karmada_py.api.work import Work
from karmada_py.engine.delivery.lineage import has_lost_its_crd
from karmada_py.engine.delivery.planning import Removal, holds_data
from karmada_py.engine.delivery.rendering import retired, suspends
from karmada_py.engine.delivery.tracked_work import TrackedWork
from karmada_py.engine.delivery.work_state import Retirement, WorkState
from karmada_py.informers.bindings import is_orphaned
from karmada_py.informers.destinations import DestinationInformer
from karmada_py.informers.templates import TemplateInformer
from karmada_py.informers.works import WorkInformer
from karmada_py.kube.events import Subject
from karmada_py.kube.resource import Key, Resource
from karmada_py.manager.context import ControllerContext
from karmada_py.workloads.template import Template, TemplateKey

log = logging.getLogger(__name__)


class OrphanedWorks:
    """The part of the `binding` controller that decides about Works with no binding or no template."""

    def __init__(
        self,
        context: ControllerContext,
        templates: TemplateInformer,
        works: WorkInformer,
        destinations: DestinationInformer,
    ) -> None:
        self._context = context
        self._templates, self._works = templates, works
        self._destinations = destinations

    async def reconcile(self, key: TemplateKey, binding: Binding | None) -> bool:
        """Returns whether to look again shortly, for a change that no watch would report."""
        works = self._works.of_template(key).values()
        template = next(iter(self._templates.versions(key)), None)
        living = next((each for each in works if not each.is_retired), None)
        is_gone = not template and living and await self._templates.is_gone(key, living.manifest["apiVersion"])
        reason = Retirement.ORPHANED if binding and is_orphaned(binding) else Retirement.TEMPLATE_DELETED
        look_again = False
        for tracked in works:
            work = tracked.work
            if not template and not tracked.is_retired:
                work = self._without_template(key, tracked, reason if is_gone else None)
            if template and tracked.state.retired is Retirement.TEMPLATE_DELETED:
                preserves = work.spec.preserve_resources_on_deletion or None
                work = work.replace(spec=work.spec.replace(preserve_resources_on_deletion=preserves))
                state = WorkState.of(work)
                state.retired = None
                work = state.written_to(work)
            if WorkState.of(work).retired is None:
                work, is_waiting = self._after_unjoin(tracked.cluster, work, template)
                look_again |= is_waiting
            elif work.spec.suspend_dispatching and await self._is_still_suspended(key, work):
                look_again = True
            elif work.spec.suspend_dispatching:
                work = work.replace(spec=work.spec.replace(suspend_dispatching=None))
            await self._works.write(tracked.work, work)
        return look_again

    def _without_template(self, key: TemplateKey, tracked: TrackedWork, deleted: Retirement | None) -> Work:
        """`deleted` is None unless the host serves the template's kind and has no such object."""
        work, watch = tracked.work, self._templates.watch_of((tracked.manifest["apiVersion"], key.kind))
        if has_lost_its_crd(tracked, self._templates.definition_of(key)):
            cause = "went with its CRD"
        elif deleted and tracked.is_restored:
            cause = "has not been seen since this Work was restored"
        elif deleted:
            log.info("%s is deleted, so it leaves cluster %s", key, tracked.cluster)
            return retired(work, Removal(deleted, bool(work.spec.preserve_resources_on_deletion)))
        elif watch and watch.problem:
            cause = f"cannot be read ({watch.problem})"
        else:
            return work
        message = f"{key} {cause}, so it stays on {tracked.cluster} until it returns or `karmada-py prune` removes it"
        self._context.events.warning(Subject.of(work), "TemplateMissing", message, topic="template")
        return work

    def _after_unjoin(self, cluster: str, work: Work, template: Template | None) -> tuple[Work, bool]:
        """The Work, retired if its cluster is leaving and no binding came in time; and whether that time is running."""
        destination = self._destinations.get(cluster)
        if destination is None or destination.leaving_since is None:
            return work, False
        patience = timedelta(seconds=self._context.config.delivery.unjoin_wait_seconds)
        if self._context.now() < destination.leaving_since + patience:
            return work, True
        preserves = template is None or holds_data(template) or bool(work.spec.preserve_resources_on_deletion)
        return retired(work, Removal(Retirement.UNJOINED, preserves)), False

    async def _is_still_suspended(self, key: TemplateKey, work: Work) -> bool:
        state = WorkState.of(work)
        model = ClusterPropagationPolicy if state.policy_name is None else PropagationPolicy
        name = state.policy_name or state.cluster_policy_name
        if not name:
            return True
        raw = await self._context.client.get(Resource.of(model), Key(key.namespace, name))
        return raw is not None and suspends(model.model_validate(raw).spec.suspension, work)
