"""Says on a Work which scripts and webhooks fail in the agent, so that the operator can say so on the binding."""

from karmada_py.api.meta import Condition, find_condition, with_condition
from karmada_py.controllers.interpreter.verdicts import INTERPRETED, summary_of
from karmada_py.engine.delivery.tracked_work import TrackedWork
from karmada_py.informers.customizations import CustomizationInformer
from karmada_py.informers.works import WorkInformer
from karmada_py.kube.resource import Key
from karmada_py.kube.workqueue import WorkQueue
from karmada_py.manager.context import ControllerContext
from karmada_py.workloads.interpreter.calls import InterpreterFailed
from karmada_py.workloads.template import TemplateKey

_SETTLE_SECONDS = 0.5
_RESTART_SECONDS = 10.0
"""After a start, the calls that failed before have this long to fail again."""


class FailureReporter:
    """The reconciler of the condition Interpreted on an agent's Works."""

    def __init__(self, context: ControllerContext, works: WorkInformer, customizations: CustomizationInformer) -> None:
        self._now, self._works, self._customizations = context.now, works, customizations
        self._shard = context.shard
        self._queue = WorkQueue[TemplateKey]("interpreter-failures")
        customizations.on_failures_changed.subscribe(lambda key: self._queue.add_after(key, _SETTLE_SECONDS))
        works.subscribe(self._on_work)

    async def run(self) -> None:
        await self._queue.run(self._reconcile)

    async def _reconcile(self, key: TemplateKey) -> None:
        for cluster, tracked in self._works.of_template(key).items():
            if self._shard.serves(cluster):
                status, failing = tracked.work.status, self._condition(self._failures_of(key, tracked))
                conditions = with_condition(status.conditions, INTERPRETED, failing)
                await self._works.write_status(tracked.work, status.replace(conditions=conditions))

    def _failures_of(self, key: TemplateKey, tracked: TrackedWork) -> list[InterpreterFailed]:
        return list(self._customizations.failures.get(key, {}).values())

    def _condition(self, failures: list[InterpreterFailed]) -> Condition | None:
        if not failures:
            return None
        reason, message = summary_of(failures)
        return Condition(
            type=INTERPRETED, status="False", reason=reason, message=message, last_transition_time=self._now()
        )

    def _on_work(self, _: Key, old: TrackedWork | None, new: TrackedWork | None) -> None:
        if old and new is None:
            self._forget(old)
        elif new and not (old and find_condition(old.work.status.conditions, INTERPRETED)):
            self._review_inherited(new)

    def _forget(self, tracked: TrackedWork) -> None:
        for key in tracked.objects:
            self._customizations.forget(key, list(self._customizations.failures.get(key, ())))

    def _review_inherited(self, tracked: TrackedWork) -> None:
        """The condition may be from before a restart, or from a write whose answer was lost."""
        if tracked.template and find_condition(tracked.work.status.conditions, INTERPRETED):
            self._queue.add_after(tracked.template, _RESTART_SECONDS)
