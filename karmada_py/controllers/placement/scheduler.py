"""The scheduler's part of a reconcile: decide, reserve, bind."""

import time
from collections.abc import Sequence
from dataclasses import replace

from karmada_py.api.binding import Binding
from karmada_py.api.config.extenders import Extender
from karmada_py.controllers.placement.binders import bind_through
from karmada_py.controllers.placement.events import announce, placement_of
from karmada_py.controllers.placement.extenders.client import ExtenderFailed
from karmada_py.controllers.placement.extenders.clients import ExtenderClients
from karmada_py.controllers.placement.queue import SchedulingQueue
from karmada_py.controllers.placement.unschedulable import UnschedulableQueue
from karmada_py.engine.framework.extenders import ExtenderState
from karmada_py.engine.framework.observer import Notes
from karmada_py.engine.model.binding_state import BindingState
from karmada_py.engine.model.request import Request, key_of
from karmada_py.engine.model.triggers import Trigger
from karmada_py.engine.scheduler.cycle import QUOTA_EXCEEDED
from karmada_py.engine.scheduler.decision import SCHEDULER_ERROR, Decision
from karmada_py.informers.bindings import BindingInformer, template_of
from karmada_py.informers.scheduler_cache import SchedulerCache
from karmada_py.kube.errors import Forbidden, Invalid, NotLeader
from karmada_py.manager.context import ControllerContext
from karmada_py.telemetry.propagation import current_traceparent
from karmada_py.telemetry.scheduling import SchedulingTelemetry
from karmada_py.telemetry.spans import child_span


class SchedulerReconciler:
    def __init__(
        self, context: ControllerContext, bindings: BindingInformer, cache: SchedulerCache, queue: SchedulingQueue
    ) -> None:
        self._context, self._queue = context, queue
        self._bindings, self._fleet = bindings, cache
        self.telemetry = SchedulingTelemetry(self._pending)
        self._unschedulable = UnschedulableQueue(
            context, bindings, cache, queue, lambda: self.telemetry.queued("ClusterChanged")
        )
        self._extenders = ExtenderClients(context.config.extenders)
        context.on_exit.push_async_callback(self._extenders.close)

    async def schedule(self, existing: Binding | None, wanted: Binding, notes: Notes) -> Binding:
        """Writes `wanted`, with a decision in it if that is ours to make, and returns what is stored."""
        started = time.perf_counter()
        consultation = ExtenderState(self._extenders.extenders, wanted)
        if consultation.binders:
            existing = wanted = await self._bindings.write(existing, with_trace(existing, wanted))
        if consultation.advisers:
            with self._queue.stepping_aside():
                await self._extenders.consult(consultation, self._fleet.snapshot, wanted)
        decision = self._decide(wanted, consultation)
        if decision is None:
            self._unschedulable.forget(key_of(wanted))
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

    def _decide(self, binding: Binding, consultation: ExtenderState) -> Decision | None:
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
        self._unschedulable.note(decision)
        if decision.reason == SCHEDULER_ERROR:
            self.telemetry.queued("ScheduleAttemptFailure")
            self._queue.retry(template_of(decision.request.binding))
        if existing is decision.request.binding and self._unschedulable.postpones(decision):
            return existing
        with self._fleet.assume(decision) as wanted, self._unschedulable.writing(wanted):
            if existing and binders:
                if not self._context.may_write():
                    raise NotLeader("not asking an extender to bind, because this process does not hold the lease")
                with self._queue.stepping_aside():
                    existing, wanted = await bind_through(binders, self._extenders, self._bindings, existing, wanted)
            stored = await self._bindings.write(existing, with_trace(existing, wanted))
        status = wanted.status
        if decision.is_placed:
            status = status.replace(scheduler_observed_generation=stored.metadata.generation)
        try:
            return await self._bindings.write_status(stored, stored.replace(status=status))
        finally:  # the placement stands even if its status has to be written again
            announce(self._context.events, decision, stored)

    def _pending(self) -> dict[str, int]:
        return {"active": self._queue.depth, "backoff": self._queue.delayed, "unschedulable": len(self._unschedulable)}


def with_trace(existing: Binding | None, wanted: Binding) -> Binding:
    """Notes this trace on a binding that is being written anyway, so that delivery can continue it."""
    if existing is not None and (existing.metadata, existing.spec) == (wanted.metadata, wanted.spec):
        return wanted
    state = BindingState.of(wanted)
    state.traceparent = current_traceparent() or None
    return state.written_to(wanted)


def _failed(decision: Decision, message: str) -> Decision:
    return Decision(decision.request, decision.trigger, decision.request.current, SCHEDULER_ERROR, message)
