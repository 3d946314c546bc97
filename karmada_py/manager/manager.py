"""The life of the process: check the server, warm the caches, win the lease, run the controllers, let go."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable, Coroutine, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from typing import Any

from aiohttp.typedefs import Handler

from karmada_py import __version__
from karmada_py.api.config import OperatorConfig
from karmada_py.kube.client import Client
from karmada_py.kube.connection import Connection
from karmada_py.kube.errors import KubeError
from karmada_py.kube.leader import LeaderElection, LeaseSettings
from karmada_py.kube.tasks import supervising
from karmada_py.kube.transport import Limits
from karmada_py.manager import probes
from karmada_py.manager.context import ControllerContext
from karmada_py.manager.controller import Controller, MemberController
from karmada_py.manager.garbage import collect_garbage
from karmada_py.manager.probes import Address
from karmada_py.manager.sharding.sharing import Sharing

log = logging.getLogger(__name__)

_STOP_SECONDS = 5.0


class Crashed(Exception):
    """A controller or a background task raised. The traceback has been logged."""


@dataclass(frozen=True, slots=True)
class Options:
    """What the flags and the config file say about the process."""

    config: OperatorConfig = field(default_factory=OperatorConfig)
    limits: Limits = field(default_factory=Limits)
    lease: LeaseSettings | None = None
    """None runs without leader election."""
    sharded: tuple[str, ...] = ()
    """The controllers for which the replicas divide the members among them. It needs a `lease`."""
    probe_address: Address | None = None
    metrics_address: Address | None = None
    render_metrics: Callable[[], bytes] = bytes


class Manager:
    """Runs the controllers, as controller-runtime's Manager does. A task that fails ends the process."""

    def __init__(
        self, connection: Connection, options: Options, build: Callable[[ControllerContext], Sequence[Controller]]
    ) -> None:
        self._options = options
        self._build = build
        # The lease and the probes must not queue behind a backlog, or count against its rate limit.
        direct = replace(options.limits, qps=0, timeout=min(options.limits.timeout, 10))
        self._direct = Client(connection, direct)
        self._election = LeaderElection(self._direct, options.lease) if options.lease else None
        is_leading = self._election.leading if self._election else lambda: True
        self._sharing = sharing = None
        if self._election and options.lease and options.sharded:
            self._sharing = sharing = Sharing(connection, direct, self._election, options.lease, options.sharded)
        client = Client(connection, options.limits, sharing.may_write if sharing else is_leading)
        shard = sharing.shard if sharing else None
        self.context = ControllerContext(client, options.config, is_leading=is_leading, shard=shard)
        self._tasks: list[asyncio.Task[None]] = []
        self._failure: Exception | None = None
        self._started = False

    async def run(self) -> None:
        """Returns after SIGTERM or SIGINT. Raises `KubeError`, `CannotListen` or `Crashed` if it cannot go on."""
        self.context.stop_on_signals()
        async with self._direct, self.context.client, self.context.on_exit, AsyncExitStack() as listeners:
            if self._sharing:
                await listeners.enter_async_context(self._sharing.client)
            controllers = self._build(self.context)
            for address, routes in self._routes().items():
                await listeners.enter_async_context(probes.listening(address, routes))
            with supervising(self._on_task_end):
                self._spawn("start-up", self._start(controllers))
                try:
                    await self.context.stop_requested.wait()
                finally:
                    await self._stop()
        if self._failure:
            raise self._failure

    async def _start(self, controllers: Sequence[Controller]) -> None:
        await self._direct.get_json("/api")
        await self.context.check_kinds()
        log.info("karmada-py %s is connected to %s", __version__, self._direct.connection.server)
        self._started = True
        if self._election:
            await self._election.look()
        self._spawn("the caches", self.context.run())
        await self.context.wait_until_synced()
        self._spawn("the garbage collector", collect_garbage())
        early = [each for each in controllers if self._sharing and isinstance(each, MemberController)]
        if self._sharing:
            self._spawn("the shard", self._sharing.run(self.context.events))
            self._spawn("the Event recorder", self.context.events.run())
            self._run(early)
        if self._election:
            await self._take_over(self._election)
        if not self._sharing:
            self._spawn("the Event recorder", self.context.events.run())
        self._run([each for each in controllers if each not in early])
        log.info("Running %s", ", ".join(type(controller).__name__ for controller in controllers))

    async def _take_over(self, election: LeaderElection) -> None:
        await election.acquire()
        self._spawn("the lease", election.hold())
        if self._sharing:
            self._sharing.on_elected()
        if not election.was_vacant_throughout():
            await self.context.refresh()
        await self.context.complete_caches()
        if self._sharing:
            self._sharing.on_caches_complete()

    def _run(self, controllers: Sequence[Controller]) -> None:
        for controller in controllers:
            self._spawn(type(controller).__name__, controller.run())

    async def _stop(self) -> None:
        self.context.stop_requested.set()
        if not self._failure:
            log.info("Stopping")
        if self._sharing:
            await self._sharing.drain()
        for task in self._tasks:
            task.cancel()
        await asyncio.wait(self._tasks, timeout=_STOP_SECONDS)
        if self._sharing:
            await self._sharing.release()
        elif self._election:
            await self._election.release()

    def _spawn(self, name: str, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work, name=name)
        task.add_done_callback(self._on_task_end)
        self._tasks.append(task)

    def _on_task_end(self, task: asyncio.Task[None]) -> None:
        if task.cancelled() and self.context.stop_requested.is_set():
            return
        error = asyncio.CancelledError() if task.cancelled() else task.exception()
        if error is None:
            return
        while isinstance(error, ExceptionGroup) and len(error.exceptions) == 1:
            error = error.exceptions[0]
        if not isinstance(error, KubeError):
            log.error("%s crashed", task.get_name(), exc_info=error)
            error = Crashed(f"{task.get_name()} crashed: {error!r}")
        self._failure = self._failure or error
        self.context.stop_requested.set()

    def _routes(self) -> dict[Address, dict[str, Handler]]:
        routes: dict[Address, dict[str, Handler]] = defaultdict(dict)
        if address := self._options.probe_address:
            routes[address] |= {"/healthz": probes.probe(self._unhealthy), "/readyz": probes.probe(self._unready)}
        if address := self._options.metrics_address:
            routes[address]["/metrics"] = probes.metrics(self._options.render_metrics)
        return routes

    async def _unhealthy(self) -> list[str]:
        """Restarting would not mend an outage of the API server, so that is left to readiness."""
        return [str(self._failure)] if self._failure else []

    async def _unready(self) -> list[str]:
        """A standby with warm caches is ready."""
        if self.context.stop_requested.is_set():
            return ["stopping"]
        if not self._started:
            return ["starting"]
        if problems := self.context.cache_problems():
            return problems
        try:
            await self._direct.get_json("/api")
        except KubeError as error:
            return [str(error)]
        return []
