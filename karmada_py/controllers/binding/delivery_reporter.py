"""The part of the `binding` controller that tells users how a delivery stands."""

import logging
from collections.abc import Mapping
from datetime import timedelta

from karmada_py.api.meta import find_condition
from karmada_py.api.rollout import RolloutSummary
from karmada_py.controllers.binding.queue import BindingQueue
from karmada_py.engine.delivery.conditions import MOVE_HELD, OVERDUE, ROLLED_OUT, conditions_for, names
from karmada_py.engine.delivery.planning import DeliveryPlan
from karmada_py.engine.delivery.rendering import Renderer
from karmada_py.informers.bindings import BindingInformer
from karmada_py.kube.errors import NotFound
from karmada_py.kube.events import Subject
from karmada_py.kube.resource import Key
from karmada_py.manager.context import ControllerContext

log = logging.getLogger(__name__)


class DeliveryReporter:
    """Writes a binding's conditions about its Works, and an Event for each that is bad news."""

    def __init__(self, context: ControllerContext, bindings: BindingInformer, queue: BindingQueue) -> None:
        self._context, self._bindings, self._queue = context, bindings, queue

    async def report(
        self, renderer: Renderer, decided: DeliveryPlan, failures: Mapping[str, str], rollout: RolloutSummary | None
    ) -> None:
        template, binding = renderer.template, renderer.binding
        if renderer.warnings:
            message = names(renderer.warnings, " ")
            self._context.events.warning(Subject.of(binding), "InitImageNotOverridden", message, topic="init images")
        now, patience = self._context.now(), timedelta(seconds=self._context.config.delivery.move_warning_seconds)
        latest = self._bindings.get(Key.of(binding))
        if latest is None or latest.metadata.generation != binding.metadata.generation:
            return  # it is in the queue again
        conditions = conditions_for(latest, template, decided, failures, now, patience, rollout)
        for condition in conditions:
            is_news = condition != find_condition(latest.status.conditions, condition.type)
            if (
                is_news
                and condition.type != ROLLED_OUT
                and (condition.type != MOVE_HELD or condition.reason == OVERDUE)
            ):
                reason = "MoveOverdue" if condition.type == MOVE_HELD else condition.reason
                log.warning("%s: %s", template.key, condition.message)
                self._context.events.warning(Subject.of(latest), reason, condition.message, topic=condition.type)
        held = find_condition(conditions, MOVE_HELD)
        if held and held.reason != OVERDUE and held.last_transition_time:
            self._queue.add_after(template.key, (held.last_transition_time + patience - now).total_seconds())
        self._queue.reporting.add(Key.of(latest))
        try:
            await self._bindings.write_status(
                latest, latest.replace(status=latest.status.replace(conditions=conditions))
            )
        except NotFound:
            log.debug("The binding of %s has just been deleted", template.key)
        finally:
            self._queue.reporting.discard(Key.of(latest))
