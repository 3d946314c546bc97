"""The hub controller's loops. They run apart, so that a hub which is down still gets its certificates."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC, datetime

from opentelemetry import trace

from karmada_py.api.base import Json
from karmada_py.hub.access import connect_to_etcd, connect_to_hub
from karmada_py.hub.authority import SERVICE_ACCOUNT
from karmada_py.hub.backup import BackupFolder
from karmada_py.hub.components import API_SERVER, components
from karmada_py.hub.errors import HubError
from karmada_py.hub.installer import install
from karmada_py.hub.release import CONFIG_MAPS, Release
from karmada_py.hub.renewal import Renewal
from karmada_py.hub.settings import BackupSettings, HubSettings
from karmada_py.hub.status import HUB_NAMESPACE, HubStatus
from karmada_py.hub.tokens import renew_tokens
from karmada_py.kube.client import Client
from karmada_py.kube.errors import KubeError
from karmada_py.kube.events import EventRecorder
from karmada_py.kube.resource import Key
from karmada_py.telemetry.hub import HubTelemetry

log = logging.getLogger(__name__)
_tracer = trace.get_tracer("karmada_py")

_LONGEST_PERIOD_SECONDS = 30.0
_PERIODS_IN_A_LIFETIME = 20
_BUSY_SECONDS = 1.0
_REINSTALL_SECONDS = 600.0


class HubController:
    """Renews the hub's certificates, installs the operator's API in it, backs it up, and reports on all three."""

    def __init__(self, cluster: Client, settings: HubSettings) -> None:
        self._settings = settings
        self._release = Release(cluster, settings.namespace, settings.name)
        self._events = EventRecorder(cluster, "karmada-py-hub")
        self._renewal = Renewal(self._release, settings, self._events)
        self._telemetry = HubTelemetry()
        lifetime = min(settings.certificate_lifetime, settings.authority_lifetime / 4).total_seconds()
        self._period = min(_LONGEST_PERIOD_SECONDS, lifetime / _PERIODS_IN_A_LIFETIME)
        self._status: HubStatus | None = None
        self._status_changed = asyncio.Event()
        self._problems: dict[str, str] = {}
        self._installed_at: float | None = None

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._events.run())
            tasks.create_task(self._repeat("renew", self._renew))
            tasks.create_task(self._repeat("install", self._install, self._status_changed))
            if backup := self._settings.backup:
                tasks.create_task(self._repeat("backup", lambda: self._back_up(backup)))

    async def unready(self) -> list[str]:
        """Ready once this release's objects are in the hub, so that `helm --wait` waits for them."""
        return [] if self._installed_at else [*self._problems.values()] or ["the hub is starting"]

    async def _repeat(self, task: str, step: Callable[[], Awaitable[float]], wake: asyncio.Event | None = None) -> None:
        """`step` returns the seconds until it is next due."""
        wake, failures = wake or asyncio.Event(), 0
        while True:
            wake.clear()
            try:
                pause, failures = await step(), 0
                self._problems.pop(task, None)
            except (KubeError, HubError, OSError) as error:
                failures += 1
                pause = min(self._period, _BUSY_SECONDS * (1 + failures // 30))
                if self._problems.get(task) != (problem := f"{task}: {error}"):
                    log.warning("%s; retrying", problem)
                self._problems[task] = problem
            has_problems = task == "renew" and bool(self._status and self._status.problems)
            self._telemetry.failing[task] = bool(failures) or has_problems
            with suppress(TimeoutError):
                await asyncio.wait_for(wake.wait(), pause)

    async def _renew(self) -> float:
        before = self._status
        try:
            self._status = await self._renewal.reconcile(datetime.now(UTC), is_installed=bool(self._installed_at))
        except HubError:
            await self._publish(self._release.client, self._settings.namespace)
            raise
        if self._status != before:
            self._status_changed.set()
            self._telemetry.certificates = {
                each.name: (each.expires, each.overdue) for each in self._status.certificates
            }
            for problem in set(self._status.problems).difference(before.problems if before else ()):
                log.warning("renew: %s; retrying", problem)
        await self._publish(self._release.client, self._settings.namespace)
        return min(self._period, _BUSY_SECONDS) if self._status.rolling_out else self._period

    async def _install(self) -> float:
        if self._status is None:
            return self._period
        async with await connect_to_hub(self._release, self._settings) as hub:
            is_due = self._installed_at is None or time.monotonic() > self._installed_at + _REINSTALL_SECONDS
            if is_due or await self._published(hub, HUB_NAMESPACE) is None:  # as when etcd has been replaced
                with _tracer.start_as_current_span("hub.install"):
                    await install(hub, self._settings)
                if self._installed_at is None:
                    log.info("The hub has this release's CRDs, roles and admission rules")
                self._installed_at = time.monotonic()
            self._problems.pop("install", None)
            await self._publish(hub, HUB_NAMESPACE)
            if not self._status.rolling_out:  # or a kube-controller-manager with the old key might write the token
                await renew_tokens(hub, (await self._release.authorities())[SERVICE_ACCOUNT])
        return _LONGEST_PERIOD_SECONDS

    async def _back_up(self, settings: BackupSettings) -> float:
        folder, now = BackupFolder(settings.folder), datetime.now(UTC)
        self._telemetry.last_backup = latest = folder.latest()
        if latest and now < latest + settings.interval:
            return (latest + settings.interval - now).total_seconds()
        if self._status is None or self._installed_at is None or await self._is_being_restored():
            return self._period
        with _tracer.start_as_current_span("hub.backup"):
            async with await connect_to_etcd(self._release, self._settings) as etcd:
                log.info("Backed up the hub to %s", await folder.add(etcd.entries(), now, settings.keep))
        return 0

    async def _is_being_restored(self) -> bool:
        """A hub that is half restored must not push a good backup out of the folder."""
        [api_server] = [each for each in components(self._settings) if each.name == API_SERVER]
        workload = await self._release.workload(api_server)
        return workload is None or not workload["spec"]["replicas"]

    async def _published(self, client: Client, namespace: str) -> Json | None:
        return await client.get(CONFIG_MAPS, Key(namespace, f"{self._settings.name}-status"))

    async def _publish(self, client: Client, namespace: str) -> None:
        """Writes only a change. Without a status of its own yet, it keeps the dates that an earlier process wrote."""
        present = await self._published(client, namespace)
        status = self._status or HubStatus(namespace=self._settings.namespace, name=self._settings.name)
        if self._status is None and present:
            with suppress(ValueError):
                status = HubStatus.in_config_map(present).replace(problems=())
        wanted = status.replace(problems=(*status.problems, *self._problems.values())).config_map(namespace)
        if present is None or present.get("data") != wanted["data"]:
            await client.apply(CONFIG_MAPS, wanted, force=True)
