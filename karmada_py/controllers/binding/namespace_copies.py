"""The part of the `binding` controller that sends namespaces in Works: for agents, and under `copyNamespaces`."""

from karmada_py.api.cluster import Cluster
from karmada_py.api.membership import WHOLE_CLUSTER
from karmada_py.controllers.binding.namespaces_in_use import NamespacesInUse
from karmada_py.engine.delivery.destination import Destination
from karmada_py.engine.delivery.namespaces import copy_work, is_copied, is_copy, is_skipped, namespaces_in
from karmada_py.engine.delivery.planning import Removal
from karmada_py.engine.delivery.rendering import retired
from karmada_py.engine.delivery.tracked_work import TrackedWork
from karmada_py.engine.delivery.work_state import Retirement, WorkState
from karmada_py.engine.detector.exclusions import Exclusions
from karmada_py.informers.destinations import DestinationInformer
from karmada_py.informers.grants import GrantInformer
from karmada_py.informers.namespaces import NamespaceOverrides, read_namespace
from karmada_py.informers.works import WorkInformer
from karmada_py.kube.errors import ApiError, Conflict, NotFound
from karmada_py.kube.events import Subject
from karmada_py.kube.informer import Informer
from karmada_py.kube.resource import NAMESPACES, Key
from karmada_py.kube.workqueue import WorkQueue
from karmada_py.manager.context import ControllerContext
from karmada_py.telemetry.propagation import current_traceparent
from karmada_py.telemetry.spans import annotate, tracer
from karmada_py.workloads.overrides import OverrideFailed
from karmada_py.workloads.template import Template

_WORKERS = 4

_Place = tuple[str, str]
"""A cluster and a namespace."""


class NamespaceCopies:
    """The reconciler of the Works that hold a copy of a host's namespace. It never deletes a namespace.

    With `copyNamespaces`, each member gets all of them. Otherwise a Pull member gets those that its other Works need,
    since its agent cannot read the host's.
    """

    def __init__(
        self,
        context: ControllerContext,
        namespaces: Informer[Template],
        works: WorkInformer,
        clusters: Informer[Cluster],
        destinations: DestinationInformer,
        overrides: NamespaceOverrides,
        grants: GrantInformer,
    ) -> None:
        self._context, self._namespaces, self._works = context, namespaces, works
        self._clusters, self._destinations, self._overrides = clusters, destinations, overrides
        self._grants = grants.grants
        self._exclusions = Exclusions(context.config.detector)
        self._queue = WorkQueue[_Place]("namespace copies")
        self._queue.drop_until_run(self._is_gone)
        self._holders: dict[_Place, dict[Key, TrackedWork]] = {}
        """The Works that hold each Namespace object, whoever made them."""
        self._copies_all = context.config.compatibility.copy_namespaces
        self._in_use = NamespacesInUse(works, self._on_use)
        works.subscribe(self._on_work)
        namespaces.subscribe(self._on_namespace)
        destinations.subscribe(self._on_destination)
        overrides.on_changed.subscribe(self._add_everywhere)
        if self._copies_all:
            grants.on_changed.subscribe(self._on_grants)

    async def run(self) -> None:
        await self._queue.run(self._reconcile, _WORKERS)

    async def _reconcile(self, place: _Place) -> None:
        cluster, key = place[0], Key("", place[1])
        if key in self._namespaces.unreadable:
            return
        namespace, destination = self._namespaces.get(key), self._destinations.get(cluster)
        is_limited = destination is not None and destination.scope != WHOLE_CLUSTER
        holders = list(self._holders.get(place, {}).values())
        copy = next((each for each in holders if is_copy(each, or_karmadas=self._copies_all and bool(namespace))), None)
        if copy and copy.work.metadata.deletion_timestamp:
            return
        if any(each is not copy for each in holders):
            # A policy propagates it, and its Work decides. Retiring the copy would take our labels off the namespace.
            if copy and is_copy(copy):
                await self._works.delete(copy.work)
        elif self._copies_all and namespace and is_copied(namespace, self._exclusions) and not is_limited:
            if destination is None or destination.leaving_since:
                return
            # A copy outlives its grant, since its labels still govern the pods that are left there.
            if (copy and not copy.is_retired) or not self._grants.refusal(key.name, destination.cluster):
                await self._copy(namespace, destination, copy, only_if_missing=False)
        elif destination and self._needs(destination, key.name):
            if self._in_use.may_change(*place) and not destination.leaving_since:
                await self._provide(key, destination, copy)
        elif copy and is_copy(copy) and not copy.is_retired:
            await self._works.write(copy.work, retired(copy.work, Removal(Retirement.TEMPLATE_DELETED, True)))

    def _is_gone(self, place: _Place) -> bool:
        return not (self._holders.get(place) or self._in_use.has(*place) or self._namespaces.get(Key("", place[1])))

    def _needs(self, destination: Destination, name: str) -> bool:
        """A member that is limited to some namespaces has had them made for it."""
        if not destination.has_agent or destination.scope != WHOLE_CLUSTER:
            return False
        namespace = self._namespaces.get(Key("", name))
        return self._in_use.has(destination.cluster.metadata.name, name) and not (namespace and is_skipped(namespace))

    async def _provide(self, key: Key, destination: Destination, copy: TrackedWork | None) -> None:
        # A live read, since a label that was set just before the workload was applied must be there before its pods.
        if copy is None and (raw := await self._context.client.get(NAMESPACES, key)):
            self._namespaces.observe(raw)
        namespace = self._namespaces.get(key)
        if namespace is None and (copy is None or copy.is_retired):
            namespace = read_namespace({"apiVersion": "v1", "kind": NAMESPACES.kind, "metadata": {"name": key.name}})
        if namespace and not is_skipped(namespace):
            await self._copy(namespace, destination, copy, only_if_missing=True)

    async def _copy(
        self, namespace: Template, destination: Destination, copy: TrackedWork | None, *, only_if_missing: bool
    ) -> None:
        cluster, old = destination.cluster.metadata.name, copy.work if copy else None
        name = old.metadata.name if old else self._works.name_for(namespace.key, cluster)
        try:
            overrides, now = self._overrides.applicable_to(namespace), self._context.now()
            work = copy_work(namespace, overrides, destination, old, name, now, only_if_missing=only_if_missing)
            if work != old:
                with tracer.start_as_current_span("write work") as span:
                    annotate(span, {"workload": str(namespace.key), "work": str(Key.of(work))})
                    state = WorkState.of(work)
                    state.traceparent = current_traceparent()
                    await self._works.write(old, state.written_to(work))
        except Conflict:
            raise
        except NotFound:  # a Cluster that has just joined has no execution namespace yet
            self._queue.retry((cluster, namespace.key.name))
        except (OverrideFailed, ApiError) as error:
            subject = Subject(namespace.api_version, *namespace.key[1:], namespace.uid)
            message = f"Cannot copy the namespace to {cluster}: {error}"
            self._context.events.warning(subject, "SyncWorkFailed", message, topic=f"copy on {cluster}")
            if isinstance(error, ApiError):
                self._queue.retry((cluster, namespace.key.name))

    def _on_work(self, key: Key, old: TrackedWork | None, new: TrackedWork | None) -> None:
        for place in _places(old):
            del self._holders[place][key]
            if not self._holders[place]:
                del self._holders[place]
            self._queue.add(place)
        if new is not None:
            for place in _places(new):
                self._holders.setdefault(place, {})[key] = new
                self._queue.add(place)

    def _on_use(self, cluster: str, name: str) -> None:
        if (destination := self._destinations.get(cluster)) and destination.has_agent:
            self._queue.add((cluster, name))

    def _on_namespace(self, key: Key, old: Template | None, new: Template | None) -> None:
        self._add_everywhere(key.name)

    def _on_grants(self, name: str) -> None:
        for each in [name] if name else [namespace.key.name for namespace in self._namespaces.values()]:
            self._add_everywhere(each)

    def _on_destination(self, cluster: str) -> None:
        copied = (each.key.name for each in self._namespaces.values()) if self._copies_all else ()
        for name in {*copied, *self._in_use.on(cluster)}:
            self._queue.add((cluster, name))

    def _add_everywhere(self, name: str) -> None:
        for cluster in self._in_use.clusters_with(name):
            self._on_use(cluster, name)
        for each in self._clusters.values() if self._copies_all else ():
            self._queue.add((each.metadata.name, name))


def _places(tracked: TrackedWork | None) -> list[_Place]:
    return [(tracked.cluster, name) for name in namespaces_in(tracked)] if tracked else []
