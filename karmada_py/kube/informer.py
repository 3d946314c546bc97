"""Keeps a store in step with the API server: list, then watch, and list again whenever the watch breaks."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import aclosing
from contextvars import Context

from karmada_py.api.base import Json
from karmada_py.kube.backoff import Backoff
from karmada_py.kube.client import EVERYTHING, Client, Selection
from karmada_py.kube.errors import Expired, Forbidden, KubeError, NotFound
from karmada_py.kube.resource import Key, Resource
from karmada_py.kube.store import Store, T, version_number, version_of

log = logging.getLogger(__name__)

_BACKOFF = Backoff(first=0.1, longest=10)
_LONGEST_TURN_SECONDS = 0.01
_HEALTHY_WATCH_SECONDS = 1.0


class Informer(Store[T]):
    """With a selection, `observe` only objects that it covers: the watch would never report the others deleted."""

    def __init__(
        self,
        client: Client,
        resource: Resource,
        parse: Callable[[Json], T],
        selection: Selection = EVERYTHING,
        *,
        watch_seconds: int | None = None,
    ) -> None:
        super().__init__(resource, parse)
        self._client = client
        self._selection = selection
        self._watch_seconds = watch_seconds or client.limits.watch_seconds
        self._failures = 0
        self._refreshed = asyncio.Event()
        self._task: asyncio.Task[None] | None = None

    def start(self) -> None:
        if self._task is None:
            # In a context of its own, or its log lines would for ever carry the trace of whoever started it.
            self._task = asyncio.create_task(self._run(), name=f"informer of {self.resource}", context=Context())

    def stop(self) -> None:
        """What is stored stays, and nothing is reported deleted."""
        if self._task is not None:
            self._task.cancel()
            self._task = None
        self._refreshed.set()

    async def refresh(self) -> None:
        """Lists again now, and returns once the store has all that happened before, or the kind is closed to us."""
        if self._task is not None:
            self.stop()
            self._failures = 0
            self._refreshed.clear()
            self.start()
            await self._refreshed.wait()

    async def _run(self) -> None:
        while True:
            try:
                version = await self._list()
                self._refreshed.set()
                while True:
                    version = await self._watch(version)
            except Expired as error:
                log.debug("%s; listing again", error)
            except KubeError as error:
                self.report(error)
                if isinstance(error, NotFound | Forbidden):
                    self._refreshed.set()
            except Exception as error:
                log.debug("Malformed answer about %s", self.resource, exc_info=True)
                self.report(KubeError(f"cannot follow {self.resource}: malformed answer: {error!r}"))
            await self._back_off()

    async def _list(self) -> str:
        newest_before = self.newest_version()
        listed: set[Key] = set()
        version = ""
        async with aclosing(self._client.pages(self.resource, self._selection)) as pages:
            async for page in pages:
                if not version:
                    version = page.resource_version
                    self.begin_listing(version_number(version), newest_before)
                listed.update(map(Key.of, page.items))
                await self._put_all(page.items)
        self.end_listing(version_number(version), listed)
        self.synced.set()
        return version

    async def _put_all(self, items: list[Json]) -> None:
        """Empties `items`, so that each raw object is freed as soon as it is parsed."""
        while items:
            await asyncio.sleep(0)
            turn_ends = time.monotonic() + _LONGEST_TURN_SECONDS
            while items and time.monotonic() < turn_ends:
                self.put(items.pop(0))

    async def _watch(self, version: str) -> str:
        """Follows one watch request to its end, and returns the version to resume from."""
        started = time.monotonic()
        events = self._client.watch(
            self.resource, self._selection, since=version, seconds=self._watch_seconds, opened=lambda: self.report(None)
        )
        try:
            async with aclosing(events):
                async for change, raw in events:
                    version = raw["metadata"]["resourceVersion"]
                    if change == "DELETED":
                        self.remove(Key.of(raw), version_of(raw))
                    elif change != "BOOKMARK":
                        self.put(raw)
        finally:
            if lasted := time.monotonic() - started >= _HEALTHY_WATCH_SECONDS:
                self._failures = 0
        if not lasted:
            await self._back_off()
        return version

    async def _back_off(self) -> None:
        self._failures += 1
        await asyncio.sleep(_BACKOFF.delay(self._failures))
