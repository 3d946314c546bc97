"""The `cluster` controller: each Cluster's finalizer, readiness taints and execution namespace."""

from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import Self

from karmada_py.api.base import Json
from karmada_py.api.cluster import Cluster
from karmada_py.api.keys import CLUSTER_FINALIZER, SYSTEM
from karmada_py.api.membership import MAX_NAME_LENGTH, execution_namespace, is_valid_member_name
from karmada_py.api.meta import OwnerReference
from karmada_py.api.work import Work
from karmada_py.controllers.cluster.taints import wanted_taints
from karmada_py.informers.unjoin import is_unjoining
from karmada_py.kube.client import ListOptions
from karmada_py.kube.errors import NotFound
from karmada_py.kube.events import Subject
from karmada_py.kube.informer import Informer
from karmada_py.kube.resource import NAMESPACES, Key, Resource
from karmada_py.kube.workqueue import WorkQueue
from karmada_py.manager.context import ControllerContext

_WORKERS = 4
_WORKS = Resource.of(Work)
_WORKS_POLL_SECONDS = 0.5


@dataclass(frozen=True, slots=True)
class _Namespace:
    """The facts about an execution namespace that its Cluster's lifecycle depends on."""

    is_terminating: bool
    is_handed_over: bool

    @classmethod
    def parse(cls, raw: Json) -> Self:
        metadata = raw["metadata"]
        owners = {owner["kind"] for owner in metadata.get("ownerReferences", ())}
        return cls("deletionTimestamp" in metadata, Cluster.KIND.kind in owners)


class ClusterController:
    """Reconciles a Cluster's finalizer, readiness taints and execution namespace."""

    def __init__(self, context: ControllerContext, clusters: Informer[Cluster]) -> None:
        self._context = context
        self._queue = WorkQueue[str]("cluster")
        self._clusters = clusters
        self._namespaces = context.watch(
            Informer(context.client, NAMESPACES, _Namespace.parse, ListOptions(labels=f"{SYSTEM}=true"))
        )
        self._clusters.subscribe(lambda key, *_: self._queue.add(key.name))
        self._namespaces.subscribe(lambda key, *_: self._queue.add(key.name.removeprefix(execution_namespace(""))))

    async def run(self) -> None:
        await self._queue.run(self._reconcile, _WORKERS)

    async def _reconcile(self, name: str) -> None:
        cluster = self._clusters.get(Key("", name))
        if cluster is None:
            return
        finalizers = cluster.metadata.finalizers
        is_leaving = cluster.metadata.deletion_timestamp is not None
        if is_leaving and CLUSTER_FINALIZER in finalizers:
            if await self._has_left(cluster):
                finalizers = tuple(each for each in finalizers if each != CLUSTER_FINALIZER)
        elif not is_leaving and CLUSTER_FINALIZER not in finalizers:
            finalizers = (*finalizers, CLUSTER_FINALIZER)
        await self._update(cluster, finalizers)
        if not is_leaving:
            await self._ensure_namespace(cluster)

    async def _has_left(self, cluster: Cluster) -> bool:
        if not await is_unjoining(self._context.client, cluster):
            return True  # its Works and its namespace stay, for when the CRD and the Cluster are back
        if await self._has_works(cluster.metadata.name):
            self._queue.add_after(cluster.metadata.name, _WORKS_POLL_SECONDS)
            return False
        await self._hand_over_namespace(cluster)
        return True

    async def _update(self, cluster: Cluster, finalizers: tuple[str, ...]) -> None:
        patch: Json = {}
        if finalizers != cluster.metadata.finalizers:
            patch["metadata"] = {"finalizers": finalizers}
        if (taints := wanted_taints(cluster, self._context.now())) != cluster.spec.taints:
            patch["spec"] = {"taints": [taint.to_json() for taint in taints] or None}
        if patch:
            with suppress(NotFound):
                written = await self._context.client.merge_patch(
                    self._clusters.resource, Key.of(cluster), patch, resource_version=cluster.metadata.resource_version
                )
                self._clusters.observe(written)
                if "spec" in patch:
                    message = (
                        f"Its taints are now: {', '.join(f'{each.key}:{each.effect}' for each in taints) or 'none'}"
                    )
                    self._context.events.success(Subject.of(cluster), "TaintClusterSucceed", message)

    async def _has_works(self, name: str) -> bool:
        """Asks the server: a cache might not yet show a Work that was just created."""
        with suppress(NotFound):
            async with aclosing(
                self._context.client.pages(_WORKS, ListOptions(execution_namespace(name)), size=1)
            ) as pages:
                async for page in pages:
                    if page.items:
                        return True
        return False

    async def _ensure_namespace(self, cluster: Cluster) -> None:
        name = cluster.metadata.name
        if not is_valid_member_name(name):
            message = f"Nothing can be delivered: a name has up to {MAX_NAME_LENGTH} lowercase letters, digits and '-'"
            self._context.events.warning(Subject.of(cluster), "InvalidName", message, topic="name")
            return
        namespace = self._namespaces.get(Key("", execution_namespace(name)))
        if namespace is None or (namespace.is_handed_over and not namespace.is_terminating):
            await self._apply_namespace(name)
            message = f"Its Works go in the namespace {execution_namespace(name)}"
            self._context.events.success(Subject.of(cluster), "CreateExecutionSpaceSucceed", message)

    async def _hand_over_namespace(self, cluster: Cluster) -> None:
        """Leaves the emptied namespace to the garbage collector.

        On a host with no controllers a deleted namespace never goes, and the name could not join again.
        An owner from the start would instead put live Works at the mercy of a restore that changes UIDs.
        """
        name, uid = cluster.metadata.name, cluster.metadata.uid
        if self._namespaces.get(Key("", execution_namespace(name))):
            owner = OwnerReference(api_version=cluster.api_version, kind=cluster.kind, name=name, uid=uid)
            await self._apply_namespace(name, ownerReferences=[owner.to_json()])
            message = f"The namespace {execution_namespace(name)} has no Works, and is left to the garbage collector"
            self._context.events.success(Subject.of(cluster), "RemoveExecutionSpaceSucceed", message)

    async def _apply_namespace(self, cluster_name: str, **extra: object) -> None:
        metadata = {"name": execution_namespace(cluster_name), "labels": {SYSTEM: "true"}, **extra}
        body = {"apiVersion": NAMESPACES.api_version, "kind": NAMESPACES.kind, "metadata": metadata}
        self._namespaces.observe(await self._context.client.apply(NAMESPACES, body, force=True))
