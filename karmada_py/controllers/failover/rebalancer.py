"""The `rebalancer` controller: turns each WorkloadRebalancer into one reschedule of each of its workloads."""

import logging

from karmada_py.api.rebalancer import ObjectReference, WorkloadRebalancer
from karmada_py.engine.failover.rebalancing import expiry_of, outstanding, status_with, with_reschedule
from karmada_py.engine.failover.timers import NEVER
from karmada_py.informers.bindings import BindingInformer
from karmada_py.kube.errors import ApiError, Conflict
from karmada_py.kube.informer import Informer
from karmada_py.kube.patch import merge_patch_between
from karmada_py.kube.resource import Key
from karmada_py.kube.workqueue import WorkQueue
from karmada_py.manager.context import ControllerContext
from karmada_py.workloads.fields import group_of
from karmada_py.workloads.template import TemplateKey

log = logging.getLogger(__name__)


class RebalancerController:
    """The reconciler of WorkloadRebalancers. It sets `rescheduleTriggeredAt` on the bindings that one names."""

    def __init__(
        self, context: ControllerContext, bindings: BindingInformer, rebalancers: Informer[WorkloadRebalancer]
    ) -> None:
        self._context = context
        self._queue = WorkQueue[Key]("rebalancer")
        self._queue.drop_until_run(lambda key: self._rebalancers.get(key) is None)
        self._bindings = bindings
        self._rebalancers = rebalancers
        self._rebalancers.subscribe(lambda key, *_: self._queue.add(key))
        self._rebalancers.subscribe_unreadable(lambda _, found: context.events.unreadable(found))

    async def run(self) -> None:
        await self._queue.run(self._reconcile)

    async def _reconcile(self, key: Key) -> None:
        rebalancer = self._rebalancers.get(key)
        if rebalancer is None or rebalancer.metadata.deletion_timestamp or key in self._rebalancers.unreadable:
            return
        reached: dict[ObjectReference, bool] = {}
        for workload in outstanding(rebalancer):
            try:
                reached[workload] = await self._reschedule(workload, rebalancer)
            except ApiError as error:  # one binding's trouble must not hold up the rest
                log.log(logging.DEBUG if isinstance(error, Conflict) else logging.WARNING, "%s; retrying", error)
                self._queue.retry(key)

        client, resource, now = self._context.client, self._rebalancers.resource, self._context.now()
        version = rebalancer.metadata.resource_version
        if patch := merge_patch_between(rebalancer.status.to_json(), status_with(rebalancer, reached, now).to_json()):
            self._rebalancers.observe(
                await client.merge_patch(
                    resource, key, {"status": patch}, subresource="status", resource_version=version
                )
            )
        elif (expiry := expiry_of(rebalancer)) <= now:
            await client.delete(resource, key, resource_version=version)
        elif expiry != NEVER:
            self._queue.add_after(key, (expiry - now).total_seconds())

    async def _reschedule(self, workload: ObjectReference, rebalancer: WorkloadRebalancer) -> bool:
        """False if the workload has no binding."""
        template = TemplateKey(group_of(workload.api_version), workload.kind, workload.namespace, workload.name)
        bindings = self._bindings.of_template(template)
        for binding in bindings:
            await self._bindings.write(binding, with_reschedule(binding, rebalancer, self._context.now()))
        return bool(bindings)
