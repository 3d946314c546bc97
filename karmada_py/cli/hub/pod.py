"""The `hub` commands that run in the hub controller's pod, which has the settings and can reach etcd."""

import asyncio
import signal
import sys
from contextlib import AsyncExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path

import click

from karmada_py.api.base import format_time
from karmada_py.cli.errors import BadInput
from karmada_py.hub.access import connect_to_etcd
from karmada_py.hub.backup import Backup, write_backup
from karmada_py.hub.errors import HubError
from karmada_py.hub.release import Release
from karmada_py.hub.settings import HubSettings
from karmada_py.kube.client import Client
from karmada_py.kube.connection import Connection
from karmada_py.kube.transport import Limits


async def run_controller(path: Path, address: tuple[str, int] | None) -> None:
    from karmada_py.hub.controller import HubController
    from karmada_py.manager import probes
    from karmada_py.telemetry.providers import BadTelemetrySetting, Telemetry

    async def never() -> list[str]:
        return []

    settings = _settings(path)
    async with AsyncExitStack() as stack:
        try:
            telemetry = stack.enter_context(Telemetry(prometheus=address is not None))
            controller = HubController(await stack.enter_async_context(await _cluster()), settings)
            routes = {
                "/healthz": probes.probe(never),
                "/readyz": probes.probe(controller.unready),
                "/metrics": probes.metrics(telemetry.render_metrics),
            }
            if address:
                await stack.enter_async_context(probes.listening(probes.Address(*address), routes))
        except (BadTelemetrySetting, probes.CannotListen) as error:
            raise BadInput(str(error)) from None
        running = asyncio.create_task(controller.run())
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, running.cancel)
        with suppress(asyncio.CancelledError):
            await running


async def back_up(path: Path) -> None:
    settings = _settings(path)
    if sys.stdout.isatty():
        raise BadInput("a backup is not for a terminal: send it to a file, and give `kubectl exec` no -t")
    async with await _cluster() as cluster:
        release = Release(cluster, settings.namespace, settings.name)
        async with await connect_to_etcd(release, settings) as etcd:
            count = await write_backup(etcd.entries(), sys.stdout.buffer, datetime.now(UTC))
    sys.stdout.flush()
    click.echo(f"Backed up {count} keys.", err=True)


def read_backup(name: str) -> Backup:
    try:
        with click.open_file(name, "rb") as file:
            backup = Backup(file.read())
    except (HubError, OSError) as error:
        raise BadInput(f"cannot restore from {'standard input' if name == '-' else repr(name)}: {error}") from None
    click.echo(f"The backup is whole: {backup.count} keys, from {format_time(backup.taken_at)}.")
    return backup


async def restore(path: Path, backup: Backup, *, pause: bool, patience: float) -> None:
    from karmada_py.controllers.execution.pause import SWITCH_NAME
    from karmada_py.hub.restore import Restore

    settings = _settings(path)
    async with await _cluster() as cluster:
        release = Release(cluster, settings.namespace, settings.name)
        await Restore(release, settings, click.echo, patience).run(backup, pause=pause)
    click.echo("The hub is restored.")
    if pause:
        click.echo("Delivery is paused. On the hub, apply what has changed since the backup.")
        click.echo("Once the Works show those changes, and not before, resume it there:")
        click.echo(f"  kubectl -n {settings.pause_namespace} delete configmap {SWITCH_NAME}")


def _settings(path: Path) -> HubSettings:
    if not path.exists():
        raise BadInput(f"there is no {path}: run this in the hub controller's pod, with `kubectl exec`; see --help")
    try:
        return HubSettings.read(path)
    except HubError as error:
        raise BadInput(str(error)) from None


async def _cluster() -> Client:
    return Client(await Connection.in_cluster(), Limits(timeout=30))
