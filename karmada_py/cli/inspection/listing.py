"""`get pods` and `events`."""

import asyncio
from collections.abc import Sequence
from datetime import UTC, datetime

from karmada_py.api.base import Json
from karmada_py.cli.inspection.access import Right
from karmada_py.cli.inspection.member import Member
from karmada_py.cli.inspection.options import Reach
from karmada_py.cli.inspection.session import Session, open_session
from karmada_py.cli.inspection.workloads import Workload
from karmada_py.cli.reports.documents import print_list
from karmada_py.cli.reports.pods import HOST, Columns, event_row, from_cluster, pod_row
from karmada_py.cli.reports.terminal import warn
from karmada_py.kube.client import ListOptions
from karmada_py.kube.errors import KubeError
from karmada_py.kube.resource import EVENTS
from karmada_py.workloads.fields import dig
from karmada_py.workloads.pods import last_seen

_ClusterEvent = tuple[str, Json]


async def list_pods(reach: Reach, reference: str, namespace: str | None, output: str) -> None:
    async with open_session(reach, reference, namespace, Right("list", "pods")) as session:
        table, found = Columns(), list[Json]()
        async for pods in session.ask_all(session.pods_on):
            found += [from_cluster(pod.member.name, pod.raw) for pod in pods]
            if output in ("table", "wide"):
                now, is_wide = datetime.now(UTC), output == "wide"
                table.print([pod_row(pod.member.name, pod.raw, now, not session.namespace, is_wide) for pod in pods])
        if not found and session.subject.pod:
            session.fail("not found", session.no_pods())
        elif output in ("json", "yaml"):
            print_list(found, output)
        elif not found:
            warn(session.no_pods(), "Note")
        session.finish()


async def list_events(reach: Reach, reference: str, namespace: str | None, types: Sequence[str], output: str) -> None:
    async with open_session(reach, reference, namespace, Right("list", "events")) as session:
        table, found = Columns(), list[_ClusterEvent]()

        async def events_on(member: Member, workloads: Sequence[Workload]) -> list[_ClusterEvent]:
            return [(member.name, event) for event in await member.events(workloads, session.subject.pod)]

        def show(events: list[_ClusterEvent]) -> None:
            wanted = _in_order([each for each in events if not types or each[1].get("type") in types])
            found.extend(wanted)
            if output == "table":
                table.print([event_row(*each, datetime.now(UTC), not session.namespace) for each in wanted])

        on_host = await _events_on_host(session)
        async for events in session.ask_all(events_on):
            show([*on_host, *events])
            on_host = []
        show(on_host)
        if output != "table":
            print_list((from_cluster(*each) for each in _in_order(found)), output)
        elif not found:
            warn(f"no Events found for {session.subject.name}", "Note")
        session.finish()


def _in_order(events: list[_ClusterEvent]) -> list[_ClusterEvent]:
    return sorted(events, key=lambda each: datetime.fromisoformat(last_seen(each[1])))


async def _events_on_host(session: Session) -> list[_ClusterEvent]:
    """Those of the templates and their bindings."""
    if session.reach.clusters or session.subject.pod:
        return []
    objects: set[tuple[str, ...]] = set()
    for workload in session.subject.workloads:
        key, binding = workload.key, workload.binding
        objects |= {key[1:], (binding.KIND.kind, key.namespace, binding.metadata.name)}
    namespaces = {namespace or "default" for _, namespace, _ in objects}
    try:
        listed = await asyncio.gather(*(session.host.list(EVENTS, ListOptions(each)) for each in namespaces))
    except KubeError as error:
        session.fail("the host", error)
        return []
    return [
        (HOST, event)
        for events in listed
        for event in events
        if tuple(dig(event, "involvedObject", name) or "" for name in ("kind", "namespace", "name")) in objects
    ]
