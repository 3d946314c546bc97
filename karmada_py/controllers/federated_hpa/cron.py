"""The `cron-federated-hpa` controller: fires the rules of CronFederatedHPAs."""

import logging
from contextlib import suppress
from dataclasses import replace

from karmada_py.api import keys
from karmada_py.api.base import format_time
from karmada_py.api.cron_federated_hpa import CronFederatedHPA, ExecutionHistory
from karmada_py.api.meta import find_condition
from karmada_py.controllers.federated_hpa.scale import Scale
from karmada_py.engine.federated_hpa import firings
from karmada_py.engine.federated_hpa.conditions import READY, condition, replacing
from karmada_py.engine.federated_hpa.firings import MAX_REPLICAS, MIN_REPLICAS, REPLICAS, Counts, Outcome, spell_counts
from karmada_py.engine.federated_hpa.targets import (
    AWAITING_OPT_IN,
    Obstacle,
    awaiting_opt_in,
    has_run,
    invalid_spec,
    is_same_request,
    overridden_by,
    target_of,
)
from karmada_py.engine.framework.observer import Attributes
from karmada_py.informers.federated_autoscalers import AutoscalerInformer, FederatedHPAInformer
from karmada_py.kube.errors import Forbidden, Invalid, KubeError, NotFound
from karmada_py.kube.events import Subject
from karmada_py.kube.patch import merge_patch_between
from karmada_py.kube.resource import Key
from karmada_py.kube.workqueue import WorkQueue
from karmada_py.manager.context import ControllerContext
from karmada_py.telemetry.federated_hpa import firing_counter
from karmada_py.telemetry.spans import root_span
from karmada_py.workloads.template import TemplateKey

log = logging.getLogger(__name__)

_WORKERS = 8
_LONGEST_SLEEP_SECONDS = 60  # the wall clock may be set, and the target may come or go


class CronFederatedHPAController:
    """The reconciler of CronFederatedHPAs. Its key is the target, so that all the rules for one fire in their order."""

    def __init__(self, context: ControllerContext, hpas: FederatedHPAInformer) -> None:
        self._context, self._hpas = context, hpas
        self._crons = AutoscalerInformer(context, CronFederatedHPA)
        self._queue = WorkQueue[TemplateKey]("cron-federated-hpa")
        self._queue.drop_until_run(lambda target: not self._crons.of_target(target))
        self._firings = firing_counter()
        self._crons.objects.subscribe(self._on_cron)

    async def run(self) -> None:
        await self._hpas.wait_for_templates()
        await self._queue.run(self._reconcile, _WORKERS)

    def _on_cron(self, _: Key, old: CronFederatedHPA | None, new: CronFederatedHPA | None) -> None:
        if new and not (old and is_same_request(old, new)):
            self._queue.add(target_of(new))

    async def _reconcile(self, target: TemplateKey) -> None:
        crons, now = list[CronFederatedHPA](), self._context.now()
        for cron in self._crons.of_target(target):
            if self._hpas.is_asleep(cron):
                await self._report(cron, cron.status.execution_histories, awaiting_opt_in(cron))
            elif mistake := invalid_spec(cron):
                await self._report(cron, firings.stopped(cron), mistake)
            else:
                crons.append(cron)
        if not crons:
            return
        outcomes = firings.settle([firing for cron in crons for firing in firings.due(cron, now)], crons)
        try:
            refusal = self._hpas.left_to_members(target) or await self._try_to_apply(crons[0], outcomes)
        except Forbidden as error:  # a role may be mended, and an API server that is starting forbids everything
            for cron in crons:
                histories = cron.status.execution_histories if has_run(cron) else firings.stopped(cron)
                await self._report(cron, histories, _cannot_scale(error))
            self._queue.retry(target)
            return
        if refusal:
            outcomes = [replace(each, applied={}, failure=each.failure or refusal.message) for each in outcomes]
        trouble = refusal or overridden_by(self._hpas.of_target(target))
        for cron in crons:
            own = [each for each in outcomes if each.firing.owner == cron.metadata.name]
            histories = firings.histories_after(cron, own, now)
            await self._report(cron, histories, trouble or firings.flaw_in_rules(cron))
            for outcome in own:
                self._announce(cron, outcome)
        waits = [
            (firing.at - self._context.now()).total_seconds()
            for cron in crons
            for firing in firings.upcoming(cron, now)
        ]
        self._queue.add_after(target, min([*waits, _LONGEST_SLEEP_SECONDS]))

    async def _try_to_apply(self, cron: CronFederatedHPA, outcomes: list[Outcome]) -> Obstacle | None:
        """Returns why the firings have failed for good. After an exception they stay due."""
        try:
            await self._apply(cron, {name: count for outcome in outcomes for name, count in outcome.applied.items()})
        except (NotFound, Invalid) as error:
            return _cannot_scale(error)
        return None

    async def _apply(self, cron: CronFederatedHPA, counts: Counts) -> None:
        """With no counts, it only checks that the target is there."""
        client, namespace, target = self._context.client, cron.metadata.namespace, cron.spec.scale_target_ref
        if not cron.spec.sets_bounds:
            scale = await Scale.read(client, self._context.discovery, namespace, target)
            if counts.get(REPLICAS, scale.replicas) != scale.replicas:
                await scale.write(counts[REPLICAS])
            return
        informer, key = self._hpas.objects, Key(namespace, target.name)
        if (raw := await client.get(informer.resource, key)) is None:
            raise NotFound(f"there is no FederatedHPA {target.name}", 404, {})
        spec = {MIN_REPLICAS: 1, **raw["spec"], **counts}
        if counts and spec[MIN_REPLICAS] > spec[MAX_REPLICAS]:  # Karmada's CRD would take it
            raise Invalid(
                f"minReplicas would be {spec[MIN_REPLICAS]} and maxReplicas only {spec[MAX_REPLICAS]}", 422, {}
            )
        if not counts.items() <= raw["spec"].items():
            version = raw["metadata"]["resourceVersion"]
            informer.observe(
                await client.merge_patch(informer.resource, key, {"spec": counts}, resource_version=version)
            )

    async def _report(
        self, cron: CronFederatedHPA, histories: tuple[ExecutionHistory, ...], trouble: Obstacle | None
    ) -> None:
        client, informer, key = self._context.client, self._crons.objects, Key.of(cron)
        ready = condition(READY, not trouble, *(trouble or ("Scheduled", "Its rules fire on schedule")))
        old = find_condition(cron.status.conditions, READY)
        if trouble and (old is None or old.message != trouble.message):
            self._context.events.warning(Subject.of(cron), *trouble, topic=READY)
        status = cron.status.replace(
            execution_histories=histories,
            conditions=replacing(cron.status.conditions, [ready], self._context.now()),
            observed_generation=cron.metadata.generation,
        )
        if not (patch := merge_patch_between(cron.status.to_json(), status.to_json())):
            return
        # No resourceVersion: nobody else writes the status, and an edit of the spec must not make a rule fire twice.
        with suppress(NotFound):
            identity = {"uid": cron.metadata.uid}
            reply = await client.merge_patch(
                informer.resource, key, {"metadata": identity, "status": patch}, subresource="status"
            )
            informer.observe(reply)
            is_unmarked = not has_run(CronFederatedHPA.model_validate(reply))
            if is_unmarked and ready.reason != AWAITING_OPT_IN:  # Karmada's CRD has dropped `observedGeneration`
                mark = {"metadata": identity | {"annotations": {keys.CARRIED_OUT: "true"}}}
                informer.observe(await client.merge_patch(informer.resource, key, mark))

    def _announce(self, cron: CronFederatedHPA, outcome: Outcome) -> None:
        firing, events = outcome.firing, self._context.events
        result = "applied" if outcome.applied else "overruled" if outcome.is_overruled else "failed"
        said = f"The rule {firing.rule}, due at {format_time(firing.at)},"
        attributes: Attributes = {
            "autoscaler": str(Key.of(cron)),
            "workload": str(target_of(cron)),
            "rule": firing.rule,
            "due": format_time(firing.at),
            "counts": spell_counts(firing.counts),
            "result": result,
        }
        with root_span("fire", attributes):
            self._firings.add(1, {"result": result})
            if outcome.applied:
                log.info("%s: %s set %s", target_of(cron), said, spell_counts(outcome.applied))
                events.normal(
                    Subject.of(cron),
                    "SuccessfulRescale",
                    f"{said} set {spell_counts(outcome.applied)}",
                    topic=firing.rule,
                )
            elif outcome.is_overruled:
                events.normal(
                    Subject.of(cron), "RuleOverruled", f"{said} was passed over: {outcome.failure}", topic=firing.rule
                )
            else:
                events.warning(
                    Subject.of(cron), "FailedRescale", f"{said} failed: {outcome.failure}", topic=firing.rule
                )


def _cannot_scale(error: KubeError) -> Obstacle:
    return Obstacle("FailedScale", f"Cannot scale the target: {error}")
