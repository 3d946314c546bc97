"""The `descheduler` controller: moves replicas that a member's nodes cannot run to a cluster with free capacity."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace

from karmada_py.api.binding import Binding
from karmada_py.api.cluster import Cluster
from karmada_py.api.membership import has_agent
from karmada_py.controllers.failover.unschedulable import Runnable, RunnableQuery, count_runnable
from karmada_py.engine.failover.descheduling import (
    descheduled,
    descheduled_to_origin,
    descheduled_to_preempt,
    suspects,
    without_expired_limits,
)
from karmada_py.engine.failover.outages import Outages
from karmada_py.engine.failover.stuck_pods import is_stuck
from karmada_py.engine.failover.timers import after
from karmada_py.engine.model.binding_state import BindingState
from karmada_py.engine.model.request import targets_of
from karmada_py.engine.model.time_limit import time_limit
from karmada_py.informers.bindings import BindingInformer, template_of, template_subject
from karmada_py.informers.inquiries import NoAnswer, inquire
from karmada_py.informers.member_clients import MemberClients, MemberConnection
from karmada_py.informers.scheduler_cache import SchedulerCache
from karmada_py.kube.client import ListOptions
from karmada_py.kube.errors import ApiError, Conflict
from karmada_py.kube.events import Subject
from karmada_py.kube.index import Index
from karmada_py.kube.informer import Informer
from karmada_py.kube.resource import Key, Resource
from karmada_py.kube.workqueue import WorkQueue
from karmada_py.manager.context import ControllerContext

log = logging.getLogger(__name__)

_PODS = Resource("v1", "Pod", "pods", namespaced=True)
_WITHOUT_A_NODE = ListOptions(fields="spec.nodeName=,status.phase=Pending")
_MEMBERS_AT_ONCE = 16
_AGENT_SECONDS = 30

_Count = Callable[[Binding, RunnableQuery], Awaitable[Runnable]]


class DeschedulerController:
    """The descheduler: it looks for unschedulable pods on the members, and lowers those clusters' replica counts."""

    def __init__(
        self,
        context: ControllerContext,
        bindings: BindingInformer,
        clusters: Informer[Cluster],
        members: MemberClients,
        cache: SchedulerCache,
    ) -> None:
        self._context = context
        self._settings = context.config.failover
        self._bindings = bindings
        self._clusters = clusters
        self._members = members
        self._snapshot = cache.snapshot
        self._inspections = WorkQueue[str]("descheduler")
        self._expiries = WorkQueue[Key]("replica-limits")
        self._expiries.drop_until_run(lambda key: self._bindings.get(key) is None)
        self._suspects = Index[str, Binding](suspects)
        self._limited: set[Key] = set()
        """The bindings that have replica limits which expire."""
        self._outages = Outages.of((), self._settings.pause_above_dead_share)
        self._due: set[str] = set()
        """The clusters that this round may inspect."""
        bindings.subscribe(self._on_binding)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self._inspections.run(self._inspect, _MEMBERS_AT_ONCE))
            group.create_task(self._expiries.run(self._lift_limits))
            while True:
                self._look_round()
                await asyncio.sleep(self._settings.descheduler_period_seconds)

    def _on_binding(self, key: Key, old: Binding | None, new: Binding | None) -> None:
        self._suspects.update(key, old, new)
        is_limited = new is not None and BindingState.of(new).has(BindingState.replica_limits_until)
        (self._limited.add if is_limited else self._limited.discard)(key)

    def _look_round(self) -> None:
        """Reads only the caches. A member is asked nothing while its workloads are healthy."""
        for key in self._limited:
            self._expiries.add(key)
        outages = self._outages = Outages.of(self._clusters.values(), self._settings.pause_above_dead_share)
        self._due = {name for name in self._suspects if outages.may_evict_from(name) and not outages.is_dead(name)}
        for cluster in sorted(self._due):
            self._inspections.add(cluster)

    async def _lift_limits(self, key: Key) -> None:
        if binding := self._bindings.get(key):
            await self._bindings.write(binding, without_expired_limits(binding, self._context.now()))

    async def _inspect(self, cluster: str) -> None:
        keys, member = sorted(self._suspects[cluster] if cluster in self._due else ()), self._members.get(cluster)
        if keys and member:
            await self._inspect_pods(member, keys)
        elif keys and (found := self._clusters.get(Key("", cluster))) and has_agent(found):
            await self._ask_agent(cluster, keys)

    async def _ask_agent(self, cluster: str, keys: list[Key]) -> None:
        async def count(binding: Binding, query: RunnableQuery) -> Runnable:
            async with asyncio.timeout(_AGENT_SECONDS):
                return await inquire(self._context.client, cluster, template_of(binding), query, Runnable)

        try:
            await self._deschedule_all(cluster, keys, count)
        except TimeoutError:  # the next round tries again
            log.warning("The agent of cluster %s does not say which of its pods are unschedulable", cluster)

    async def _inspect_pods(self, member: MemberConnection, keys: list[Key]) -> None:
        selections = [replace(_WITHOUT_A_NODE, namespace=name) for name in member.scope.namespaces or ("",)]
        waiting = [pod for selection in selections for pod in await member.client.list(_PODS, selection)]
        patience, now = self._settings.unschedulable_seconds, self._context.now()
        namespaces = {pod["metadata"]["namespace"] for pod in waiting if is_stuck(pod, patience, now)}
        keys = [key for key in keys if key.namespace in namespaces]
        await self._deschedule_all(member.name, keys, lambda _, query: count_runnable(member, query, now))

    async def _deschedule_all(self, cluster: str, keys: list[Key], count: _Count) -> None:
        for key in keys:
            if (binding := self._bindings.get(key)) and cluster in suspects(binding):
                try:
                    await self._deschedule(binding, cluster, count)
                except (ApiError, NoAnswer) as error:  # the next round tries again
                    log.log(logging.DEBUG if isinstance(error, Conflict) else logging.WARNING, "%s", error)

    async def _deschedule(self, binding: Binding, cluster: str, count: _Count) -> None:
        reference, replicas = binding.spec.resource, targets_of(binding)[cluster]
        query = RunnableQuery(
            api_version=reference.api_version,
            kind=reference.kind,
            namespace=binding.metadata.namespace,
            name=reference.name,
            replicas=replicas,
            unschedulable_seconds=self._settings.unschedulable_seconds,
        )
        can_run, now = (await count(binding, query)).replicas, self._context.now()
        if not 0 <= can_run < replicas:
            return
        events, subject, topic = self._context.events, Subject.of(binding), f"deschedule {cluster}"
        problem = f"Cluster {cluster} has no node for {replicas - can_run} of its {replicas} replicas"
        until = after(now, self._settings.replica_limit_seconds)
        with time_limit(time.monotonic):
            wanted = descheduled(binding, cluster, can_run, self._snapshot, until)
            wanted = wanted or descheduled_to_origin(binding, cluster, can_run, self._outages, until)
            wanted = wanted or descheduled_to_preempt(binding, cluster, can_run, self._snapshot, now, until)
        if wanted is None:
            events.warning(subject, "DescheduleBindingFailed", f"{problem}, and no other has room", topic=topic)
            return
        await self._bindings.write(binding, wanted)
        message = f"{problem}; its share is now {targets_of(wanted).get(cluster, 0)}"
        log.info("%s: %s", template_of(binding), message)
        events.normal(subject, "DescheduleBindingSucceed", message, topic=topic)
        events.success(template_subject(binding), "DescheduleBindingSucceed", message, topic=topic)
