"""Kubernetes Events. Each is a write, so they give way to real work and are sent only when something changed."""

import asyncio
import logging
import socket
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple, Self

from karmada_py.api import meta
from karmada_py.api.base import Json, format_time
from karmada_py.kube.client import Client
from karmada_py.kube.errors import ApiError, Forbidden, KubeError, ServerError, TooManyRequests
from karmada_py.kube.resource import EVENTS
from karmada_py.kube.store import Unreadable

log = logging.getLogger(__name__)

_MAX_PENDING = 4096
_MAX_SUCCESSES = 32768
_MAX_REMEMBERED = 16384
_MAX_MESSAGE = 1024
_POLL_SECONDS = 0.1
_RETRY_SECONDS = 1.0


class Subject(NamedTuple):
    """The object that an Event is about. `kubectl describe` finds its Events by all of these."""

    api_version: str
    kind: str
    namespace: str
    name: str
    uid: str

    @classmethod
    def of(cls, obj: meta.Resource | Json) -> Self:
        if isinstance(obj, meta.Resource):
            return cls(obj.api_version, obj.kind, obj.metadata.namespace, obj.metadata.name, obj.metadata.uid)
        metadata = obj["metadata"]
        return cls(obj["apiVersion"], obj["kind"], metadata.get("namespace", ""), metadata["name"], metadata["uid"])


@dataclass(frozen=True, slots=True)
class _Event:
    """An Event that waits to be sent."""

    subject: Subject
    type: str
    reason: str
    message: str
    at: float
    source: str = ""
    """The component that speaks, if not the recorder's own."""


_Queue = OrderedDict[int, _Event]


class EventRecorder:
    """Recording never blocks or fails. Per object and `topic`, a repeat is ignored and the newest unsent one wins."""

    def __init__(
        self,
        client: Client,
        component: str = "karmada-py",
        busy: Callable[[], bool] = lambda: False,
        *,
        patience: float = 5,
        max_droppable: int = 128,
        sends_successes: bool = False,
    ) -> None:
        """Events wait while `busy()`, but those that may not be dropped wait only `patience` seconds."""
        self._client = client
        self._source = {"component": component, "host": socket.gethostname()}
        self._busy = busy
        self._patience = patience
        self.sends_successes = sends_successes
        self._queues = _Queue(), _Queue(), _Queue(), _Queue()
        self._warnings, self._normal, self._successes, self._droppable = self._queues
        self._limits = _MAX_PENDING, _MAX_PENDING, _MAX_SUCCESSES, max_droppable
        self._said: OrderedDict[int, int] = OrderedDict()  # hashes, to stay small
        self._recorded = asyncio.Event()
        self._refusal_logged = False

    @property
    def pending(self) -> int:
        return sum(map(len, self._queues))

    def warning(self, subject: Subject, reason: str, message: str, *, topic: str = "", source: str = "") -> None:
        self._record(self._warnings, topic, _Event(subject, "Warning", reason, message, time.time(), source))

    def normal(
        self, subject: Subject, reason: str, message: str, *, topic: str = "", droppable: bool = False, source: str = ""
    ) -> None:
        """Of the droppable Events of a backlog, only the last few are sent."""
        queue = self._droppable if droppable else self._normal
        self._record(queue, topic, _Event(subject, "Normal", reason, message, time.time(), source))

    def success(
        self, subject: Subject, reason: str, message: str, *, topic: str = "", version: Hashable = None
    ) -> None:
        """A routine step has succeeded. It is sent only under `sends_successes`, and displaces no other Event.

        The topic is the reason unless one is given. The same message is news again under another `version`.
        """
        if self.sends_successes:
            event = _Event(subject, "Normal", reason, message, time.time())
            self._record(self._successes, topic or reason, event, version)

    def unreadable(self, found: Unreadable) -> None:
        raw = {"apiVersion": found.resource.api_version, "kind": found.resource.kind, "metadata": found.metadata}
        self.warning(Subject.of(raw), "Unreadable", f"Cannot read this object: {found.message}", topic="unreadable")

    async def run(self) -> None:
        """Sends Events, one at a time, until cancelled."""
        while True:
            if not self.pending:
                self._recorded.clear()
                await self._recorded.wait()
            if (queue := self._next_queue()) is None:
                await asyncio.sleep(_POLL_SECONDS)
                continue
            about, event = next(iter(queue.items()))
            if not await self._send(event):
                await asyncio.sleep(_RETRY_SECONDS)
            elif queue.get(about) is event:
                del queue[about]

    def _record(self, queue: _Queue, topic: str, event: _Event, version: Hashable = None) -> None:
        about, says = hash((event.subject, topic)), hash((event.type, event.reason, event.message, version))
        if self._said.get(about) == says:
            return
        self._said[about] = says
        self._said.move_to_end(about)
        if len(self._said) > _MAX_REMEMBERED:
            self._said.popitem(last=False)
        queue[about] = event
        for each, limit in zip(self._queues, self._limits, strict=True):
            if each is not queue:
                each.pop(about, None)
            elif len(queue) > limit:
                dropped, _ = queue.popitem(last=False)
                self._said.pop(dropped, None)
        self._recorded.set()

    def _next_queue(self) -> _Queue | None:
        if not self._busy():
            return next(filter(None, self._queues), None)
        overdue = time.time() - self._patience
        for queue in (self._warnings, self._normal, self._successes):
            if queue and next(iter(queue.values())).at <= overdue:
                return queue
        return None

    async def _send(self, event: _Event) -> bool:
        """False if it is worth another try."""
        try:
            await self._client.create(EVENTS, self._body(event))
        except KubeError as error:
            log.debug("%s", error)
            if not isinstance(error, ApiError) or isinstance(error, ServerError | TooManyRequests):
                return False
            if (
                isinstance(error, Forbidden)
                and not error.has_cause("NamespaceTerminating")
                and not self._refusal_logged
            ):
                self._refusal_logged = True
                log.warning("Events are being dropped: %s", error)
        return True

    def _body(self, event: _Event) -> Json:
        subject, component = event.subject, event.source or self._source["component"]
        at = format_time(datetime.fromtimestamp(event.at, UTC))
        suffix = f"{int(event.at * 1e6):x}{hash(event) & 0xFFF:03x}"  # the same on a retry, which makes no twin
        return {
            "apiVersion": EVENTS.api_version,
            "kind": EVENTS.kind,
            "metadata": {
                "namespace": subject.namespace or "default",
                "name": f"{subject.name[:230].rstrip('.-')}.{suffix}",
            },
            "involvedObject": {
                "apiVersion": subject.api_version,
                "kind": subject.kind,
                "namespace": subject.namespace,
                "name": subject.name,
                "uid": subject.uid,
            },
            "type": event.type,
            "reason": event.reason,
            "message": event.message[:_MAX_MESSAGE],
            "source": self._source | {"component": component},
            "reportingComponent": component,
            "firstTimestamp": at,
            "lastTimestamp": at,
            "count": 1,
        }
