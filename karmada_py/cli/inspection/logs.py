"""`logs`: the logs of a workload's containers on all its members, as one stream of lines."""

import asyncio
import re
import sys
from collections.abc import Coroutine
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import click

from karmada_py.api.base import Json, format_time
from karmada_py.cli.inputs.source import bad_input
from karmada_py.cli.inspection.access import Right
from karmada_py.cli.inspection.options import Reach
from karmada_py.cli.inspection.session import MemberPod, Session, open_session
from karmada_py.cli.inspection.streams import log_lines
from karmada_py.cli.inspection.workloads import Workload
from karmada_py.cli.reports.terminal import safe, warn
from karmada_py.kube.errors import Invalid, KubeError, NotFound, Unreachable
from karmada_py.kube.resource import Key, Resource
from karmada_py.workloads.fields import dig
from karmada_py.workloads.pods import container_names, container_statuses, default_container, status_word

_LOOK_AGAIN_SECONDS = 2.0
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")

_Run = tuple[str, str, str, int]
"""One run of a container: its cluster, its pod's UID, its name and its restart count."""


@dataclass(frozen=True, slots=True)
class LogOptions:
    """The flags of `logs`."""

    container: str | None
    all_containers: bool
    follow: bool
    previous: bool
    timestamps: bool
    prefix: bool
    start: Json
    """The query parameters that say where in a log to begin."""
    most_streams: int


async def show_logs(reach: Reach, reference: str, namespace: str | None, options: LogOptions) -> None:
    async with open_session(reach, reference, namespace, Right("get", "pods", "log")) as session:
        await _Logs(session, options).run()
        session.finish()


class _Logs:
    """The log streams of one command. While it follows one, it also takes up new pods, restarts and clusters."""

    def __init__(self, session: Session, options: LogOptions) -> None:
        self._session, self._options = session, options
        self._streams: set[asyncio.Task[None]] = set()
        self._searches: dict[str, asyncio.Task[None]] = {}
        """By cluster."""
        self._answered: set[str] = set()
        self._seen: set[_Run] = set()
        self._broken: dict[_Run, datetime] = {}
        self._containers: set[str] = set()
        """The names of all that the pods have."""
        self._has_read = False
        self._writing = asyncio.Lock()

    async def run(self) -> None:
        try:
            self._search()
            while self._searches or self._streams:
                await self._advance()
        finally:
            tasks = [*self._searches.values(), *self._streams]
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        self._check_something_was_read()

    async def _advance(self) -> None:
        """Waits until all is read or it is time to look for new pods."""
        was_following = self._options.follow and bool(self._streams)
        tasks = [*self._searches.values(), *self._streams]
        done, _ = await asyncio.wait(tasks, timeout=_LOOK_AGAIN_SECONDS, return_when=asyncio.FIRST_EXCEPTION)
        for task in done:
            task.result()
        self._streams -= done
        self._searches = {cluster: task for cluster, task in self._searches.items() if task not in done}
        if was_following:
            await self._read_binding_again()
            self._search()

    async def _read_binding_again(self) -> None:
        """The workload may have moved. A host that is away leaves the clusters as they were."""
        session = self._session
        if session.subject.pod:
            return
        binding = session.subject.workloads[0].binding
        with suppress(KubeError, TimeoutError):
            async with asyncio.timeout(_LOOK_AGAIN_SECONDS):
                if raw := await session.host.get(Resource.of(type(binding)), Key.of(binding)):
                    session.subject = replace(session.subject, workloads=(Workload.of(binding.model_validate(raw)),))

    def _search(self) -> None:
        for cluster in self._session.clusters:
            if cluster not in self._searches:
                self._searches[cluster] = asyncio.create_task(self._search_on(cluster))

    async def _search_on(self, cluster: str) -> None:
        pods = await self._session.ask(cluster, self._session.pods_on)
        if pods is None:
            return
        is_first = cluster not in self._answered
        self._answered.add(cluster)
        slots = asyncio.Semaphore(self._options.most_streams)
        for pod in pods:
            for container in self._containers_of(pod):
                if reading := self._reading(pod, container, is_first, slots):
                    self._streams.add(asyncio.create_task(reading))

    def _containers_of(self, pod: MemberPod) -> list[str]:
        names, options = container_names(pod.raw), self._options
        self._containers.update(names)
        if options.all_containers:
            return names
        return [name for name in names if name == (options.container or default_container(pod.raw))]

    def _reading(
        self, pod: MemberPod, container: str, is_first: bool, slots: asyncio.Semaphore
    ) -> Coroutine[None, None, None] | None:
        """None if there is nothing new to read. What starts after the member's first answer is read in full."""
        options, status = self._options, container_statuses(pod.raw).get(container, {})
        run = (pod.member.name, pod.raw["metadata"]["uid"], container, status.get("restartCount", 0))
        if run in self._seen:
            return None
        has_never_run = dig(status, "state", "waiting") is not None and not status.get("lastState") and not run[3]
        if not dig(pod.raw, "spec", "nodeName") or (has_never_run and not options.previous):
            if is_first:
                warn(f"{pod}/{container} has not started: {status_word(pod.raw)}", "Note")
            return None
        if options.follow and sum(not task.done() for task in self._streams) >= options.most_streams:
            self._session.fail(
                "not every container is followed", "narrow it with --cluster, or raise --max-log-requests"
            )
            return None
        self._seen.add(run)
        start = options.start if is_first else {}
        if broken_at := self._broken.pop(run, None):
            start = {"sinceTime": format_time(broken_at)}
        return self._read(pod, run, start, slots)

    async def _read(self, pod: MemberPod, run: _Run, start: Json, slots: asyncio.Semaphore) -> None:
        options, container = self._options, run[2]
        name, is_open = f"{pod}/{container}", False
        query = {"follow": options.follow, "previous": options.previous, "timestamps": options.timestamps}
        try:
            async with slots, aclosing(log_lines(pod, {"container": container, **query, **start})) as chunks:
                async for lines in chunks:
                    is_open = True
                    await self._write(name, lines)
            self._has_read = True
        except (Invalid, NotFound) as error:  # it has no previous run, has yet to start, or has just been deleted
            warn(f"{name}: {error}", "Note")
        except KubeError as error:
            self._session.fail(name, error)
            if is_open and isinstance(error, Unreachable):
                self._seen.discard(run)
                self._broken[run] = datetime.now(UTC)

    async def _write(self, name: str, lines: list[bytes]) -> None:
        """In a thread, so that a pager that stops reading does not make the members look dead."""
        if self._options.prefix or sys.stdout.isatty():
            prefix = f"[{name}] " if self._options.prefix else ""
            lines = [f"{prefix}{as_text(line)}".encode() for line in lines]
        async with self._writing:
            await asyncio.to_thread(click.echo, b"".join(line + b"\n" for line in lines), nl=False)

    def _check_something_was_read(self) -> None:
        session, wanted = self._session, self._options.container
        if self._has_read or session.failures:
            return
        if not self._containers:
            raise click.ClickException(safe(session.no_pods()).plain)
        if wanted and wanted not in self._containers:
            choices = ", ".join(sorted(self._containers))
            raise bad_input(f"{session.subject.name} has no container {wanted!r}; choose from {choices}")
        which = "a previous log" if self._options.previous else "a log yet"
        raise click.ClickException(safe(f"no container of {session.subject.name} has {which}").plain)


def as_text(line: bytes) -> str:
    """Without colours, and with other control characters spelled out, so that no line can forge another's prefix."""
    text = _COLOURS.sub("", line.removesuffix(b"\r").decode(errors="backslashreplace"))
    return text if text.isprintable() else "\t".join(safe(part).plain for part in text.split("\t"))
