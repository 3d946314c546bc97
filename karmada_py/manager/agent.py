"""The life of an agent: find its Cluster, win its Lease, run the controllers, and start over if any of that ends.

Unlike the operator, it outlasts an outage of the host. Each term begins with new caches, so nothing stale is acted on.
"""

import asyncio
import logging
import signal
import socket
import time
from collections import defaultdict
from collections.abc import Callable, Coroutine, Sequence
from contextlib import AsyncExitStack, aclosing, suppress
from dataclasses import replace
from typing import Any, NoReturn

from aiohttp.typedefs import Handler
from pydantic import ValidationError

from karmada_py import __version__
from karmada_py.api.agent import LEASE_NAMESPACE, AgentInstructions, holder_identity
from karmada_py.api.cluster import Cluster
from karmada_py.api.config import OperatorConfig
from karmada_py.api.errors import describe
from karmada_py.api.membership import Scope, execution_namespace, has_agent
from karmada_py.api.work import Work
from karmada_py.kube.backoff import Backoff
from karmada_py.kube.client import Client, ListOptions
from karmada_py.kube.connection import Connection
from karmada_py.kube.errors import KubeError, Unauthorized
from karmada_py.kube.informer import Informer
from karmada_py.kube.leader import LeaderElection, LeaseSettings
from karmada_py.kube.resource import LEASES, NAMESPACES, Key, Resource
from karmada_py.kube.tasks import start_task, supervising
from karmada_py.kube.transport import Limits
from karmada_py.manager import probes
from karmada_py.manager.context import ControllerContext
from karmada_py.manager.controller import Controller
from karmada_py.manager.garbage import collect_garbage
from karmada_py.manager.manager import Crashed, Options

log = logging.getLogger(__name__)

Build = Callable[[ControllerContext, Cluster, Informer[Cluster], Client], Sequence[Controller]]
"""Takes the agent's Cluster, an informer of it alone, and the member's client."""

_CLUSTERS = Resource.of(Cluster)
_MEMBER_LIMITS = Limits(timeout=30)
_BACKOFF = Backoff(first=0.5, longest=10)
_STOP_SECONDS = 5.0


class WrongMember(Exception):
    """The Cluster stands for another cluster than the one that the agent runs on."""


class _Outdated(Exception):
    """The Cluster, or the settings in its instructions, are no longer those with which the term began."""


class AgentManager:
    """Runs the controllers of one Pull member, for as long as it holds that member's Lease."""

    def __init__(self, name: str, host: Connection, member: Connection, options: Options, build: Build) -> None:
        self._name, self._host, self._member, self._options, self._build = name, host, member, options, build
        # The Lease must not queue behind a backlog, or count against its rate limit.
        self._direct = Client(host, replace(options.limits, qps=0, timeout=min(options.limits.timeout, 10)))
        self._election: LeaderElection | None = None
        self._context: ControllerContext | None = None
        self._problem = "starting"

    @property
    def is_serving(self) -> bool:
        return self._context is not None and self._context.may_write() and not self._problem

    async def run(self, *besides: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Returns after SIGTERM or SIGINT. Raises `WrongMember`, `CannotListen` or `Crashed`."""
        stop, failures = asyncio.Event(), list[asyncio.Task[None]]()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)

        def on_failure(task: asyncio.Task[None]) -> None:
            failures.append(task)
            stop.set()

        async with self._direct, AsyncExitStack() as listeners:
            for address, routes in self._routes().items():
                await listeners.enter_async_context(probes.listening(address, routes))
            with supervising(on_failure):
                tasks = [start_task(work(), "the agent") for work in (self._serve_for_ever, collect_garbage, *besides)]
                await stop.wait()
                for task in tasks:
                    task.cancel()
                await asyncio.wait(tasks, timeout=_STOP_SECONDS)
            if self._election and self._election.leading():
                await self._election.release()
        if failures:
            _raise_from(failures[0])

    async def _serve_for_ever(self) -> None:
        failures = 0
        while True:
            try:
                await self._serve()
            except* _Outdated:
                log.info("Starting over, since Cluster %s or the operator's settings have changed", self._name)
                failures = 0
            except* KubeError as errors:
                failures = failures + 1 if self._problem else 1
                self._note(_first(errors))
            await asyncio.sleep(_BACKOFF.delay(failures) if failures else 0)

    async def _serve(self) -> None:
        """One term."""
        if await self._host.follow_move():
            log.info("The kubeconfig now has the host at %s", self._host.server)
        member_id = await self._member_id()
        cluster = await self._read_cluster(member_id)
        await self._check_works()
        config = _config_in(cluster)
        election = self._election = await self._election_under(config, member_id)
        self._problem = ""  # a standby is ready, or a rolling update could not go on
        await self._stand_by(election, member_id, config.members.agent_grace_seconds)
        context = ControllerContext(Client(self._host, self._options.limits, election.leading), config)
        member = Client(self._member, _MEMBER_LIMITS, election.leading)
        selection = ListOptions(fields=f"metadata.name={self._name}")
        clusters = context.watch(Informer(context.client, _CLUSTERS, Cluster.model_validate, selection))
        async with context.client, member, context.on_exit, asyncio.TaskGroup() as group:
            group.create_task(election.hold())
            controllers = self._build(context, cluster, clusters, member)
            await context.check_kinds()
            group.create_task(context.run())
            group.create_task(_fail_when_stale(context))
            self._context = context
            try:
                await context.wait_until_synced()
                await wait_for_handover(clusters, Key.of(cluster), config.members.agent_grace_seconds)
                _stop_on_change(context, clusters, cluster, member_id)
                if not context.stop_requested.is_set():
                    log.info("karmada-py %s serves Cluster %s of %s", __version__, self._name, self._host.server)
                    for controller in controllers:
                        group.create_task(controller.run())
                await context.stop_requested.wait()
                raise _Outdated
            finally:
                context.stop_requested.set()
                self._context = None

    async def _stand_by(self, election: LeaderElection, member_id: str, period: float) -> None:
        """Returns once it leads. A standby that has lost the host starts over, and so says that it is not ready."""
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(period):
                    return await election.acquire()
            await self._read_cluster(member_id)
            await self._check_works()

    async def _member_id(self) -> str:
        async with Client(self._member, _MEMBER_LIMITS) as member:
            if (namespace := await member.get(NAMESPACES, Key("", "kube-system"))) is None:
                raise KubeError(f"{self._member.server} has no namespace kube-system, by which a member is known")
        return str(namespace["metadata"]["uid"])

    async def _read_cluster(self, member_id: str) -> Cluster:
        if (raw := await self._direct.get(_CLUSTERS, Key("", self._name))) is None:
            raise KubeError(f"the host has no Cluster {self._name}: run `karmada-py join {self._name} --pull`")
        try:
            cluster = Cluster.model_validate(raw)
        except ValidationError as error:
            raise KubeError(f"cannot read Cluster {self._name}: {describe(error)}") from None
        if cluster.spec.id not in ("", member_id):
            raise WrongMember(
                f"Cluster {self._name} is another cluster: its spec.id is {cluster.spec.id}, "
                f"and the namespace kube-system on {self._member.server} has the UID {member_id}. "
                "If the member has been rebuilt, unjoin it and join it again"
            )
        if cluster.spec.sync_mode != "Pull":
            raise KubeError(f"Cluster {self._name} is in Push mode, so the operator serves it")
        return cluster

    async def _check_works(self) -> None:
        """An agent that cannot read its Works must not hold the Lease, or their last status would pass for current."""
        selection = ListOptions(execution_namespace(self._name))
        async with aclosing(self._direct.pages(Resource.of(Work), selection, size=1)) as pages:
            await anext(pages)

    async def _election_under(self, config: OperatorConfig, member_id: str) -> LeaderElection:
        key, grace = Key(LEASE_NAMESPACE, self._name), config.members.agent_grace_seconds
        if await self._direct.get(LEASES, key) is None:  # a role can limit a PUT to one name, and not a POST
            lease = {"apiVersion": LEASES.api_version, "kind": LEASES.kind, "metadata": key._asdict()}
            await self._direct.replace(LEASES, lease)
        # The Lease expires before the grace period does, so that a standby takes over while the member is still ready.
        settings = LeaseSettings(key, duration=0.75 * grace, renew_deadline=0.7 * grace, retry_period=grace / 4)
        return LeaderElection(self._direct, settings, holder_identity(socket.gethostname(), member_id))

    def _note(self, error: BaseException) -> None:
        problem = str(error)
        if isinstance(error, Unauthorized):
            problem += f"; if its token has expired or been revoked, run `karmada-py join {self._name} --pull` again"
        if problem != self._problem:
            log.warning("Changing nothing for now: %s", problem)
        self._problem = problem

    def _routes(self) -> dict[probes.Address, dict[str, Handler]]:
        routes: dict[probes.Address, dict[str, Handler]] = defaultdict(dict)
        if address := self._options.probe_address:
            routes[address] |= {"/healthz": probes.probe(_no_problems), "/readyz": probes.probe(self._unready)}
        if address := self._options.metrics_address:
            routes[address]["/metrics"] = probes.metrics(self._options.render_metrics)
        return routes

    async def _unready(self) -> list[str]:
        if self._problem:
            return [self._problem]
        return self._context.cache_problems() if self._context else []


async def wait_for_handover(clusters: Informer[Cluster], key: Key, patience: float) -> None:
    """A replica that is cut off from the host may still serve the member as Push, until its Lease expires.

    The operator writes the first instructions only after that. If it is down, none of its replicas writes for long.
    """
    handed_over = asyncio.Event()

    def look(*_: object) -> None:
        cluster = clusters.get(key)
        if (
            cluster is None
            or cluster.spec.sync_mode != "Pull"
            or has_agent(cluster)
            or not cluster.status.api_enablements
        ):
            handed_over.set()

    look()
    clusters.subscribe(look)
    with suppress(TimeoutError):
        async with asyncio.timeout(patience):
            await handed_over.wait()


async def _no_problems() -> list[str]:
    """A restart would mend no outage. A crash ends the process, and a stuck event loop does not answer."""
    return []


async def _fail_when_stale(context: ControllerContext) -> None:
    """Ends the term once the caches have been failing for a whole grace period."""
    grace, current_at = context.config.members.agent_grace_seconds, time.monotonic()
    while True:
        await asyncio.sleep(grace / 4)
        if not (failures := context.cache_failures()):
            current_at = time.monotonic()
        elif time.monotonic() - current_at >= grace:
            raise KubeError(failures[0])


def _config_in(cluster: Cluster) -> OperatorConfig:
    try:
        instructions = AgentInstructions.of(cluster)
        return OperatorConfig.model_validate(instructions.config if instructions else {})
    except ValidationError as error:
        raise KubeError(f"cannot read the operator's instructions, so upgrade the agent: {describe(error)}") from None


def _stop_on_change(context: ControllerContext, clusters: Informer[Cluster], first: Cluster, member_id: str) -> None:
    def look(*_: object) -> None:
        now = clusters.get(Key.of(first))
        try:
            is_same = now is not None and now.metadata.uid == first.metadata.uid and _config_in(now) == context.config
        except KubeError:
            is_same = False
        is_ours = now is not None and now.spec.sync_mode == "Pull" and now.spec.id in ("", member_id)
        if not (now and is_ours and is_same and Scope.of(now) == Scope.of(first)):
            context.stop_requested.set()

    look()
    clusters.subscribe(look)


def _first(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def _raise_from(task: asyncio.Task[None]) -> NoReturn:
    error = _first(task.exception() or asyncio.CancelledError())
    if isinstance(error, WrongMember):
        raise error
    log.error("%s crashed", task.get_name(), exc_info=error)
    raise Crashed(f"{task.get_name()} crashed: {error!r}")
