"""The part of the `failover` controller that keeps the records of displaced workloads, and carries out `failback`."""

import asyncio
import logging
import time
from collections import defaultdict

from karmada_py.api.binding import Binding
from karmada_py.api.cluster import Cluster
from karmada_py.controllers.failover.rate_limiter import EvictionRateLimiter
from karmada_py.engine.failover.outages import ClusterHealth
from karmada_py.engine.failover.timers import NEVER
from karmada_py.engine.maintenance.failback import DISPLACED, has_records, next_step, returned
from karmada_py.engine.model.binding_state import BindingState
from karmada_py.engine.model.displacement import runs_pods
from karmada_py.engine.model.time_limit import time_limit
from karmada_py.engine.queue.order import priority_of
from karmada_py.informers.bindings import BindingInformer, template_of
from karmada_py.informers.scheduler_cache import SchedulerCache
from karmada_py.kube.debouncer import Debouncer
from karmada_py.kube.events import Subject
from karmada_py.kube.informer import Informer
from karmada_py.kube.resource import Key
from karmada_py.kube.workqueue import WorkQueue
from karmada_py.manager.context import ControllerContext
from karmada_py.telemetry.maintenance import failback_counter
from karmada_py.telemetry.spans import root_span

log = logging.getLogger(__name__)

_WORKERS = 2
_RETRY_PAUSE_PER_BINDING = 0.05


class FailbackController:
    """The reconciler of displaced bindings. When a failback is due, it asks the scheduler for the home placement."""

    def __init__(
        self, context: ControllerContext, bindings: BindingInformer, clusters: Informer[Cluster], cache: SchedulerCache
    ) -> None:
        self._context, self._bindings, self._snapshot = context, bindings, cache.snapshot
        self._queue = WorkQueue[Key]("failback")
        self._queue.drop_until_run(lambda key: self._bindings.get(key) is None)
        self._rate_limiter = EvictionRateLimiter(context.config.failover.evictions_per_second, self._queue.add)
        self._health: dict[str, ClusterHealth] = {}
        self._displaced_from = defaultdict[str, set[Key]](set)
        self._blocked: set[Key] = set()
        """The bindings whose failback is due, and that a change in the fleet may let go back."""
        self._failbacks = failback_counter()
        retry = Debouncer(self._retry_blocked, lambda: _RETRY_PAUSE_PER_BINDING * len(self._blocked))
        cache.subscribe(lambda _: retry.request() if self._blocked else None)
        clusters.subscribe(self._on_cluster)
        bindings.subscribe(self._on_binding)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self._queue.run(self._reconcile, _WORKERS))
            # What is stored may date from before a restart, and the members may have failed since.
            await asyncio.sleep(self._context.config.members.probe_period_seconds)
            await self._rate_limiter.run()

    def _on_cluster(self, key: Key, _: Cluster | None, new: Cluster | None) -> None:
        before = self._health.pop(key.name, None)
        if new is not None:
            self._health[key.name] = ClusterHealth.of(new)
        if self._health.get(key.name) != before:
            for binding in self._displaced_from.get(key.name, ()):
                self._queue.add(binding)

    def _on_binding(self, key: Key, old: Binding | None, new: Binding | None) -> None:
        for name in BindingState.of(old).displaced_from if old else ():
            self._displaced_from[name].discard(key)
        if new is not None and has_records(new):
            for name in BindingState.of(new).displaced_from:
                self._displaced_from[name].add(key)
            self._queue.add(key)
        else:
            self._blocked.discard(key)
            self._rate_limiter.withdraw(key)

    def _retry_blocked(self) -> None:
        for key in self._blocked:
            self._queue.add(key)

    async def _reconcile(self, key: Key) -> None:
        binding, now = self._bindings.get(key), self._context.now()
        if binding is None or binding.metadata.deletion_timestamp or self._bindings.is_unreadable(key):
            return
        with self._queue.resting_after(), time_limit(time.monotonic):
            step = next_step(binding, self._health, self._snapshot, now)
        (self._blocked.add if step.obstacle else self._blocked.discard)(key)
        if step.next_look != NEVER:
            self._queue.add_after(key, (step.next_look - now).total_seconds())
        if not step.returning_to:
            self._rate_limiter.withdraw(key)
        # What supports the workloads takes no turn, so that it is back before they are.
        elif not runs_pods(binding) or self._rate_limiter.ask(key, priority_of(binding)):
            await self._fail_back(binding, returned(step, now), ", ".join(step.returning_to))
            return
        await self._write(binding, step.binding)
        if step.obstacle:
            self._context.events.warning(Subject.of(binding), "FailbackBlocked", step.obstacle.message, topic=DISPLACED)

    async def _fail_back(self, binding: Binding, wanted: Binding, clusters: str) -> None:
        with root_span("fail back", {"workload": str(template_of(binding)), "cluster": clusters}):
            stored = await self._bindings.write(binding, wanted)
        log.info("Bringing %s back to %s", template_of(binding), clusters)
        self._failbacks.add(1)
        topic = f"failback {stored.metadata.generation}"
        self._context.events.normal(Subject.of(stored), "Failback", f"It is going back to {clusters}", topic=topic)

    async def _write(self, binding: Binding, wanted: Binding) -> None:
        stored = await self._bindings.write(binding, wanted)
        await self._bindings.write_status(stored, stored.replace(status=wanted.status))
