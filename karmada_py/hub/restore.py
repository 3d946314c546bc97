"""Takes the hub back to a backup.

The keys are written into the etcd that is running, so its revision only grows, and no client can take the restored
state for one that it has seen. No volume is touched, so the steps are the same for any etcd.
"""

import asyncio
import hashlib
from collections.abc import Callable
from contextlib import suppress

from karmada_py.api.base import Json, format_time
from karmada_py.controllers.execution.pause import SWITCH_NAME
from karmada_py.hub.access import connect_to_etcd, connect_to_hub
from karmada_py.hub.backup import Backup
from karmada_py.hub.components import API_SERVER, CONTROLLER_MANAGER, OPERATOR, Component, components
from karmada_py.hub.errors import HubError
from karmada_py.hub.etcd import Etcd
from karmada_py.hub.installer import install
from karmada_py.hub.release import CONFIG_MAPS, Release, is_ready
from karmada_py.hub.settings import HubSettings
from karmada_py.kube.errors import Conflict, KubeError
from karmada_py.kube.resource import Key

_FIELD_MANAGER = "karmada-py-restore"
_POLL_SECONDS = 0.5


class Restore:
    """One restore. If it is interrupted, the operator stays stopped, and running it again finishes the job."""

    def __init__(self, release: Release, settings: HubSettings, say: Callable[[str], None], patience: float) -> None:
        self._release, self._settings, self._say, self._patience = release, settings, say, patience
        self._components = {component.name: component for component in components(settings)}

    async def run(self, backup: Backup, *, pause: bool) -> None:
        async with await connect_to_etcd(self._release, self._settings) as etcd:
            await anext(etcd.entries(), None)  # nothing is stopped unless etcd answers
            try:
                await self._stop(OPERATOR, CONTROLLER_MANAGER)
                await self._stop(API_SERVER)
                await self._replace_keys(etcd, backup)
                await self._check_still_stopped()
                await self._start(API_SERVER)
                await self._prepare(backup, pause)
            except (HubError, KubeError) as error:
                raise HubError(f"{error}. The restore is not finished: mend that, and run it again") from None
        await self._start(CONTROLLER_MANAGER, OPERATOR)

    async def _replace_keys(self, etcd: Etcd, backup: Backup) -> None:
        present = {entry.key: _digest(entry.value) async for entry in etcd.entries()}
        self._say(f"Writing {backup.count} keys")
        await etcd.put(entry for entry in backup.entries() if present.pop(entry.key, None) != _digest(entry.value))
        # Last, so that no object is ever missing from a hub that is half restored.
        await etcd.delete(present)

    async def _prepare(self, backup: Backup, pause: bool) -> None:
        """The backup may hold the CRDs and roles of an older release, and templates older than what the members run."""
        data = {"paused": "true", "reason": f"the restore of a backup from {format_time(backup.taken_at)}"}
        key = Key(self._settings.pause_namespace, SWITCH_NAME)
        switch = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": key._asdict(), "data": data}
        deadline = asyncio.get_running_loop().time() + self._patience
        while True:
            try:
                async with await connect_to_hub(self._release, self._settings) as hub:
                    await install(hub, self._settings)
                    if pause:
                        await hub.apply(CONFIG_MAPS, switch, force=True)
                    return
            except KubeError:  # a Service leads to a pod only some time after the pod is ready
                if asyncio.get_running_loop().time() > deadline:
                    raise
            await asyncio.sleep(_POLL_SECONDS)

    async def _stop(self, *names: str) -> None:
        for name in names:
            self._say(f"Stopping {self._components[name].workload}")
            await self._scale(self._components[name], 0)
        for name in names:
            await self._wait(self._components[name], "stop", lambda pods: not pods)

    async def _start(self, *names: str) -> None:
        for name in names:
            self._say(f"Starting {self._components[name].workload}")
            await self._scale(self._components[name], self._settings.replicas[name])
            await self._disown_replicas(self._components[name])
        for name in names:
            if self._settings.replicas[name]:
                await self._wait(self._components[name], "become ready", lambda pods: any(map(is_ready, pods)))

    async def _check_still_stopped(self) -> None:
        for name in (API_SERVER, CONTROLLER_MANAGER, OPERATOR):
            workload = await self._workload(self._components[name])
            if workload["spec"]["replicas"]:
                raise HubError(f"something, such as a GitOps tool, started {Key.of(workload)} during the restore")

    async def _scale(self, component: Component, replicas: int) -> None:
        resource, key = component.resource, Key.of(await self._workload(component))
        body = {"apiVersion": resource.api_version, "kind": resource.kind, "metadata": key._asdict()}
        scaled = body | {"spec": {"replicas": replicas}}
        await self._release.client.apply(resource, scaled, field_manager=_FIELD_MANAGER, force=True)

    async def _disown_replicas(self, component: Component) -> None:
        """Or the next `helm upgrade` that changes the number would be refused as a conflict."""
        while True:
            workload = await self._workload(component)
            metadata = workload["metadata"]
            others = [each for each in metadata.get("managedFields", ()) if each.get("manager") != _FIELD_MANAGER]
            with suppress(Conflict):
                await self._release.client.merge_patch(
                    component.resource,
                    Key.of(workload),
                    {"metadata": {"managedFields": others}},
                    resource_version=metadata["resourceVersion"],
                )
                return

    async def _wait(self, component: Component, what: str, is_done: Callable[[list[Json]], bool]) -> None:
        workload = await self._workload(component)
        try:
            async with asyncio.timeout(self._patience):
                while not is_done(await self._release.pods(workload)):  # noqa: ASYNC110
                    await asyncio.sleep(_POLL_SECONDS)
        except TimeoutError:
            raise HubError(f"the pods of {Key.of(workload)} did not {what} within {self._patience:g} s") from None

    async def _workload(self, component: Component) -> Json:
        if workload := await self._release.workload(component):
            return workload
        raise HubError(f"there is no {component.resource.kind} {Key(self._release.namespace, component.workload)}")


def _digest(value: bytes) -> bytes:
    return hashlib.sha256(value).digest()
