"""Takes one step of a prune. The user may have thought for a while, so everything is read again first."""

from collections.abc import Mapping
from contextlib import AsyncExitStack

from karmada_py.api import keys
from karmada_py.api.cluster import Cluster
from karmada_py.cli.leftovers.leftover import Leftover
from karmada_py.cli.leftovers.members import connect_to
from karmada_py.cli.leftovers.safeguards import Action, Step
from karmada_py.cli.leftovers.search import WORKS, as_it_is_now, without_work
from karmada_py.cli.leftovers.templates import HostTemplates
from karmada_py.engine.delivery.tracked_work import TrackedWork
from karmada_py.engine.delivery.work_state import Retirement, WorkState
from karmada_py.kube.client import FIELD_MANAGER, Client
from karmada_py.kube.discovery import Discovery
from karmada_py.kube.errors import KubeError
from karmada_py.kube.resource import Key
from karmada_py.workloads.fields import dig
from karmada_py.workloads.management import releasing_patch


class Remover:
    """Retires Works on the host, and deletes or releases on a member what has no Work."""

    def __init__(self, host: Client, clusters: Mapping[str, Cluster], connections: AsyncExitStack) -> None:
        self._host, self._clusters, self._connections = host, clusters, connections
        self._members: dict[str, Client] = {}
        self._templates: HostTemplates | None = None

    async def take(self, step: Step) -> str:
        """Returns what was done. Raises `KubeError`, also if the object is no longer as it was shown."""
        leftover, keeps = step.leftover, step.action is Action.RELEASE
        if self._templates is None or not self._templates.serves(leftover.key):  # its CRD may be back by now
            self._templates = await HostTemplates.discover(self._host)
        if not await self._templates.is_missing(leftover.key):
            raise KubeError("its template is back")
        if leftover.work:
            await self._retire(leftover.work, keeps)
            return f"its Work is retired, and the operator will {step.action} it"
        await self._remove(leftover, keeps)
        return "released" if keeps else "deleted"

    async def _retire(self, seen: TrackedWork, keeps: bool) -> None:
        if (now := await as_it_is_now(self._host, seen)) is None:
            raise KubeError("its Work has changed meanwhile")
        state = WorkState({})
        state.retired = Retirement.MOVED
        patch = {
            "metadata": {"annotations": state.annotations},
            "spec": {"preserveResourcesOnDeletion": keeps},
        }
        await self._host.merge_patch(
            WORKS, Key.of(now.work), patch, resource_version=now.work.metadata.resource_version
        )

    async def _remove(self, leftover: Leftover, keeps: bool) -> None:
        member, seen = await self._member(leftover.cluster), leftover.manifest
        served = await Discovery(member).resolve(seen["apiVersion"], seen["kind"])
        live = await without_work(self._host, member, leftover.cluster, seen, served.resource) if served else None
        if served is None or live is None:
            raise KubeError("it has changed meanwhile")
        key, version = Key.of(live), live["metadata"]["resourceVersion"]
        if keeps:
            await member.merge_patch(
                served.resource, key, releasing_patch(live, FIELD_MANAGER), resource_version=version
            )
        elif dig(live, "metadata", "labels", keys.DELETION_PROTECTED) == "Always":
            raise KubeError("it has been labelled deletion-protected meanwhile")
        else:
            await member.delete(served.resource, key, uid=live["metadata"]["uid"], resource_version=version)

    async def _member(self, name: str) -> Client:
        if name not in self._members:
            member = await connect_to(self._host, self._clusters[name])
            self._members[name] = await self._connections.enter_async_context(member)
        return self._members[name]
