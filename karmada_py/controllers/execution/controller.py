"""The `execution` controller: makes each member hold its Works. Each has its own queue, so none delays another."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from karmada_py.controllers.execution.applier import Applier
from karmada_py.controllers.execution.dependency_gate import DependencyGate
from karmada_py.controllers.execution.dispatch import PAUSED, SUSPENDED, Obstacle, dispatch, status_after
from karmada_py.controllers.execution.namespaces import MemberNamespaces
from karmada_py.controllers.execution.pause import Pause
from karmada_py.controllers.execution.reports import PendingReports
from karmada_py.controllers.execution.work_deleter import WorkDeleter, must_go
from karmada_py.engine.delivery.tracked_work import GROWN_FROM, TrackedWork
from karmada_py.informers.destinations import DestinationInformer
from karmada_py.informers.member_clients import MemberClients
from karmada_py.informers.member_objects import MemberObject, MemberObjects, MemberView
from karmada_py.informers.templates import Api, TemplateInformer
from karmada_py.informers.works import WorkInformer
from karmada_py.kube.errors import KubeError
from karmada_py.kube.events import Subject
from karmada_py.kube.resource import Key
from karmada_py.kube.tasks import start_task
from karmada_py.kube.workqueue import WorkQueue
from karmada_py.manager.context import ControllerContext
from karmada_py.workloads.template import TemplateKey

log = logging.getLogger(__name__)

_WORKERS_PER_MEMBER = 8
_KINDS_PERIOD_SECONDS = 60


@dataclass(slots=True)
class _MemberQueue:
    queue: WorkQueue[Key]
    reports: PendingReports
    changed: asyncio.Event = field(default_factory=asyncio.Event)
    """Set when the member's watches may have to start or stop."""


class ExecutionController:
    def __init__(self, context: ControllerContext) -> None:
        self._context = context
        self._kinds, self._works = context.shared(TemplateInformer).kinds, context.shared(WorkInformer)
        self._members, self._objects = context.shared(MemberClients), context.shared(MemberObjects)
        self._destinations = context.shared(DestinationInformer)
        self._queues: dict[str, _MemberQueue] = {}
        self._unstarted = asyncio.Queue[str]()
        self._apis: frozenset[Api] = frozenset()
        self._reporting: set[Key] = set()
        self._pause = Pause(context, self._on_resume)
        self._deleter = WorkDeleter(context, self._pause, self._wake)
        self._namespaces = MemberNamespaces(context, self._pause)
        self._gate = DependencyGate(context, self._wake)
        self._works.subscribe(self._on_work)
        self._objects.subscribe(self._on_member_object)
        self._destinations.subscribe(self._on_member)
        self._members.subscribe(self._on_member)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self._namespaces.run(), name="namespaces on members")
            while True:
                cluster = await self._unstarted.get()
                group.create_task(self._serve(cluster), name=f"execution on {cluster}")

    async def _serve(self, cluster: str) -> None:
        """Works on a member's queue and keeps its watches right, until the member and its Works are gone."""
        member = self._queues[cluster]
        working = start_task(member.queue.run(self._reconcile, _WORKERS_PER_MEMBER), f"the queue of {cluster}")
        reporting = start_task(member.reports.run(), f"the status reports of {cluster}")
        try:
            while not self._destinations.is_gone(cluster) or self._works.on_cluster(cluster):
                member.changed.clear()
                await self._watch_kinds(cluster)
                with suppress(TimeoutError):
                    async with asyncio.timeout(_KINDS_PERIOD_SECONDS):
                        await member.changed.wait()
            del self._queues[cluster]
        finally:
            working.cancel()
            reporting.cancel()
            self._objects.close(cluster)

    async def _watch_kinds(self, cluster: str) -> None:
        """The kinds of the whole fleet's Works, so that a copy is found even if its own Work was lost."""
        if (view := self._view(cluster)) is None:
            return
        view.unwatch_all_but(self._apis)
        for api in sorted(self._apis):
            try:
                await view.watch(api)
            except KubeError as error:
                log.debug("%s", error)

    def _view(self, cluster: str) -> MemberView | None:
        """None unless it is a Push member that is ready. What was cached before an outage is not trusted after it."""
        connection = self._members.get(cluster)
        if connection is None or not self._destinations.is_ready(cluster):
            self._objects.close(cluster)
            return None
        return self._objects.view(connection)

    async def _reconcile(self, key: Key) -> None:
        # A worker may wake just ahead of its cancellation, and would open a closed view again.
        if (tracked := self._works.get(key)) is None or self._context.stop_requested.is_set():
            return
        work, destination, view = tracked.work, self._destinations.get(tracked.cluster), self._view(tracked.cluster)
        if destination is None and not self._destinations.is_gone(tracked.cluster):
            return
        applier = (
            Applier(tracked, view, self._kinds, self._namespaces, self._pause, self._context.events) if view else None
        )
        if work.metadata.deletion_timestamp is not None:
            has_agent = destination and destination.is_pull and (destination.is_ready or not destination.leaving_since)
            if not has_agent:
                await self._deleter.drop(work)
        elif must_go(tracked, destination):
            await self._deleter.retire(tracked, destination, applier)
        elif applier is not None:
            await self._dispatch(tracked, applier)

    async def _dispatch(self, tracked: TrackedWork, applier: Applier) -> None:
        work = tracked.work

        def may_send() -> bool:
            latest = self._works.get(Key.of(work))
            is_latest = latest is not None and latest.work.metadata.generation == work.metadata.generation
            return is_latest and self._obstacle(tracked) is None and not self._gate.must_wait(tracked)

        outcome = await dispatch(work, applier, self._kinds, may_send)
        obstacle = self._obstacle(tracked)
        if outcome.is_withheld and obstacle is None:
            return  # it is about to be looked at again
        member = self._queues.get(tracked.cluster)
        if member and not outcome.problems and not self._is_awaited(tracked):
            if outcome.has_sent:
                member.reports.add(Key.of(work))
            if Key.of(work) in member.reports:
                return
        if member and outcome.problems:
            message = "; ".join(outcome.problems)
            if tracked.applied is None or tracked.applied.message != message:
                log.warning("Cannot deliver to cluster %s: %s", tracked.cluster, message)
            self._context.events.warning(Subject.of(work), "SyncFailed", message, topic="apply")
            member.queue.retry(Key.of(work))
        self._reporting.add(Key.of(work))
        try:
            await self._works.write_status(work, status_after(work, outcome, obstacle, self._context.now()))
        finally:
            self._reporting.discard(Key.of(work))

    def _is_awaited(self, tracked: TrackedWork) -> bool:
        """Whether a move, or a workload that depends on it, goes on only once its status is written."""
        return GROWN_FROM in tracked.annotations or bool(tracked.template and self._works.needing(tracked.template))

    def _obstacle(self, tracked: TrackedWork) -> Obstacle | None:
        if tracked.work.spec.suspend_dispatching:
            return SUSPENDED
        return PAUSED if self._pause.is_on else None

    def _member_queue(self, cluster: str) -> _MemberQueue:
        if cluster not in self._queues:
            queue = WorkQueue[Key](f"execution on {cluster}")
            reports = PendingReports(self._context.config.delivery, self._context.busy, partial(queue.add, priority=-1))
            self._queues[cluster] = _MemberQueue(queue, reports)
            self._unstarted.put_nowait(cluster)
        return self._queues[cluster]

    def _wake(self, tracked: TrackedWork, seconds: float = 0) -> None:
        if tracked.cluster and seconds:
            self._member_queue(tracked.cluster).queue.add_after(Key.of(tracked.work), seconds)
        elif tracked.cluster:
            self._member_queue(tracked.cluster).queue.add(Key.of(tracked.work))

    def _on_work(self, key: Key, old: TrackedWork | None, new: TrackedWork | None) -> None:
        if self._works.apis.keys() != self._apis:
            self._apis = frozenset(self._works.apis)
            for member in self._queues.values():
                member.changed.set()
        if old and new and key in self._reporting and _orders(old) == _orders(new):
            return  # the echo of our own status
        if new is not None:
            self._wake(new)
        elif old is not None:
            self._pause.forget(old.work)

    def _on_member_object(self, cluster: str, key: TemplateKey, *change: MemberObject | None) -> None:
        named = [self._works.get(each.work) for each in change if each]
        for tracked in (*named, self._works.of_template(key).get(cluster)):
            if tracked is None or tracked.cluster != cluster:
                continue
            # A pending report will look at the object anyway; only its loss cannot wait for that.
            if change[-1] is None or Key.of(tracked.work) not in self._member_queue(cluster).reports:
                self._wake(tracked, self._context.config.delivery.status_interval_seconds)

    def _on_member(self, cluster: str) -> None:
        self._member_queue(cluster).changed.set()
        for tracked in self._works.on_cluster(cluster):
            self._wake(tracked)

    def _on_resume(self) -> None:
        self._namespaces.sync_all()
        for tracked in self._works.values():
            self._wake(tracked)


def _orders(tracked: TrackedWork) -> object:
    meta = tracked.work.metadata
    return meta.uid, meta.generation, meta.annotations, meta.finalizers, meta.deletion_timestamp
