"""Asks the members of a binding side by side, so that one that does not answer holds up no other."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from typing import TypeVar

import click

from karmada_py.api.base import Json
from karmada_py.api.names import is_dns_label
from karmada_py.cli.inputs.source import bad_input
from karmada_py.cli.inspection.access import MemberAccess, Right
from karmada_py.cli.inspection.contexts import Contexts
from karmada_py.cli.inspection.member import Member, NotDelivered
from karmada_py.cli.inspection.options import Reach
from karmada_py.cli.inspection.workloads import Subject, Workload, find_subject
from karmada_py.cli.membership.clusters import connect
from karmada_py.cli.reports.terminal import warn
from karmada_py.kube.client import Client
from karmada_py.kube.errors import KubeError
from karmada_py.kube.resource import Key

T = TypeVar("T")
Question = Callable[[Member, Sequence[Workload]], Awaitable[list[T]]]

_TOGETHER_SECONDS = 1.0
"""Answers that come this soon after the first are shown with it, in order."""


@dataclass(frozen=True, slots=True)
class MemberPod:
    """A pod, and the member that it is on."""

    member: Member
    raw: Json

    @property
    def name(self) -> str:
        return str(self.raw["metadata"]["name"])

    def __str__(self) -> str:
        return f"{self.member.name}/{self.name}"


class Session:
    """One command's view of the host and of the members that hold its subject."""

    def __init__(self, host: Client, access: MemberAccess, subject: Subject, reach: Reach, namespace: str) -> None:
        self.host, self.subject, self.reach, self.namespace = host, subject, reach, namespace
        self._access = access
        self.failures: dict[str, str] = {}
        """Why part of the answer is missing, by the cluster or container that it is missing from."""
        self.awaited: list[str] = []
        """The clusters that have yet to answer `ask_all`."""

    @property
    def clusters(self) -> list[str]:
        held = {name for workload in self.subject.workloads for name in workload.clusters}
        return sorted(held.intersection(self.reach.clusters or held))

    def fail(self, where: str, problem: object) -> None:
        """Names the failure at once, and only once."""
        if where not in self.failures:
            warn(f"{where}: {problem}", "Error")
        self.failures[where] = str(problem)

    def finish(self) -> None:
        if self.failures:
            raise click.exceptions.Exit(1)

    async def ask(self, cluster: str, question: Question[T]) -> list[T] | None:
        """None, and a failure, if the member gives no answer."""
        workloads = [each for each in self.subject.workloads if cluster in each.clusters]
        try:
            member = await self._access.member(cluster, workloads)
            return await question(member, workloads)
        except KubeError as error:
            self.fail(f"cluster {cluster}", error)
            return None

    async def ask_all(self, question: Question[T]) -> AsyncGenerator[list[T], None]:
        """Yields the answers as they come, those that come close together as one, in the order of the clusters."""
        asked = {asyncio.create_task(self.ask(cluster, question)): cluster for cluster in self.clusters}
        try:
            while asked:
                await asyncio.wait(asked, return_when=asyncio.FIRST_COMPLETED)
                done, _ = await asyncio.wait(asked, timeout=_TOGETHER_SECONDS)
                answers = [item for task in asked if task in done for item in task.result() or ()]
                asked = {task: cluster for task, cluster in asked.items() if task not in done}
                self.awaited = list(asked.values())
                if answers:
                    yield answers
        finally:
            for task in asked:
                task.cancel()
            await asyncio.gather(*asked, return_exceptions=True)

    async def pods_on(self, member: Member, workloads: Sequence[Workload]) -> list[MemberPod]:
        """The question that finds the subject's pods."""

        async def of(workload: Workload) -> list[Json]:
            try:
                return await member.pods(workload)
            except NotDelivered as error:
                if not self.subject.pod:
                    self.fail(f"cluster {member.name}", error)
                return []

        found = {Key.of(pod): pod for pods in await asyncio.gather(*map(of, workloads)) for pod in pods}
        return [MemberPod(member, found[key]) for key in sorted(found) if self.subject.pod in ("", key.name)]

    def no_pods(self) -> str:
        """What to say if none was found."""
        subject = self.subject
        answered = " on the members that answered" if self.failures else ""
        if subject.pod:
            hint = "" if self.failures else f"; to name a template, write its kind too, as in deploy/{subject.pod}"
            return f"no workload in the namespace {self.namespace} has a {subject.name}{answered}{hint}"
        if subject.workloads and not self.clusters:
            return f"no pods found for {subject.name}, which is placed on no cluster; `karmada-py explain` says why"
        return f"no pods found for {subject.name}{answered}"


@asynccontextmanager
async def open_session(reach: Reach, reference: str, namespace: str | None, right: Right) -> AsyncIterator[Session]:
    """`namespace` is None for that of the host's context, and empty for all."""
    async with await connect(reach.host) as host:
        contexts = Contexts(reach)
        namespace = contexts.namespace if namespace is None else namespace
        if namespace and not is_dns_label(namespace):
            raise bad_input(f"{namespace!r} is not a namespace name")
        subject = await find_subject(host, reference, namespace)
        held = sorted({name for workload in subject.workloads for name in workload.clusters})
        if absent := [name for name in reach.clusters if name not in held]:
            instead = f"choose from {', '.join(held)}" if held else "nothing is placed"
            raise bad_input(f"--cluster: {absent[0]} holds nothing of {subject.name}; {instead}")
        async with aclosing(MemberAccess(host, contexts, right, namespace, reach.timeout)) as access:
            yield Session(host, access, subject, reach, namespace)
