"""The `binding` controller: keeps each template's Works as its binding, and any move under way, want them."""

import asyncio
import time
from collections.abc import Iterable, Mapping
from datetime import timedelta
from functools import partial

from karmada_py.api.binding import Binding
from karmada_py.api.conditions import is_observed_by_scheduler
from karmada_py.api.policy import DEFAULT_SCHEDULER
from karmada_py.api.rollout import RolloutSummary
from karmada_py.controllers.binding.delivery_reporter import DeliveryReporter
from karmada_py.controllers.binding.orphaned_works import OrphanedWorks
from karmada_py.controllers.binding.pod_security import PodSecurityGate
from karmada_py.controllers.binding.predecessors import Predecessors, must_go_first
from karmada_py.controllers.binding.prerequisites import Prerequisites
from karmada_py.controllers.binding.queue import BindingQueue
from karmada_py.controllers.binding.quota_gate import QuotaGate
from karmada_py.controllers.binding.rollout.assembly import Rollouts
from karmada_py.controllers.binding.selected_dependencies import SelectedDependencies
from karmada_py.controllers.binding.work_writer import WorkWriter
from karmada_py.engine.delivery.grants import withhold_ungranted
from karmada_py.engine.delivery.planning import DeliveryInput, DeliveryPlan, DependentWorkload, plan
from karmada_py.engine.delivery.rendering import Renderer
from karmada_py.engine.delivery.tracked_work import TrackedWork
from karmada_py.engine.model.opt_in import as_opted_in
from karmada_py.engine.model.shrinking import was_shrunk
from karmada_py.engine.rollout.delivered import Delivered
from karmada_py.informers.applications import ApplicationIndex
from karmada_py.informers.bindings import BindingInformer
from karmada_py.informers.destinations import DestinationInformer
from karmada_py.informers.gone import is_gone
from karmada_py.informers.grants import GrantInformer
from karmada_py.informers.member_objects import MemberObjects
from karmada_py.informers.overrides import OverrideInformers
from karmada_py.informers.scheduler_cache import SchedulerCache
from karmada_py.informers.templates import TemplateInformer
from karmada_py.informers.works import WorkInformer
from karmada_py.kube.resource import Key
from karmada_py.manager.context import ControllerContext
from karmada_py.workloads.interpreter.calls import InterpreterFailed
from karmada_py.workloads.interpreter.rule import KindRule
from karmada_py.workloads.template import Template, TemplateKey

_WORKERS = 8
_LOOK_AGAIN_SECONDS = 2.0
_VERDICT_SECONDS = 1.0


class BindingController:
    """The reconciler that turns a binding into Works: it plans them, passes the gates, writes them and reports."""

    def __init__(
        self,
        context: ControllerContext,
        bindings: BindingInformer,
        templates: TemplateInformer,
        works: WorkInformer,
        overrides: OverrideInformers,
        destinations: DestinationInformer,
        member_objects: MemberObjects,
        applications: ApplicationIndex,
        rollouts: Rollouts,
        grants: GrantInformer,
        cache: SchedulerCache,
    ) -> None:
        self._context, self._settings = context, context.config.delivery
        self._templates = templates
        self._bindings, self._works = bindings, works
        self._destinations, self._objects = destinations, member_objects
        self._applications, self._rollouts = applications, rollouts
        self._orphaned_works = OrphanedWorks(context, templates, works, destinations)
        self._predecessors = Predecessors(context, templates, works)
        self._overrides, self._grants = overrides, grants.grants
        self._clearing = {
            profile.scheduler_name or DEFAULT_SCHEDULER
            for profile in context.config.profiles
            if profile.when_no_cluster_fits == "Clear"
        }
        self._queue = BindingQueue(bindings, templates, works, overrides, destinations, member_objects)
        self._selected = SelectedDependencies(templates, context.events, self._queue.add)
        self._pod_security = PodSecurityGate(context, destinations, self._queue)
        self._quotas = QuotaGate(cache, templates.interpreter, bindings, works, destinations, self._queue)
        self._verdict_due: dict[TemplateKey, float] = {}
        patience = self._settings.dependency_wait_seconds
        prerequisites = Prerequisites(
            templates, works, applications, patience=patience, add_after=self._queue.add_after
        )
        self._writer = WorkWriter(context, works, destinations, prerequisites, self._queue)
        self._reporter = DeliveryReporter(context, bindings, self._queue)
        self._queue.drop_until_run(partial(is_gone, templates, bindings, works), self._forget_all)
        self.on_works_written = self._writer.on_written
        templates.subscribe(self._on_template)
        rollouts.on_allowance_changed.subscribe(self._queue.add)
        grants.on_changed.subscribe(self._on_grants)
        context.add_busy_probe(self._queue.busy)
        context.add_backlog_probe(lambda: self._queue.depth)

    async def run(self) -> None:
        self._quotas.start()
        await asyncio.gather(self._queue.run(self._reconcile, _WORKERS), self._rollouts.run(), self._quotas.run())

    async def _reconcile(self, key: TemplateKey) -> None:
        if not self._templates.is_settled(key):
            return
        binding = next(iter(self._bindings.of_template(key)), None)
        template = self._templates.get(key, binding.spec.resource.api_version) if binding else None
        await self._predecessors.retire(key, binding)
        if binding is None or template is None or binding.metadata.deletion_timestamp or template.orphans_dependents:
            self._forget(key)
            is_kept = not self._templates.versions(key) and await self._rollouts.old_dependencies.keep(key)
            if is_kept or await self._orphaned_works.reconcile(key, binding):
                self._queue.add_after(key, _LOOK_AGAIN_SECONDS)
        elif template.manifest is not None and not self._bindings.is_unreadable(Key.of(binding)):
            self._queue.unfinished.add(key)
            try:
                if not await self._deliver(template, binding):
                    self._queue.unfinished.discard(key)
            except InterpreterFailed:  # the status controller reports it
                self._queue.retry(key)

    def _forget(self, key: TemplateKey) -> None:
        self._queue.unfinished.discard(key)
        self._verdict_due.pop(key, None)
        for part in (self._selected, self._writer, self._quotas, self._rollouts.gate):
            part.forget(key)

    def _forget_all(self, key: TemplateKey) -> None:
        self._forget(key)
        self._predecessors.forget(key)

    async def _deliver(self, template: Template, binding: Binding) -> bool:
        """Returns whether anything is left waiting."""
        key, all_works = template.key, self._works.of_template(template.key)
        works = {cluster: each for cluster, each in all_works.items() if not must_go_first(each)}
        if template.runs_to_completion and not works and binding.spec.resource.uid not in ("", template.uid):
            return False  # the placement is still an earlier template's, and a Job is not moved once it has started
        template, interpreter = as_opted_in(template, binding, self._templates.interpreter)
        rule = interpreter.rule_of(template)
        if rule.customized and _awaits_replicas(template, rule, binding):
            return True
        decided = plan(self._delivery_input(template, rule, binding, works))
        withhold_ungranted(decided, self._grants.restriction(key.namespace), works, self._destinations.get)
        self._queue.add_once_left(key, decided.kept_for.values())
        if self._awaits_verdict(key, binding, decided):
            return True
        policies = self._overrides.applicable_to(template)
        definition, select = self._templates.definition_of(key), partial(self._selected.select, binding)
        renderer = Renderer(template, binding, policies, interpreter, self._context.now(), definition, select=select)
        rollout = await self._pass_gates(renderer, decided, works)
        failures = await self._writer.write(renderer, decided, works, skipped=all_works.keys() - works.keys())
        await self._reporter.report(renderer, decided, failures, rollout)
        if any(each.leaving_since for cluster in works if (each := self._destinations.get(cluster))):
            self._queue.add_after(key, _LOOK_AGAIN_SECONDS)
        is_rolling_out = any(each.dependencies and each.health != "Healthy" for each in self._current(key))
        is_moving = decided.move.held or decided.move.scale_ups or decided.move.grown_from
        return bool(is_moving or failures or decided.refusals or is_rolling_out)

    async def _pass_gates(
        self, renderer: Renderer, decided: DeliveryPlan, works: Mapping[str, TrackedWork]
    ) -> RolloutSummary | None:
        """Takes from the plan what is not allowed yet, and returns the rollout that is under way.

        The rollout settles the content that Pod Security judges, and the quotas count what both have let through.
        """
        self._quotas.limit_autoscaler(renderer, decided, works)
        allowance = await self._rollouts.gate.allow(Delivered(renderer, decided, works, self._destinations.get))
        decided.limit_contents(allowance.contents)
        await self._pod_security.admit(renderer, decided, works)
        await self._quotas.admit(renderer, decided, works)
        return allowance.unfinished

    def _awaits_verdict(self, key: TemplateKey, binding: Binding, decided: DeliveryPlan) -> bool:
        """The scheduler writes `spec.clusters` first and its status second. Wait up to a second for the status.

        Marking the move as held and then releasing it would cost four writes.
        """
        if not decided.move.held or is_observed_by_scheduler(binding):
            self._verdict_due.pop(key, None)
            return False
        left = self._verdict_due.setdefault(key, time.monotonic() + _VERDICT_SECONDS) - time.monotonic()
        if left > 0:
            self._queue.add_after(key, left)
        return left > 0

    def _current(self, key: TemplateKey) -> Iterable[TrackedWork]:
        return (each for each in self._works.of_template(key).values() if not each.is_retired)

    def _delivery_input(
        self, template: Template, rule: KindRule, binding: Binding, works: Mapping[str, TrackedWork]
    ) -> DeliveryInput:
        key = template.key
        # The Works are asked too, since a binding that was made again has yet to learn who needs it.
        required = {each.cluster for each in self._works.needing(key)}
        required.update(target.name for parent in binding.spec.required_by for target in parent.clusters)
        return DeliveryInput(
            template=template,
            rule=rule,
            binding=binding,
            works=works,
            strays=self._objects.strays(template.api_version, key, self._works.of_template(key)),
            required=frozenset(required),
            destination=self._destinations.get,
            unjoin_cutoff=self._context.now() - timedelta(seconds=self._settings.unjoin_wait_seconds),
            clears_when_refused=(binding.spec.scheduler_name or DEFAULT_SCHEDULER) in self._clearing,
            user_on=partial(self._user_on, binding),
        )

    def _user_on(self, binding: Binding, cluster: str) -> DependentWorkload | None:
        """A member that is down, or is being unjoined, may never delete the workload."""
        user, destination = self._applications.user_on(binding, cluster), self._destinations.get(cluster)
        if user is None and destination and destination.is_ready and not destination.leaving_since:
            return self._applications.user_being_deleted(binding, cluster)
        return user

    def _on_template(self, key: TemplateKey, old: Template | None, new: Template | None) -> None:
        is_edited = old and new and old.revision != new.revision
        if old and is_edited and (self._bindings.of_template(key) or self._works.of_template(key)):
            self._rollouts.gate.note_edit(old)

    def _on_grants(self, namespace: str) -> None:
        templates = self._templates.in_namespace(namespace) if namespace else self._templates
        for key in sorted({each.key for each in templates if self._bindings.of_template(each.key)}):
            self._queue.add(key)


def _awaits_replicas(template: Template, rule: KindRule, binding: Binding) -> bool:
    """A binding from before its kind had scripts gives each cluster 0 replicas, until it is scheduled again."""
    is_uncounted = bool(binding.spec.clusters) and not any(target.replicas for target in binding.spec.clusters)
    is_divisible = rule.revise_replicas and not template.components
    return bool(
        is_divisible and template.replicas and binding.spec.placement and is_uncounted and not was_shrunk(binding)
    )
