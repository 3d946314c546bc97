"""One reconcile a template: match it to a policy, schedule it, and write only the difference."""

import asyncio
from contextlib import nullcontext
from typing import TYPE_CHECKING

from karmada_py.api.binding import Binding
from karmada_py.api.conditions import SCHEDULED, is_scheduled
from karmada_py.api.meta import find_condition
from karmada_py.controllers.placement.queue import SchedulingQueue
from karmada_py.controllers.placement.scheduler import SchedulerReconciler, with_trace
from karmada_py.engine.framework.observer import Notes
from karmada_py.engine.model.request import mobility_of
from karmada_py.informers.bindings import BindingInformer, template_of
from karmada_py.kube.errors import Forbidden, NotFound
from karmada_py.kube.resource import Key
from karmada_py.manager.context import ControllerContext
from karmada_py.telemetry.spans import root_span
from karmada_py.workloads.template import TemplateKey

if TYPE_CHECKING:  # these bring kopf and most of delivery with them
    from karmada_py.controllers.placement.detector import DetectorReconciler
    from karmada_py.controllers.placement.recovery import PlacementRecovery


class PlacementController:
    def __init__(
        self,
        context: ControllerContext,
        bindings: BindingInformer,
        queue: SchedulingQueue,
        detector: "DetectorReconciler | None",
        recovery: "PlacementRecovery | None",
        scheduler: SchedulerReconciler | None,
    ) -> None:
        self._bindings, self._queue = bindings, queue
        self._detector, self._recovery, self._scheduler = detector, recovery, scheduler
        self._writing: set[Key] = set()
        self._bindings.subscribe(self._on_binding)
        context.add_busy_probe(lambda: not self._queue.idle.is_set())

    async def run(self) -> None:
        if self._detector:
            await self._detector.wait_until_synced()
        self._queue.is_open = True
        for binding in sorted(self._bindings, key=template_of):
            is_routine = is_scheduled(binding) and not (self._detector and self._detector.has_changed_since(binding))
            (self._queue.add_routine if is_routine else self._queue.add_binding)(binding)
        async with asyncio.TaskGroup() as group:
            if self._detector:
                self._detector.add_unbound()
                group.create_task(self._detector.statuses.run())
            group.create_task(self._queue.run(self._reconcile))

    async def _reconcile(self, key: TemplateKey) -> None:
        notes: Notes = {"workload": str(key)}
        noting_denial = self._detector.statuses.noting_denial(key) if self._detector else nullcontext()
        with root_span("reconcile", notes), noting_denial:
            bindings = iter(self._bindings.of_template(key))
            existing = next(bindings, None)
            wanted = await self._detector.wanted(key, existing, notes) if self._detector else existing
            await self._write(existing, wanted, notes)
            for binding in bindings:
                await self._write(binding, binding, {})

    async def _write(self, existing: Binding | None, wanted: Binding | None, notes: Notes) -> None:
        if wanted is None or self._bindings.is_unreadable(key := Key.of(wanted)):
            return
        if self._recovery:
            if seconds := self._recovery.seconds_to_wait(wanted):
                self._queue.add_after(wanted, seconds)
                return
            wanted = self._recovery.completed(wanted)
        self._writing.add(key)
        try:
            if self._scheduler:
                stored = await self._scheduler.schedule(existing, wanted, notes)
            else:
                stored = await self._bindings.write(existing, with_trace(existing, wanted))
        except (NotFound, Forbidden) as error:
            # The binding, or its whole namespace, is on its way out; that event will tell what is left to do.
            if not error.has_cause("NamespaceTerminating"):
                raise
            return
        finally:
            self._writing.discard(key)
            if self._scheduler:
                self._scheduler.telemetry.flush()
        if (cached := self._bindings.get(key)) is not stored:
            self._on_binding(key, stored, cached)

    def _on_binding(self, key: Key, old: Binding | None, new: Binding | None) -> None:
        """Our own writes, and those of delivery to the status, need no second look."""
        if (
            key in self._writing
            or not self._queue.is_open
            or (old and new and _watched_fields(old) == _watched_fields(new))
        ):
            return
        for binding in filter(None, (old, new)):
            self._queue.add_binding(binding)
        if self._scheduler and new:
            self._scheduler.telemetry.queued("BindingUpdate" if old else "BindingAdd")


def _watched_fields(binding: Binding) -> object:
    meta, status = binding.metadata, binding.status
    said = find_condition(status.conditions, SCHEDULED), status.last_scheduled_time, mobility_of(binding)
    return meta.uid, meta.generation, meta.labels, meta.annotations, meta.owner_references, said
