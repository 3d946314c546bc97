"""The `hub` commands that a user runs from outside, with rights in the cluster that runs the hub's pods."""

import os
import shutil
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Self

import click
import orjson
import yaml

from karmada_py.api.base import Json, format_time
from karmada_py.cli.errors import BadInput
from karmada_py.cli.membership.clusters import connect, warn
from karmada_py.cli.membership.options import Target
from karmada_py.hub import users
from karmada_py.hub.authority import CLUSTER
from karmada_py.hub.components import kubeconfig_of
from karmada_py.hub.release import SERVICES, Release
from karmada_py.kube import kubeconfig as kubeconfigs

_CREDENTIAL_LIFETIME = timedelta(hours=1)


@dataclass(frozen=True, slots=True)
class Hub:
    """A hub, as the flags name it."""

    cluster: Target
    namespace: str
    name: str

    @asynccontextmanager
    async def release(self) -> AsyncIterator[Release]:
        async with await connect(self.cluster) as client:
            yield Release(client, self.namespace, self.name)


@dataclass(frozen=True, slots=True)
class User:
    """Who a certificate is for."""

    name: str
    groups: tuple[str, ...]

    @classmethod
    def of(cls, name: str | None, groups: tuple[str, ...]) -> Self:
        if name is None and groups:
            raise BadInput("--group needs --user")
        return cls(name, groups) if name else cls("karmada-py:admin", (users.ADMINS,))


async def print_kubeconfig(hub: Hub, user: User, seconds: float | None, server: str | None) -> None:
    async with hub.release() as release:
        service = await _service(release)
        authority = (await release.authorities())[CLUSTER]
    if seconds is None:
        entry = {"exec": _credential_plugin(hub, user)}
    else:
        now, lifetime = datetime.now(UTC), timedelta(seconds=seconds)
        identity = users.issue(authority, user.name, user.groups, now, lifetime)
        if now + lifetime > authority.bundle_good_until:
            expiry = format_time(identity.certificate.not_valid_after_utc)
            warn(f"the certificate is good only until {expiry}, when the hub's authority changes")
        entry = users.user_entry(identity)
    if not (server := server or users.load_balancer_url(service)):
        port = service["spec"]["ports"][0]["port"]
        server = f"https://127.0.0.1:{port}"
        forward = f"kubectl -n {hub.namespace} port-forward service/{hub.name} {port}"
        click.echo(f"The hub has no load balancer, so this kubeconfig works while you run:\n  {forward}", err=True)
    config = kubeconfig_of(hub.name, users.cluster_entry(authority, server, service), entry)
    click.echo(yaml.safe_dump(config, sort_keys=False), nl=False)


async def print_credential(hub: Hub, user: User) -> None:
    async with hub.release() as release:
        authority = (await release.authorities())[CLUSTER]
    identity = users.issue(authority, user.name, user.groups, datetime.now(UTC), _CREDENTIAL_LIFETIME)
    click.echo(orjson.dumps(users.exec_credential(identity)))


async def rotate(hub: Hub, *, asks: bool) -> None:
    async with hub.release() as release:
        await _service(release)
    if asks:
        click.echo(f"Every kubeconfig and token of the hub {hub.namespace}/{hub.name} will stop working.")
        click.confirm("Go ahead?", abort=True)
    async with hub.release() as release:
        await release.revoke_authorities()
    click.echo("The hub controller is replacing the keys. `karmada-py doctor` warns until the old ones are refused.")
    click.echo("Then get a new kubeconfig with `karmada-py hub kubeconfig`.")


async def _service(release: Release) -> Json:
    if service := await release.client.get(SERVICES, release.key()):
        return service
    raise BadInput(
        f"{release.client.connection.server} runs no hub called {release.key()}: "
        "use the kubeconfig of the cluster in which the chart was installed with hub.enabled, and see -n and --name"
    )


def _credential_plugin(hub: Hub, user: User) -> Json:
    """It names the files and the context that are in use now. Later, KUBECONFIG may well name the hub itself."""
    given = hub.cluster.kubeconfig
    files = kubeconfigs.files_named(
        given or os.environ.get("KUBECONFIG") or kubeconfigs.DEFAULT_FILE, is_list=not given
    )
    if not (files := [Path(file).absolute() for file in files if Path(file).is_file()]):
        raise BadInput("a kubeconfig that renews itself needs a kubeconfig file to do it with: pass --duration")
    context = hub.cluster.context or kubeconfigs.read(files).current_context
    command, *args = ["karmada-py"] if shutil.which("karmada-py") else [sys.executable, "-m", "karmada_py"]
    args += ["hub", "credential", f"--namespace={hub.namespace}", f"--name={hub.name}", f"--context={context}"]
    return {
        "apiVersion": users.EXEC_API_VERSION,
        "command": command,
        "args": [*args, f"--user={user.name}", *(f"--group={group}" for group in user.groups)],
        "env": [{"name": "KUBECONFIG", "value": os.pathsep.join(map(str, files))}],
        "interactiveMode": "IfAvailable",
    }
