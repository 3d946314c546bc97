"""The tables of `get pods` and `events`. As kubectl's, they have one line for each row, so that grep works."""

from collections.abc import Mapping, Sequence
from datetime import datetime

import click

from karmada_py.api import keys
from karmada_py.api.base import Json
from karmada_py.cli.reports.terminal import safe
from karmada_py.workloads import pods
from karmada_py.workloads.fields import dig, with_metadata
from karmada_py.workloads.pod_causes import causes_in_status

HOST = "(host)"
"""In the place of a cluster's name, which cannot have brackets."""
_UNITS = (("d", 86400), ("h", 3600), ("m", 60))


class Columns:
    """A table that is printed in parts, as members answer."""

    def __init__(self) -> None:
        self._widths: dict[str, int] = {}

    def print(self, rows: Sequence[Mapping[str, str]]) -> None:
        lines = [{header: safe(cell).plain for header, cell in row.items()} for row in rows]
        if lines and not self._widths:
            lines.insert(0, {header: header for header in lines[0]})
        for line in lines:
            self._widths = {header: max(len(cell), self._widths.get(header, 0)) for header, cell in line.items()}
        for line in lines:
            click.echo("  ".join(cell.ljust(self._widths[header]) for header, cell in line.items()).rstrip())


def from_cluster(cluster: str, obj: Json) -> Json:
    """The object for `-o json` and `-o yaml`."""
    marked = with_metadata(obj, {}, {} if cluster == HOST else {keys.FROM_CLUSTER: cluster})
    marked["metadata"] = {
        name: value for name, value in marked["metadata"].items() if value and name != "managedFields"
    }
    return marked


def pod_row(cluster: str, pod: Json, now: datetime, with_namespace: bool, is_wide: bool) -> dict[str, str]:
    statuses, serving = pods.container_statuses(pod), pods.serving_containers(pod)
    row = _place(cluster, pod, with_namespace) | {
        "NAME": pod["metadata"]["name"],
        "READY": f"{sum(bool(dig(statuses, name, 'ready')) for name in serving)}/{len(serving)}",
        "STATUS": pods.status_word(pod),
        "RESTARTS": str(sum(status.get("restartCount", 0) for status in statuses.values())),
        "AGE": _age(pod["metadata"]["creationTimestamp"], now),
    }
    if is_wide:
        row["IP"] = dig(pod, "status", "podIP") or "<none>"
        row["NODE"] = dig(pod, "spec", "nodeName") or "<none>"
        row["WHY"] = next(causes_in_status(pod), "")
    return row


def event_row(cluster: str, event: Json, now: datetime, with_namespace: bool) -> dict[str, str]:
    count, about = dig(event, "series", "count") or event.get("count") or 1, event["involvedObject"]
    return _place(cluster, event, with_namespace) | {
        "LAST SEEN": _age(pods.last_seen(event), now) + f" (x{count})" * (count > 1),
        "TYPE": event.get("type", ""),
        "REASON": event.get("reason", ""),
        "OBJECT": f"{about.get('kind', '').lower()}/{about.get('name', '')}",
        "MESSAGE": " ".join(event.get("message", "").split()),
    }


def _place(cluster: str, obj: Json, with_namespace: bool) -> dict[str, str]:
    return {"CLUSTER": cluster} | ({"NAMESPACE": obj["metadata"]["namespace"]} if with_namespace else {})


def _age(since: str, now: datetime) -> str:
    seconds = max(0, int((now - datetime.fromisoformat(since)).total_seconds()))
    return next((f"{seconds // length}{unit}" for unit, length in _UNITS if seconds >= 2 * length), f"{seconds}s")
