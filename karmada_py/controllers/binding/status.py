"""The `status` controller: what the Works report goes onto their binding, and its sum onto the template."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from karmada_py.api.base import Json
from karmada_py.api.binding import AggregatedStatusItem, Binding, ResourceBindingStatus
from karmada_py.api.conditions import FAULTS, FULLY_APPLIED, HEALTHY, HealthReason
from karmada_py.api.keys import DIAGNOSIS
from karmada_py.api.meta import Condition, find_condition, set_condition
from karmada_py.controllers.binding.addresses import AddressFilter
from karmada_py.controllers.binding.orphaned_pods import OrphanedPods
from karmada_py.controllers.binding.template_status import TemplateStatusWriter
from karmada_py.engine.autoscaling.counts import shows_real_count
from karmada_py.engine.delivery.binding_health import StallTimers, is_worse, judge_health
from karmada_py.engine.delivery.conditions import ROLLED_OUT, WORKS_SYNCED, names, rollout_failure
from karmada_py.engine.delivery.tracked_work import TrackedWork
from karmada_py.engine.model.binding_state import BindingState
from karmada_py.engine.model.opt_in import heeds_customizations, without_customizations
from karmada_py.engine.model.request import Request, targets_of
from karmada_py.engine.model.shrinking import preempted_from
from karmada_py.informers.bindings import BindingInformer, template_of
from karmada_py.informers.destinations import DestinationInformer
from karmada_py.informers.gone import is_gone
from karmada_py.informers.templates import TemplateInformer
from karmada_py.informers.works import WorkInformer
from karmada_py.kube.errors import NotFound
from karmada_py.kube.events import Subject
from karmada_py.kube.reports import PendingReports
from karmada_py.kube.resource import Key
from karmada_py.kube.workqueue import WorkQueue
from karmada_py.manager.context import ControllerContext
from karmada_py.workloads.fields import objects_at
from karmada_py.workloads.interpreter.chain import Interpreter
from karmada_py.workloads.member_state import MemberObjectState
from karmada_py.workloads.template import Template, TemplateKey

_WORKERS = 8
_UPDATED_COUNTS = ("updatedReplicas", "updatedNumberScheduled")
"""A member that is held at an earlier revision counts its pods as updated, and the template must not."""
_PREEMPTED = {"status": "False", "reason": "Preempted", "message": "Some of its replicas were preempted."}


class StatusController:
    """The reconciler that carries status back: from the Works to their binding, and from there to the template."""

    def __init__(
        self,
        context: ControllerContext,
        bindings: BindingInformer,
        templates: TemplateInformer,
        works: WorkInformer,
        destinations: DestinationInformer,
    ) -> None:
        self._context = context
        self._templates = templates
        self._bindings, self._works = bindings, works
        self._destinations = destinations
        self._queue = WorkQueue[TemplateKey]("status")
        self._queue.drop_until_run(partial(is_gone, templates, bindings, works))
        self._template_status = TemplateStatusWriter(context, templates, self._queue.add_after)
        self._addresses = AddressFilter(bindings, templates, self._enqueue)
        self._stalls = StallTimers()
        self._faulty: set[Key] = set()
        """The bindings that have been warned about, and have not been healthy since."""
        self._not_healthy: set[TemplateKey] = set()
        """Those whose binding and template have been told so. In a backlog, their next news waits unless it is bad."""
        self._reports = PendingReports(context.config.delivery, context.has_backlog, self._report_now)
        self._bindings.subscribe(self._on_binding)
        self._bindings.subscribe(OrphanedPods(context, templates).on_binding)
        self._works.subscribe(self._on_work)
        self._templates.subscribe(lambda key, *_: self._enqueue(key if self._bindings.of_template(key) else None))
        self._destinations.subscribe(self._on_destination)

    async def run(self) -> None:
        await asyncio.gather(self._queue.run(self._reconcile, _WORKERS), self._reports.run())

    async def _reconcile(self, key: TemplateKey) -> None:
        binding = next(iter(self._bindings.of_template(key)), None)
        if binding is None or self._bindings.is_unreadable(Key.of(binding)):
            return
        template = self._templates.get(key, binding.spec.resource.api_version)
        works = works_of(template.uid if template else "", binding, self._works.of_template(key))
        types = {condition.type for condition in binding.status.conditions}
        has_news = not types.isdisjoint((FULLY_APPLIED, WORKS_SYNCED)) or not self._has_no_news(key, works)
        with suppress(NotFound):
            if has_news:
                summed = self._with_health(binding.replace(status=self._summary(binding, works)), works)
                if key in self._not_healthy and self._context.has_backlog() and not is_worse(binding, summed):
                    self._reports.add(key)
                    return
                self._not_healthy.discard(key)
                await self._bindings.write_status(binding, summed)
                self._announce(binding, summed)
                binding = summed
            if template is None or template.manifest is None or not _is_bound(template.uid, binding):
                return
            if has_news or self._runs_nowhere(template, binding):
                await self._write_sum(template, binding, works)
            if has_news and (health := find_condition(binding.status.conditions, HEALTHY)) and health.status != "True":
                self._not_healthy.add(key)

    def _report_now(self, key: TemplateKey) -> None:
        self._not_healthy.discard(key)
        self._queue.add(key)

    def _runs_nowhere(self, template: Template, binding: Binding) -> bool:
        """A workload that is created with no replicas may get no Work, and `helm --wait` still needs its status."""
        has_replicas = self._templates.interpreter.rule_of(template).has_replicas
        return has_replicas and not (template.replicas or template.components) and not _expected(binding)

    def _has_no_news(self, key: TemplateKey, works: Mapping[str, TrackedWork]) -> bool:
        """Whether nothing has been delivered yet, or every Work is about to report. If so, it is looked at again."""
        if not works:
            return True
        for cluster, tracked in works.items():
            destination = self._destinations.get(cluster)
            if tracked.work.status.conditions or destination is None or not destination.is_ready:
                return False
            if destination.is_pull and not destination.has_agent:
                return False
        now = self._context.now()
        age = (now - min(each.work.metadata.creation_timestamp or now for each in works.values())).total_seconds()
        if (left := self._context.config.delivery.status_delay_seconds - age) > 0:
            self._queue.add_after(key, left)
        return left > 0

    def _summary(self, binding: Binding, works: Mapping[str, TrackedWork]) -> ResourceBindingStatus:
        targets = targets_of(binding)
        items = tuple(
            status_item(
                tracked, targets.get(cluster, 0), self._destinations.is_ready(cluster), self._templates.interpreter
            )
            for cluster, tracked in sorted(works.items())
        )
        expected = _expected(binding)
        lacking = [name for name in expected if name not in works or not _has_all(works[name], binding, targets)]
        unsynced = find_condition(binding.status.conditions, WORKS_SYNCED)
        problem = f"Not yet applied on {names(lacking)}" if lacking else unsynced.message if unsynced else ""
        if not expected:
            problem = "It has no cluster"
        reason = "FullyAppliedFailed" if problem else "FullyAppliedSuccess"
        if rollout := find_condition(binding.status.conditions, ROLLED_OUT):
            problem, reason = (
                rollout.message,
                rollout.reason if rollout.reason in ("Failed", "RolledBack") else "RollingOut",
            )
        condition = Condition(
            type=FULLY_APPLIED,
            status="False" if problem else "True",
            reason=reason,
            message=problem or "Every cluster has its copy",
            last_transition_time=self._context.now(),
            observed_generation=binding.metadata.generation,
        )
        conditions = set_condition(binding.status.conditions, condition)
        return binding.status.replace(aggregated_status=items, conditions=conditions)

    def _with_health(self, binding: Binding, works: Mapping[str, TrackedWork]) -> Binding:
        key, targets, conditions = template_of(binding), targets_of(binding), binding.status.conditions
        current = {name: name in works and _has_all(works[name], binding, targets) for name in _expected(binding)}
        down = {name for name in current if not self._destinations.is_ready(name)}
        unsynced, now = find_condition(conditions, WORKS_SYNCED), self._context.now()
        verdict = judge_health(binding, current, down, unsynced.message if unsynced else "")
        verdict, due = self._stalls.follow(key, verdict, find_condition(conditions, HEALTHY), now)
        if due is not None:
            self._queue.add_after(key, (due - now).total_seconds())
        condition = Condition(
            type=HEALTHY,
            status=verdict.status,
            reason=verdict.reason.value,
            message=verdict.message,
            last_transition_time=now,
            observed_generation=binding.metadata.generation,
        )
        return binding.replace(status=binding.status.replace(conditions=set_condition(conditions, condition)))

    def _announce(self, old: Binding, new: Binding) -> None:
        """An ordinary rollout passes through NotReady, and is not worth an Event."""
        before, after = (find_condition(each.status.conditions, HEALTHY) for each in (old, new))
        if after is None or (before and (before.reason, before.message) == (after.reason, after.message)):
            return
        if after.reason in FAULTS:
            self._faulty.add(Key.of(new))
            reason = after.reason if after.reason == HealthReason.NOT_APPLIED else "Unhealthy"
            self._context.events.warning(Subject.of(new), reason, after.message, topic=HEALTHY)
        elif before and before.reason in FAULTS:
            self._faulty.add(Key.of(new))
        if after.status == "True" and Key.of(new) in self._faulty:
            self._faulty.remove(Key.of(new))
            self._context.events.normal(Subject.of(new), "Recovered", after.message, topic=HEALTHY)

    async def _write_sum(self, template: Template, binding: Binding, works: Mapping[str, TrackedWork]) -> None:
        replicas = (template if heeds_customizations(binding) else without_customizations(template)).replicas
        targets, is_short = targets_of(binding), lacks_placement(binding, replicas)
        is_staged = find_condition(binding.status.conditions, ROLLED_OUT) is not None
        statuses: dict[str, Json | None] = dict.fromkeys(_expected(binding))
        for cluster, tracked in works.items():
            if tracked.is_retired:
                continue
            # What a dead member last said about running pods is no longer true. What it said about finished ones is.
            status = tracked.reported if template.runs_to_completion or self._destinations.is_ready(cluster) else None
            if (
                status
                and status.get("rolledOut")
                and (is_short or is_staged or not _has_all(tracked, binding, targets))
            ):
                status = status | {"rolledOut": False}  # its share or an override has changed, and the template has not
            if status and is_staged and status.get("resourceTemplateRevision") != template.revision:
                status = {name: value for name, value in status.items() if name not in _UPDATED_COUNTS}
            statuses[cluster] = status
        reports = {item.cluster_name: item for item in binding.status.aggregated_status}
        statuses = self._addresses.filter(template, with_losses(binding, statuses))
        placed = None if shows_real_count(template, binding) else sum(targets.values())
        await self._template_status.write(template, statuses, placed, reports, rollout_failure(binding, template))

    def _enqueue(self, key: TemplateKey | None) -> None:
        if key is not None:
            self._queue.add_after(key, self._context.config.delivery.status_interval_seconds)

    def _on_binding(self, _: Key, old: Binding | None, new: Binding | None) -> None:
        if new is not None:
            self._enqueue(template_of(new))
        elif old is not None:
            self._stalls.forget(template_of(old))
            self._template_status.forget(template_of(old))
            self._faulty.discard(Key.of(old))
            self._not_healthy.discard(template_of(old))

    def _on_work(self, _: Key, old: TrackedWork | None, new: TrackedWork | None) -> None:
        for tracked in filter(None, (old, new)):
            self._enqueue(tracked.template)

    def _on_destination(self, cluster: str) -> None:
        for tracked in self._works.on_cluster(cluster):
            self._enqueue(tracked.template)


def status_item(
    tracked: TrackedWork, replicas: int, is_cluster_ready: bool, interpreter: Interpreter
) -> AggregatedStatusItem:
    applied, status = tracked.applied, tracked.reported
    health = tracked.health if is_cluster_ready and _has_replicas(tracked, replicas) else "Unknown"
    if (
        status
        and tracked.health != "Unknown"
        and interpreter.is_finished(ended := tracked.manifest | {"status": status})
    ):
        # An outcome holds even when the member is down. The object may be gone, so its last report is judged here.
        health = tracked.health
        if health == "Healthy" and (diagnosis := interpreter.diagnose_outcome(ended)):
            health, status = "Unhealthy", status | {DIAGNOSIS: diagnosis.to_json()}
    return AggregatedStatusItem(
        cluster_name=tracked.cluster,
        status=status,
        applied=applied is not None and applied.status == "True",
        applied_message=applied.message if applied and applied.status != "True" else "",
        health=health,
    )


def works_of(template_uid: str, binding: Binding, works: Mapping[str, TrackedWork]) -> dict[str, TrackedWork]:
    """Those that speak for this very template. What an earlier one of its name achieved says nothing about it."""
    if not _is_bound(template_uid, binding):
        return {}
    uid = template_uid or binding.spec.resource.uid
    return {cluster: tracked for cluster, tracked in works.items() if tracked.is_of(uid)}


def lacks_placement(binding: Binding, replicas: int) -> bool:
    """Whether a scale-up is still to be placed. The duplicates of the old count can add up to the new one."""
    shares = targets_of(binding).values()
    if autoscaling := BindingState.of(binding).autoscaling:
        replicas = binding.spec.replicas if autoscaling.is_divided else 0
    return replicas > 0 and (sum(shares) if Request.of(binding).is_divided else min(shares, default=0)) < replicas


def with_losses(binding: Binding, statuses: Mapping[str, Json | None]) -> dict[str, Json | None]:
    """A member is content with what preemption has left it, which must not read as the whole workload's success.

    A copy that has gone counts as one that has yet to report, and a share that has shrunk is not available.
    """

    def as_short(condition: Json) -> Json:
        return condition | _PREEMPTED if condition.get("type") == "Available" else condition

    found = dict(statuses)
    for cluster in preempted_from(binding):
        if (status := found.setdefault(cluster, None)) and (conditions := objects_at(status, "conditions")):
            found[cluster] = status | {"conditions": list(map(as_short, conditions))}
    return found


def _is_bound(template_uid: str, binding: Binding) -> bool:
    return not template_uid or binding.spec.resource.uid in ("", template_uid)


def _expected(binding: Binding) -> set[str]:
    required = (target for user in binding.spec.required_by for target in user.clusters)
    return {target.name for target in (*binding.spec.clusters, *required)}


def _has_replicas(tracked: TrackedWork, replicas: int) -> bool:
    count = tracked.state.replicas
    return count is None or count >= replicas


def _has_all(tracked: TrackedWork, binding: Binding, targets: Mapping[str, int]) -> bool:
    """Whether the member has the template as the binding knows it, with at least the replicas placed on it."""
    revision = MemberObjectState.of(tracked.manifest).template_revision
    state, placed = BindingState.of(binding), targets.get(tracked.cluster, 0)
    autoscaling = state.autoscaling
    return (
        state.template_revision in (None, revision)
        and tracked.is_current
        and not tracked.is_retired
        and _has_replicas(tracked, placed)
        and not (autoscaling and autoscaling.is_unsent_growth(tracked.cluster, placed, tracked.rescale))
    )
