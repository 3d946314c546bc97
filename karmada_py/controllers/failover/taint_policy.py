"""The `taint-policy` controller: adds and removes the taints that ClusterTaintPolicies ask for."""

import logging

from karmada_py.api.cluster import Cluster
from karmada_py.api.taint_policy import ClusterTaintPolicy
from karmada_py.engine.failover.outages import is_readiness_taint
from karmada_py.engine.failover.taint_policies import taints_under
from karmada_py.kube.events import Subject
from karmada_py.kube.informer import Informer
from karmada_py.kube.resource import Key
from karmada_py.kube.workqueue import WorkQueue
from karmada_py.manager.context import ControllerContext

log = logging.getLogger(__name__)

_WORKERS = 2


class TaintPolicyController:
    """The reconciler that keeps each Cluster's taints as the ClusterTaintPolicies want them."""

    def __init__(
        self, context: ControllerContext, clusters: Informer[Cluster], taint_policies: Informer[ClusterTaintPolicy]
    ) -> None:
        self._context = context
        self._queue = WorkQueue[Key]("taint-policy")
        self._clusters = clusters
        self._policies = taint_policies
        self._clusters.subscribe(lambda key, *_: self._queue.add(key))
        self._policies.subscribe(self._on_policy)
        self._policies.subscribe_unreadable(lambda _, found: context.events.unreadable(found))

    async def run(self) -> None:
        await self._queue.run(self._reconcile, _WORKERS)

    def _on_policy(self, _: Key, old: ClusterTaintPolicy | None, new: ClusterTaintPolicy | None) -> None:
        for key, _cluster in self._clusters.items():
            self._queue.add(key)
        if new and (owned := [taint.key for taint in new.spec.taints if is_readiness_taint(taint.key, taint.effect)]):
            message = f"{owned[0]}:NoSchedule has no effect here: that taint always follows the Ready condition"
            self._context.events.warning(Subject.of(new), "NoEffect", message)

    async def _reconcile(self, key: Key) -> None:
        cluster = self._clusters.get(key)
        if cluster is None or key in self._clusters.unreadable:
            return
        taints = taints_under(self._policies.values(), cluster, self._context.now())
        if taints == cluster.spec.taints:
            return
        patch = {"spec": {"taints": [taint.to_json() for taint in taints] or None}}
        version = cluster.metadata.resource_version
        self._clusters.observe(
            await self._context.client.merge_patch(self._clusters.resource, key, patch, resource_version=version)
        )
        message = f"Its taints are now: {', '.join(f'{taint.key}:{taint.effect}' for taint in taints) or 'none'}"
        log.info("Cluster %s: %s", key, message)
        self._context.events.normal(Subject.of(cluster), "TaintClusterSucceed", message, topic="taint-policy")
