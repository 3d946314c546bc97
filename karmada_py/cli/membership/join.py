"""Joining: check everything, then make the member's account, its Secret and last the Cluster, or else none of them."""

import asyncio
import signal
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import click
from yarl import URL

from karmada_py.api.base import Json
from karmada_py.api.cluster import Cluster, ClusterSpec, LocalSecretReference
from karmada_py.api.membership import CREDENTIALS_NAMESPACE, MAX_NAME_LENGTH, is_valid_member_name
from karmada_py.cli.errors import BadInput
from karmada_py.cli.membership.account import Account, ensure_namespace
from karmada_py.cli.membership.clusters import (
    CLUSTERS,
    LIMITS,
    MANAGED_BY,
    POLL_SECONDS,
    connect,
    find_cluster,
    identity,
    is_ours,
    report,
    warn,
)
from karmada_py.cli.membership.options import Target
from karmada_py.cli.membership.rollback import PATIENCE_SECONDS, Rollback
from karmada_py.informers.credentials import SECRETS, Credentials, Route, secret_key
from karmada_py.kube.client import Client
from karmada_py.kube.errors import Forbidden, KubeError, Unauthorized
from karmada_py.kube.resource import Key


@dataclass(frozen=True, slots=True)
class Description:
    """What the user says about the member. What is left empty stays as it is on a Cluster that exists."""

    name: str
    labels: dict[str, str]
    provider: str = ""
    region: str = ""
    zones: tuple[str, ...] = ()
    api_endpoint: str = ""


async def join(wanted: Description, host_target: Target, member_target: Target, patience: float) -> None:
    name = wanted.name
    if not is_valid_member_name(name):
        raise BadInput(f"{name!r} is not a valid name: use up to {MAX_NAME_LENGTH} lowercase letters, digits and '-'")
    async with await connect(host_target) as host, await connect(member_target) as member:
        existing = await find_cluster(host, name)
        access = await member.connection.access()
        spec = ClusterSpec(
            id=await identity(member),
            api_endpoint=member.connection.server,
            secret_ref=LocalSecretReference(namespace=CREDENTIALS_NAMESPACE, name=name),
            insecure_skip_tls_verification=access.tls.insecure,
            proxy_url=access.proxy or "",
        )
        await _refuse_clashes(host, name, spec, existing)
        cluster = _cluster(wanted, spec, existing)

        if access.proxy and URL(access.proxy).password:
            warn("the member's proxy-url holds a password, which anyone who can read the Cluster will see")

        account = Account(member, name)
        was_bound = await account.is_bound()
        on_host, on_member = Rollback(host, host_target, "the host"), Rollback(member, member_target, "the member")
        exposed: Credentials | None = None
        _cancel_on_termination()
        try:
            await account.create(on_member)
            credentials = Credentials(await account.token(patience), access.tls.ca, access.tls_server_name or "")
            await _verify(Route.of(spec, credentials), patience)
            # The name in the certificate goes with the kubeconfig's address, and not with another.
            same_address = cluster["spec"]["apiEndpoint"] == spec.api_endpoint
            stored = credentials if same_address else replace(credentials, tls_server_name="")
            exposed = stored if existing else None  # a Cluster that exists takes them up as soon as they are stored
            await _store(host, name, stored, on_host)
            exposed = stored
            outcome = await _register(host, cluster, existing)
        except BaseException:
            if was_bound and existing is None:
                warn(
                    f"the member keeps the ClusterRoleBinding {account.name} of an earlier join: unless another "
                    f"host uses it, remove it with `karmada-py unjoin {name}` and the same flags for the member"
                )
            await _roll_back(host, name, exposed, (on_member, on_host))
            raise
        report(name, outcome)


def _cancel_on_termination() -> None:
    """A CI job's time-out must roll back as Ctrl-C does."""
    task = asyncio.current_task()
    if task and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
        with suppress(RuntimeError):  # only the main thread gets signals
            task.get_loop().add_signal_handler(signal.SIGTERM, task.cancel)


async def _store(host: Client, name: str, credentials: Credentials, rollback: Rollback) -> None:
    await ensure_namespace(host)
    key = Key(CREDENTIALS_NAMESPACE, name)
    if await host.get(SECRETS, key) is None:
        rollback.will_create(SECRETS, key)
    metadata = {**key._asdict(), "labels": MANAGED_BY}
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": credentials.secret_data()}
    await host.apply(SECRETS, secret, force=True)


async def _register(host: Client, cluster: Json, existing: Cluster | None) -> str:
    if existing is None:
        await host.create(CLUSTERS, cluster)
        return "joined"
    cluster["spec"].setdefault("insecureSkipTLSVerification", None)
    after = Cluster.model_validate(await host.merge_patch(CLUSTERS, Key.of(existing), cluster))
    same = (after.spec, after.metadata.labels) == (existing.spec, existing.metadata.labels)
    return "unchanged" if same else "configured"


async def _roll_back(host: Client, name: str, exposed: Credentials | None, rollbacks: Sequence[Rollback]) -> None:
    """A Cluster may have begun to use `exposed`. If so, undoing would cut the operator off from the member."""
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            in_use = exposed is not None and await _is_in_use(host, name, exposed)
        if in_use:
            warn(f'cluster "{name}" already uses the new credentials, so they stay: join again to finish')
            for rollback in rollbacks:
                rollback.keep()
        for rollback in rollbacks:
            await rollback.undo()
    except (KubeError, TimeoutError):
        warn(f'the host does not say whether cluster "{name}" uses the new credentials, so nothing was removed')
    finally:  # after a second Ctrl-C too
        for rollback in rollbacks:
            rollback.report_what_is_left()


async def _is_in_use(host: Client, name: str, credentials: Credentials) -> bool:
    key = Key(CREDENTIALS_NAMESPACE, name)
    if not any(each.get("spec", {}).get("secretRef") == key._asdict() for each in await host.list(CLUSTERS)):
        return False
    secret = await host.get(SECRETS, key)
    return secret is not None and Credentials.from_secret(secret).token == credentials.token


def _cluster(wanted: Description, spec: ClusterSpec, existing: Cluster | None) -> Json:
    endpoint = wanted.api_endpoint or (existing and existing.spec.api_endpoint) or spec.api_endpoint
    spec = spec.replace(api_endpoint=endpoint, provider=wanted.provider, region=wanted.region, zones=wanted.zones)
    metadata = {"name": wanted.name, "labels": wanted.labels}
    return {"apiVersion": CLUSTERS.api_version, "kind": CLUSTERS.kind, "metadata": metadata, "spec": spec.to_json()}


async def _refuse_clashes(host: Client, name: str, spec: ClusterSpec, existing: Cluster | None) -> None:
    for other in await host.list(CLUSTERS):
        if spec.id and other.get("spec", {}).get("id") == spec.id and other["metadata"]["name"] != name:
            raise BadInput(f'this member has already joined as "{other["metadata"]["name"]}"')
    if existing is not None:
        if existing.metadata.deletion_timestamp:
            raise BadInput(f'cluster "{name}" is being unjoined: try again when it has gone')
        if existing.spec.sync_mode != "Push":
            raise BadInput(f'cluster "{name}" exists, in Pull mode')
        if existing.spec.id != spec.id if existing.spec.id else existing.spec.api_endpoint != spec.api_endpoint:
            raise BadInput(f'cluster "{name}" is another member, at {existing.spec.api_endpoint}: unjoin it first')
    key = Key(CREDENTIALS_NAMESPACE, name)
    secret = await host.get(SECRETS, key)
    if secret and not is_ours(secret) and not (existing and secret_key(existing.spec) == key):
        raise BadInput(f"the host already has a Secret {key} that karmada-py did not create")


async def _verify(route: Route, patience: float) -> None:
    """Tries the new credentials as the operator will use them. A new role takes a moment to hold."""
    deadline = time.monotonic() + patience
    async with Client(route.connect(), LIMITS) as client:
        while True:
            try:
                await identity(client)
                return
            except KubeError as error:
                if not isinstance(error, Forbidden | Unauthorized) or time.monotonic() > deadline:
                    raise click.ClickException(f"the member's new token does not work: {error}") from None
            await asyncio.sleep(POLL_SECONDS)
