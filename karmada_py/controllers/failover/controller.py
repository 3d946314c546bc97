"""The `failover` controller: evicts workloads from clusters that fail them, and ends the evictions."""

import asyncio
import logging

from karmada_py.api.binding import Binding, GracefulEvictionTask
from karmada_py.api.cluster import Cluster
from karmada_py.api.conditions import NEEDS_ATTENTION
from karmada_py.api.keys import IGNORE_FAILOVER_PAUSE
from karmada_py.api.meta import find_condition
from karmada_py.controllers.failover.rate_limiter import EvictionRateLimiter
from karmada_py.engine.failover.assessment import Assessment, Timing, assess, is_concerned
from karmada_py.engine.failover.eviction import evicted
from karmada_py.engine.failover.outages import ClusterHealth, Outages
from karmada_py.engine.failover.progress import Progress
from karmada_py.engine.failover.timers import NEVER
from karmada_py.engine.model.binding_state import BindingState
from karmada_py.engine.model.request import clusters_of
from karmada_py.informers.bindings import BindingInformer, template_of, template_subject
from karmada_py.kube.events import Subject
from karmada_py.kube.index import Index
from karmada_py.kube.informer import Informer
from karmada_py.kube.resource import Key
from karmada_py.kube.workqueue import WorkQueue
from karmada_py.manager.context import ControllerContext
from karmada_py.telemetry.failover import FailoverTelemetry

log = logging.getLogger(__name__)

_WORKERS = 16
"""As many as place workloads, so that at a high rate the evictions run ahead of the writes that end earlier moves."""
_CLOSED = {
    Progress.DONE: ("EvictWorkloadFromClusterSucceed", "The move from cluster {} is complete"),
    Progress.CALLED_OFF: ("EvictionCalledOff", "No other cluster could take it, and it may stay on cluster {}"),
}
_OVERDUE = {Progress.MOVING: "its replacement is not healthy yet", Progress.STRANDED: "no other cluster can take it"}


class FailoverController:
    """The reconciler that adds graceful eviction tasks to bindings, and removes them when the move is over."""

    def __init__(self, context: ControllerContext, bindings: BindingInformer, clusters: Informer[Cluster]) -> None:
        self._context = context
        self._settings = context.config.failover
        # Within one probe period every member has been asked, so a fault on our side shows before it evicts.
        self._timing = Timing(self._settings.grace_period_seconds, settle=context.config.members.probe_period_seconds)
        self._bindings = bindings
        self._clusters = clusters
        self._outages = Outages.of((), self._settings.pause_above_dead_share)
        self._health: dict[str, ClusterHealth] = {}
        self._changed: set[str] = set()
        """The clusters whose health has changed since `_outages` was made."""
        self._concerned: dict[Key, Binding] = {}
        self._by_cluster = Index[str, Binding](lambda each: clusters_of(each).union(BindingState.of(each).evicted_from))
        """Only the concerned ones."""
        self._fleet_changed = asyncio.Event()
        self._queue = WorkQueue[Key]("failover")
        self._queue.drop_until_run(lambda key: self._bindings.get(key) is None)
        self._rate_limiter = EvictionRateLimiter(self._settings.evictions_per_second, self._queue.add)
        self._telemetry = FailoverTelemetry(lambda: self._outages, lambda: self._rate_limiter.waiting)
        context.add_backlog_probe(lambda: self._queue.depth)
        self._clusters.subscribe(self._on_cluster)
        self._bindings.subscribe(self._on_binding)

    async def run(self) -> None:
        self._fleet_changed.set()
        async with asyncio.TaskGroup() as group:
            group.create_task(self._follow_fleet())
            group.create_task(self._queue.run(self._reconcile, _WORKERS))
            # What is stored may date from before a restart, and the members may have recovered since.
            await asyncio.sleep(self._timing.settle)
            await self._rate_limiter.run()

    def _on_cluster(self, key: Key, _: Cluster | None, new: Cluster | None) -> None:
        before = self._health.pop(key.name, None)
        if new is not None:
            self._health[key.name] = ClusterHealth.of(new)
        if self._health.get(key.name) != before:
            self._changed.add(key.name)
            self._fleet_changed.set()

    def _on_binding(self, key: Key, _: Binding | None, new: Binding | None) -> None:
        if new is not None and is_concerned(new, self._outages):
            self._by_cluster.update(key, self._concerned.get(key), new)
            self._concerned[key] = new
            self._queue.add(key, priority=_priority(new))
        else:
            self._by_cluster.update(key, self._concerned.pop(key, None), None)
            self._rate_limiter.withdraw(key)

    async def _follow_fleet(self) -> None:
        while True:
            await self._fleet_changed.wait()
            self._fleet_changed.clear()
            self._review_outages()

    def _review_outages(self) -> None:
        was_paused, changed, self._changed = self._outages.is_paused, self._changed, set()
        self._outages = Outages.among(dict(self._health), self._settings.pause_above_dead_share)
        keys = self._by_cluster.any_of(changed)
        if self._outages.is_paused != was_paused:
            self._announce_pause()
            keys = set(self._concerned)
        concerned = [self._concerned[key] for key in sorted(keys)]
        for binding in [*concerned, *self._bindings.on_clusters(changed & self._outages.repelling)]:
            self._on_binding(Key.of(binding), binding, binding)

    async def _reconcile(self, key: Key) -> None:
        binding = self._bindings.get(key)
        if binding is None or binding.metadata.deletion_timestamp or self._bindings.is_unreadable(key):
            self._rate_limiter.withdraw(key)
            return
        now = self._context.now()
        found = assess(binding, self._outages, self._timing, now)
        if found.next_look != NEVER:
            self._queue.add_after(key, (found.next_look - now).total_seconds(), priority=_priority(binding))
        if not found.evictions:
            self._rate_limiter.withdraw(key)
        elif not self._rate_limiter.ask(key, _priority(binding)):
            found.evictions.clear()
        wanted = evicted(found.binding, found.evictions)
        stored = await self._bindings.write(binding, wanted)
        self._announce(stored, found)
        await self._bindings.write_status(stored, stored.replace(status=wanted.status))

    def _announce(self, binding: Binding, found: Assessment) -> None:
        """An Event's topic names the eviction, so that a second one from the same cluster is news again."""
        events, subject = self._context.events, Subject.of(binding)
        for task, progress in found.closed:
            reason, message = _CLOSED[progress]
            message = message.format(task.from_cluster)
            events.normal(subject, reason, message, topic=_topic("end", task))
            if progress is Progress.DONE:
                events.success(template_subject(binding), reason, message, topic=_topic("end", task))
        for task in found.evictions:
            log.info("Evicting %s: %s", template_of(binding), task.message)
            self._telemetry.evicted(task.reason)
            events.warning(subject, task.reason, f"Evicted because {task.message}", topic=_topic("start", task))
        for task, progress in found.overdue:
            message = f"The move from cluster {task.from_cluster} has outlasted its grace period: {_OVERDUE[progress]}"
            events.warning(subject, "EvictionOverdue", message, topic=_topic("end", task))
        if obstacle := find_condition(found.binding.status.conditions, NEEDS_ATTENTION):
            events.warning(subject, obstacle.reason, obstacle.message, topic=NEEDS_ATTENTION)

    def _announce_pause(self) -> None:
        outages = self._outages
        if not outages.is_paused:
            log.info("Evictions go on")
            return
        message = (
            f"Evictions are paused: {outages.dead} of {len(outages.clusters)} members are dead, so the fault may be "
            f'on this side. To evict from a cluster regardless, annotate it with {IGNORE_FAILOVER_PAUSE}="true"'
        )
        log.warning("%s", message)
        for cluster in self._clusters.values():
            if outages.is_dead(cluster.metadata.name):
                self._context.events.warning(Subject.of(cluster), "FailoverPaused", message, topic="failover")


def _priority(binding: Binding) -> int:
    return binding.spec.schedule_priority.priority if binding.spec.schedule_priority else 0


def _topic(phase: str, task: GracefulEvictionTask) -> str:
    return f"{phase} of the eviction from {task.from_cluster} at {task.creation_timestamp}"
