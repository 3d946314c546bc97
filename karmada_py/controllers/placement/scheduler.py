"""The scheduler's part of a reconcile: decide, reserve, bind."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import replace

from karmada_py.api.binding import Binding
from karmada_py.api.config.extenders import Extender
from karmada_py.api.keys import TRACE_ANNOTATION
from karmada_py.controllers.placement.binders import bind_through
from karmada_py.controllers.placement.events import announce, placement_of
from karmada_py.controllers.placement.extenders.client import ExtenderFailed
from karmada_py.controllers.placement.extenders.clients import Panel
from karmada_py.controllers.placement.queue import PlacementQueue
from karmada_py.controllers.placement.unschedulable import Waiting
from karmada_py.engine.framework.extenders import Consultation
from karmada_py.engine.framework.observer import Notes
from karmada_py.engine.model.request import Request, key_of
from karmada_py.engine.model.triggers import Trigger
from karmada_py.engine.scheduler.cycle import QUOTA_EXCEEDED
from karmada_py.engine.scheduler.decision import Decision
from karmada_py.engine.scheduler.schedule import SCHEDULER_ERROR
from karmada_py.informers.bindings import Bindings, template_of
from karmada_py.informers.scheduler_cache import FleetState
from karmada_py.kube.errors import Forbidden, Invalid, NotLeader
from karmada_py.manager.context import Host
from karmada_py.telemetry.propagation import current_traceparent
from karmada_py.telemetry.scheduling import SchedulingTelemetry
from karmada_py.telemetry.spans import child_span


class Scheduling:
    def __init__(self, host: Host, queue: PlacementQueue) -> None:
        self._host, self._queue = host, queue
        self._bindings, self._fleet = host.shared(Bindings), host.shared(FleetState)
        self.telemetry = SchedulingTelemetry(self._pending)
        self._waiting = Waiting(host, queue, lambda: self.telemetry.queued("ClusterChanged"))
        self._panel = Panel(host.config.extenders)
        host.in_background(self._close_with_the_process)

    async def schedule(self, existing: Binding | None, wanted: Binding, notes: Notes) -> Binding:
        """Writes `wanted`, with a decision in it if that is ours to make, and returns what is stored."""
        started = time.perf_counter()
        consultation = Consultation(self._panel.extenders, wanted)
        if consultation.binders:
            existing = wanted = await self._bindings.write(existing, with_trace(existing, wanted))
        if consultation.advisers:
            with self._queue.stepping_aside():
                await self._panel.consult(consultation, self._fleet.snapshot, wanted)
        decision = self._decide(wanted, consultation)
        if decision is None:
            self._waiting.forget(key_of(wanted))
            return await self._bindings.write(existing, with_trace(existing, wanted))
        written = False
        try:
            with child_span("bind", {"binding": str(key_of(wanted)), "placement": placement_of(decision)}):
                decision, stored = await self._bind(existing, decision, consultation.binders)
            written = True
        finally:
            if decision.is_new or not decision.is_placed:
                self.telemetry.attempted(decision, time.perf_counter() - started, written=written)
        notes.update(outcome=decision.reason, trigger=decision.trigger.value)
        notes.update(replicas=wanted.spec.replicas, clusters=len(decision.clusters))
        return stored

    def _decide(self, binding: Binding, consultation: Consultation) -> Decision | None:
        decision = self._fleet.snapshot.decide(binding, self.telemetry, consultation)
        if decision and (unknown := next(filter(self._fleet.is_unknown, decision.request.current), None)):
            if decision.trigger is Trigger.REPAIR:
                return None
            return _failed(decision, f"it runs on the Cluster {unknown}, which cannot be read; see its Events")
        return decision

    async def _bind(
        self, existing: Binding | None, decision: Decision, binders: Sequence[Extender]
    ) -> tuple[Decision, Binding]:
        """A decision that cannot be written becomes a refusal, which is retried and says why."""
        try:
            return decision, await self._write(existing, decision, binders if decision.is_new else ())
        except ExtenderFailed as error:
            existing = self._bindings.get(decision.request.key) or decision.request.binding  # as the binder left it
            refusal = _failed(replace(decision, request=Request.of(existing)), str(error))
        except (Forbidden, Invalid) as error:
            if not decision.is_new or error.has_cause("NamespaceTerminating"):
                raise
            refusal = _failed(decision, str(error))
            if error.status.get("reason") == QUOTA_EXCEEDED:  # Karmada's webhook, which will not say when there is room
                refusal = replace(refusal, reason=QUOTA_EXCEEDED)
                self._queue.retry(template_of(decision.request.binding))
        return refusal, await self._write(existing, refusal, ())

    async def _write(self, existing: Binding | None, decision: Decision, binders: Sequence[Extender]) -> Binding:
        """Without a binder, at most two writes: the spec with the placement in it, then the status."""
        self._waiting.note(decision)
        if decision.reason == SCHEDULER_ERROR:
            self.telemetry.queued("ScheduleAttemptFailure")
            self._queue.retry(template_of(decision.request.binding))
        if existing is decision.request.binding and self._waiting.postpones(decision):
            return existing
        with self._fleet.reserved(decision) as wanted, self._waiting.writing(wanted):
            if existing and binders:
                if not self._host.may_write():
                    raise NotLeader("not asking an extender to bind, because this process does not hold the lease")
                with self._queue.stepping_aside():
                    existing, wanted = await bind_through(binders, self._panel, self._bindings, existing, wanted)
            stored = await self._bindings.write(existing, with_trace(existing, wanted))
        status = wanted.status
        if decision.is_placed:
            status = status.replace(scheduler_observed_generation=stored.metadata.generation)
        try:
            return await self._bindings.write_status(stored, stored.replace(status=status))
        finally:  # the placement stands even if its status has to be written again
            announce(self._host.events, decision, stored)

    async def _close_with_the_process(self) -> None:
        try:
            await asyncio.Future()
        finally:
            await self._panel.close()

    def _pending(self) -> dict[str, int]:
        return {"active": self._queue.depth, "backoff": self._queue.delayed, "unschedulable": len(self._waiting)}


def with_trace(existing: Binding | None, wanted: Binding) -> Binding:
    """Notes this trace on a binding that is being written anyway, so that delivery can continue it."""
    if existing is not None and (existing.metadata, existing.spec) == (wanted.metadata, wanted.spec):
        return wanted
    annotations = {key: text for key, text in wanted.metadata.annotations.items() if key != TRACE_ANNOTATION}
    if traceparent := current_traceparent():
        annotations[TRACE_ANNOTATION] = traceparent
    return wanted.replace(metadata=wanted.metadata.replace(annotations=annotations))


def _failed(decision: Decision, message: str) -> Decision:
    return Decision(decision.request, decision.trigger, decision.request.current, SCHEDULER_ERROR, message)
