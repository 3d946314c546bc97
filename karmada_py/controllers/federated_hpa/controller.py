"""The `federated-hpa` controller: evaluates each FederatedHPA once a period, and writes its target's `scale`."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass

from opentelemetry.trace import SpanKind

from karmada_py.api.cluster import Cluster
from karmada_py.api.federated_hpa import FederatedHPA
from karmada_py.api.meta import find_condition
from karmada_py.controllers.federated_hpa.scale import Scale
from karmada_py.controllers.federated_hpa.sources import ReadingSource
from karmada_py.engine.failover.outages import ClusterHealth
from karmada_py.engine.federated_hpa.behavior import History
from karmada_py.engine.federated_hpa.conditions import ABLE_TO_SCALE, HOLDS, condition, is_trouble
from karmada_py.engine.federated_hpa.decision import Decision, decide, standing_back, taking_over
from karmada_py.engine.federated_hpa.readings import MemberReading, MetricsQuery
from karmada_py.engine.federated_hpa.shares import Shares, kept_count
from karmada_py.engine.federated_hpa.targets import (
    Obstacle,
    awaiting_opt_in,
    invalid_spec,
    is_same_request,
    outranked,
    target_of,
)
from karmada_py.engine.framework.observer import Attributes
from karmada_py.informers.bindings import BindingInformer
from karmada_py.informers.federated_autoscalers import FederatedHPAInformer
from karmada_py.kube.errors import Conflict, Forbidden, Invalid, NotFound
from karmada_py.kube.events import Subject
from karmada_py.kube.informer import Informer
from karmada_py.kube.patch import merge_patch_between
from karmada_py.kube.resource import Key
from karmada_py.kube.workqueue import WorkQueue
from karmada_py.manager.context import ControllerContext
from karmada_py.telemetry.federated_hpa import DecisionTelemetry, decision_attributes, reading_attributes
from karmada_py.telemetry.spans import child_span, root_span
from karmada_py.workloads.template import TemplateKey

log = logging.getLogger(__name__)

_WORKERS = 32  # they mostly wait for members


@dataclass(frozen=True, slots=True)
class _Last:
    """A FederatedHPA's last decision, whose history holds only for the same object and target."""

    identity: tuple[str, TemplateKey]
    decision: Decision


class FederatedHPAController:
    """The reconciler of FederatedHPAs. It sets only the template's count, which the scheduler then places."""

    def __init__(
        self,
        context: ControllerContext,
        hpas: FederatedHPAInformer,
        bindings: BindingInformer,
        clusters: Informer[Cluster],
        source: ReadingSource,
    ) -> None:
        self._context, self._settings = context, context.config.federated_hpa
        self._hpas, self._bindings, self._clusters, self._source = hpas, bindings, clusters, source
        self._queue = WorkQueue[Key]("federated-hpa")
        self._queue.drop_until_run(lambda key: hpas.objects.get(key) is None)
        self._last: dict[Key, _Last] = {}
        self._telemetry = DecisionTelemetry(
            lambda: {str(key): each.decision for key, each in self._last.copy().items()}
        )
        hpas.objects.subscribe(self._on_hpa)

    async def run(self) -> None:
        await self._hpas.wait_for_templates()
        await self._queue.run(self._reconcile, _WORKERS)

    def _on_hpa(self, key: Key, old: FederatedHPA | None, new: FederatedHPA | None) -> None:
        if not (old and new and is_same_request(old, new)):
            self._queue.add(key)

    async def _reconcile(self, key: Key) -> None:
        if (hpa := self._hpas.in_force(key)) is None:
            self._last.pop(key, None)
            return
        try:
            attributes: Attributes = {"autoscaler": str(key), "workload": str(target_of(hpa))}
            with root_span("autoscale", attributes):
                decision = await self._autoscale(hpa)
                attributes |= decision_attributes(decision)
            self._last[key] = _Last((hpa.metadata.uid, target_of(hpa)), decision)
            self._telemetry.decided(decision)
            self._announce(hpa, decision)
            await self._write_status(hpa, decision)
        finally:
            self._queue.add_after(key, self._settings.sync_period_seconds)

    async def _autoscale(self, hpa: FederatedHPA) -> Decision:
        obstacle = self._obstacle(hpa)
        bindings = self._bindings.of_template(target_of(hpa))
        shares = Shares.of(bindings[0], self._is_dead) if bindings else None
        readings = await self._read(hpa, shares) if shares and not obstacle else {}
        # Read last, so that the count is fresh however long the members took.
        try:
            client, discovery = self._context.client, self._context.discovery
            scale = await Scale.read(client, discovery, hpa.metadata.namespace, hpa.spec.scale_target_ref)
        except (NotFound, Forbidden) as error:
            cause = Obstacle("FailedGetScale", f"Cannot read the target's count: {error}")
            return standing_back(0, *(obstacle or cause)).saying(condition(ABLE_TO_SCALE, False, *cause))
        if obstacle or shares is None:
            return standing_back(scale.replicas, *(obstacle or ("NotPropagated", "No policy has placed the target")))
        if self._has_changed(hpa):
            raise Conflict(f"the FederatedHPA {Key.of(hpa)} has changed", 409, {})
        now = self._context.now()
        history = self._history(hpa) or History.resumed(hpa, scale.replicas, now)
        decision = decide(hpa.spec, scale.replicas, shares, readings, history, self._settings, now)
        if decision.history and (kept := kept_count(bindings[0], scale.replicas)):
            decision = taking_over(scale.replicas, kept)
        if decision.desired == decision.current:
            return decision
        try:
            await scale.write(decision.desired)
        except (NotFound, Forbidden, Invalid) as error:
            return decision.refused(str(error))
        return decision.carried_out(now)

    def _obstacle(self, hpa: FederatedHPA) -> Obstacle | None:
        if self._hpas.is_asleep(hpa):
            return awaiting_opt_in(hpa)
        target = target_of(hpa)
        return invalid_spec(hpa) or self._hpas.left_to_members(target) or outranked(hpa, self._hpas.of_target(target))

    def _has_changed(self, hpa: FederatedHPA) -> bool:
        latest = self._hpas.in_force(Key.of(hpa))
        return latest is None or not is_same_request(hpa, latest)

    def _history(self, hpa: FederatedHPA) -> History | None:
        last = self._last.get(Key.of(hpa))
        return last.decision.history if last and last.identity == (hpa.metadata.uid, target_of(hpa)) else None

    def _is_dead(self, name: str) -> bool:
        cluster = self._clusters.get(Key("", name))
        return cluster is None or ClusterHealth.of(cluster).death is not None

    async def _read(self, hpa: FederatedHPA, shares: Shares) -> dict[str, MemberReading]:
        spec = hpa.spec
        query = MetricsQuery(
            namespace=hpa.metadata.namespace, target=spec.scale_target_ref, metrics=spec.metrics_in_force
        )

        async def read(cluster: str) -> MemberReading:
            attributes: Attributes = {"cluster": cluster}
            with child_span("read metrics", attributes, SpanKind.CLIENT):
                reading = await self._source.read(cluster, query)
                attributes |= reading_attributes(reading)
            return reading

        return dict(zip(shares.live, await asyncio.gather(*map(read, shares.live)), strict=True))

    def _announce(self, hpa: FederatedHPA, decision: Decision) -> None:
        """An Event for each change of the count, and for each condition that comes to hold the count back."""
        events, subject = self._context.events, Subject.of(hpa)
        moment = self._context.now().isoformat()  # as a topic, it keeps the recorder from taking an Event for a repeat
        if decision.desired != decision.current:
            log.info("%s: %s", target_of(hpa), decision.summary)
            events.normal(subject, "SuccessfulRescale", decision.summary, topic=moment)
        for new in decision.conditions:
            old = find_condition(hpa.status.conditions, new.type)
            if is_trouble(new) and (old is None or (old.reason, old.message) != (new.reason, new.message)):
                events.warning(subject, new.reason, new.message, topic=new.type)
            elif not is_trouble(new) and old and is_trouble(old):
                events.normal(subject, new.reason, new.message, topic=new.type)
            elif new.reason in HOLDS and (old is None or old.reason != new.reason):
                events.normal(subject, new.reason, f"{new.message}. {decision.summary}", topic=new.type)

    async def _write_status(self, hpa: FederatedHPA, decision: Decision) -> None:
        """With no resourceVersion: nobody else writes it, and an edit of the spec must not lose `lastScaleTime`."""
        status = decision.status(hpa.status, hpa.metadata.generation, self._context.now())
        if patch := merge_patch_between(hpa.status.to_json(), status.to_json()):
            patch["desiredReplicas"] = status.desired_replicas  # Karmada's CRD requires it, even if it is 0
            informer, body = self._hpas.objects, {"metadata": {"uid": hpa.metadata.uid}, "status": patch}
            with suppress(NotFound):
                informer.observe(
                    await self._context.client.merge_patch(informer.resource, Key.of(hpa), body, subresource="status")
                )
