"""Reads a workload, its pods and its Events from one member."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from karmada_py.api.base import Json
from karmada_py.api.membership import execution_namespace
from karmada_py.cli.inspection.workloads import Workload
from karmada_py.kube.client import Client, ListOptions
from karmada_py.kube.discovery import Discovery
from karmada_py.kube.errors import Forbidden, KubeError
from karmada_py.kube.resource import EVENTS, PODS, Key, Resource
from karmada_py.workloads.fields import dig, group_kind, objects_at
from karmada_py.workloads.management import is_ours
from karmada_py.workloads.member_state import MemberObjectState
from karmada_py.workloads.pods import CRON_JOB, DEPLOYMENT, POD, POD_CONTROLLERS, belongs_elsewhere, pod_selector

_JOBS = Resource("batch/v1", "Job", "jobs", namespaced=True)
_REPLICA_SETS = Resource("apps/v1", "ReplicaSet", "replicasets", namespaced=True)
_OWNERS = (
    Resource("apps/v1", "Deployment", "deployments", namespaced=True),
    Resource("apps/v1", "StatefulSet", "statefulsets", namespaced=True),
    Resource("apps/v1", "DaemonSet", "daemonsets", namespaced=True),
    _REPLICA_SETS,
    _JOBS,
)
"""What may stand between a custom kind and its pods. An owner comes before what it owns."""


class NotDelivered(KubeError):
    """The member has an object of the workload's name that is somebody else's."""


class Member:
    """One member's API server, as the user may see it."""

    def __init__(self, name: str, client: Client, host: Client) -> None:
        self.name, self.client, self._host = name, client, host
        self._discovery, self._discovering = Discovery(client), asyncio.Lock()

    async def is_another_cluster(self, workloads: Sequence[Workload]) -> bool:
        """Whether it holds none of these very templates. False if the user may not look."""
        for workload in workloads:
            try:
                live = await self._get(workload)
            except Forbidden:
                return False
            if live and self._is_delivered(live):
                uid = MemberObjectState.of(live).template_uid
                if uid == workload.binding.spec.resource.uid:
                    return False
        return True

    async def pods(self, workload: Workload) -> list[Json]:
        live = await self._read(workload)
        return await self._pods_of(workload, live) if live else []

    async def events(self, workloads: Sequence[Workload], pod: str = "") -> list[Json]:
        """Those of the workloads, of what they own, and of their pods, deleted ones included; or those of one pod."""
        objects: set[tuple[str, str, str]] = set()
        pod_owners: set[tuple[str, str]] = set()
        for family in await asyncio.gather(*map(self._family, workloads)):
            for each in family:
                objects.add((each["kind"], *Key.of(each)))
                if group_kind(each) in POD_CONTROLLERS:
                    pod_owners.add(Key.of(each))

        def is_wanted(event: Json) -> bool:
            kind, namespace, name = (dig(event, "involvedObject", each) or "" for each in ("kind", "namespace", "name"))
            if pod and (kind, name) != ("Pod", pod):
                return False
            was_its_pod = kind == "Pod" and (namespace, name.rpartition("-")[0]) in pod_owners
            return was_its_pod or (kind, namespace, name) in objects

        # Kubernetes keeps the Events of cluster-scoped objects in `default`.
        namespaces = {workload.key.namespace or "default" for workload in workloads}
        listed = await asyncio.gather(*(self.client.list(EVENTS, ListOptions(each)) for each in namespaces))
        return [event for events in listed for event in events if is_wanted(event)]

    async def _family(self, workload: Workload) -> list[Json]:
        live = await self._read(workload)
        if live is None:
            return []
        return [live, *await self._owned_by(workload, live), *await self._pods_of(workload, live)]

    async def _pods_of(self, workload: Workload, live: Json) -> list[Json]:
        namespace = workload.key.namespace
        if workload.key[:2] == POD:
            pod = await self.client.get(PODS, Key(namespace, workload.key.name))
            return [pod] if pod else []
        if namespace and (selector := pod_selector(live)):
            matching = await self.client.list(PODS, ListOptions(namespace, labels=selector))
            return [pod for pod in matching if not belongs_elsewhere(pod, live)]
        if not namespace or (not workload.runs_pods and "spec" not in live):
            return []
        owners = _uids([live, *await self._owned_by(workload, live)])
        return [pod for pod in await self.client.list(PODS, ListOptions(namespace)) if _is_owned(pod, owners)]

    async def _owned_by(self, workload: Workload, live: Json) -> list[Json]:
        """The controllers between the workload and its pods, as far as the user may list them."""
        kind, found = workload.key[:2], list[Json]()
        if kind in POD_CONTROLLERS or kind == POD or "spec" not in live or not workload.key.namespace:
            return found
        for resource in {DEPLOYMENT: (_REPLICA_SETS,), CRON_JOB: (_JOBS,)}.get(kind, _OWNERS):
            with suppress(Forbidden):
                listed = await self.client.list(resource, ListOptions(workload.key.namespace))
                owners = _uids([live, *found])
                found += [each for each in listed if _is_owned(each, owners)]
        return found

    async def _read(self, workload: Workload) -> Json | None:
        """The member's own object, whose selector an override may have changed."""
        try:
            live = await self._get(workload)
        except Forbidden:
            if template := await self._template(workload):
                return template
            raise
        if live and not self._is_delivered(live):
            raise NotDelivered(f"its {workload} was not delivered by this host")
        return live

    async def _get(self, workload: Workload) -> Json | None:
        async with self._discovering:
            served = await self._discovery.resolve(workload.binding.spec.resource.api_version, workload.key.kind)
        return await self.client.get(served.resource, Key(*workload.key[2:])) if served else None

    async def _template(self, workload: Workload) -> Json | None:
        """For a user who may see pods on the member but not their workload, if the host's template selects them."""
        served = await Discovery(self._host).resolve(workload.binding.spec.resource.api_version, workload.key.kind)
        template = None
        with suppress(Forbidden):
            template = await self._host.get(served.resource, Key(*workload.key[2:])) if served else None
        if template and workload.key[:2] == ("batch", "Job") and not template["spec"].get("manualSelector"):
            template["spec"]["selector"] = {"job-name": workload.key.name}  # each cluster generates its own
        return template if template and pod_selector(template) else None

    def _is_delivered(self, live: Json) -> bool:
        return is_ours(live, execution_namespace(self.name))


def _uids(objects: Sequence[Json]) -> set[str]:
    return {each["metadata"]["uid"] for each in objects}


def _is_owned(obj: Json, owners: set[str]) -> bool:
    return any(owner.get("uid") in owners for owner in objects_at(obj, "metadata", "ownerReferences"))
