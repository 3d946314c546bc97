"""Policies of both kinds, delivered by kopf's handlers and read like an informer.

kopf does not say when a listing is complete, and sends no event for an object that was deleted while its watch was
down. Both follow from the listings themselves, so we read them as they pass through kopf's HTTP session.
"""

import asyncio
import itertools
import logging
import time
from collections.abc import Callable, Iterable
from datetime import datetime

import aiohttp
import orjson

from karmada_py.api.base import Json
from karmada_py.api.policy import ClusterPropagationPolicy, Policy, PropagationPolicy
from karmada_py.kube import errors
from karmada_py.kube.client import LISTING_UNPAGED
from karmada_py.kube.resource import Key, Resource
from karmada_py.kube.resumption import can_resume
from karmada_py.kube.store import Store, Unreadable, version_number, version_of
from karmada_py.kube.transport import longest_silence
from karmada_py.manager.context import ControllerContext
from karmada_py.manager.kopf.runtime import KopfRuntime
from karmada_py.workloads.ownership import last_written

log = logging.getLogger(__name__)

_RETRY_SECONDS = 1.0
_SHORTEST_CHECK_SECONDS = 20.0  # longer than any pause before kopf is started again
_MAX_SILENT_CHECKS = 3


class Stalled(Exception):
    """kopf has stopped asking for a kind, and no failure explains it."""


class PolicyInformer:
    """The cache of both policy kinds, fed by `app/handlers.py`. A ClusterPropagationPolicy's key has no namespace."""

    def __init__(self, context: ControllerContext, runtime: KopfRuntime) -> None:
        self._namespaced = _KopfStore(context, runtime, PropagationPolicy)
        self._cluster_wide = _KopfStore(context, runtime, ClusterPropagationPolicy)
        self._stores = (self._namespaced, self._cluster_wide)
        self.synced = _AllSynced(self._stores)

    def on_event(self, change: str | None, raw: Json) -> None:
        """Takes one event from kopf. `change` is None for an object that kopf found by listing."""
        self._store_of(Key.of(raw)).on_event(change, raw)

    @property
    def unreadable(self) -> dict[Key, Unreadable]:
        return self._namespaced.unreadable | self._cluster_wide.unreadable

    def get(self, key: Key) -> Policy | None:
        return self._store_of(key).get(key)

    def edited(self, key: Key) -> datetime | None:
        """When a user last wrote to the policy, which only its `managedFields` tell."""
        return self._store_of(key).edited.get(key)

    def values(self) -> Iterable[Policy]:
        return itertools.chain(self._namespaced.values(), self._cluster_wide.values())

    def items(self) -> Iterable[tuple[Key, Policy]]:
        return itertools.chain(self._namespaced.items(), self._cluster_wide.items())

    def subscribe(self, callback: Callable[[Key, Policy | None, Policy | None], None]) -> None:
        for store in self._stores:
            store.subscribe(callback)

    def subscribe_unreadable(self, callback: Callable[[Key, Unreadable], None]) -> None:
        for store in self._stores:
            store.subscribe_unreadable(callback)

    def observe(self, raw: Json) -> None:
        self._store_of(Key.of(raw)).observe(raw)

    def _store_of(self, key: Key) -> "_KopfStore":
        return self._namespaced if key.namespace else self._cluster_wide


class _AllSynced:
    """The `synced` flags of several stores, read like the `asyncio.Event` of one."""

    def __init__(self, stores: Iterable[Store[Policy]]) -> None:
        self._events = [store.synced for store in stores]

    def is_set(self) -> bool:
        return all(event.is_set() for event in self._events)

    async def wait(self) -> None:
        for event in self._events:
            await event.wait()


class _KopfStore(Store[Policy]):
    """The policies of one kind, as kopf lists and watches them."""

    def __init__(self, context: ControllerContext, runtime: KopfRuntime, model: type[Policy]) -> None:
        super().__init__(Resource.of(model), self._read)
        self.edited: dict[Key, datetime | None] = {}
        self._model = model
        self.subscribe(self._forget_deleted)
        self._client = context.client
        self._listing_version = 0
        self._listing_complete = self._has_just_listed = False
        self._listed: set[Key] = set()
        self._undelivered: dict[Key, int] = {}
        self._longest_silence = longest_silence(context.client.limits.watch_seconds)
        self._last_request = time.monotonic()
        self._silent_checks = 0
        self._runtime = runtime
        self._runtime.middlewares.append(self._on_request)
        self._runtime.on_undiscovered[self.resource].subscribe(self.report)
        context.require(self)
        context.on_takeover(self._refresh)
        context.in_background(self._check_for_stall)

    def report(self, error: errors.KubeError | None) -> None:
        self._silent_checks = 0
        super().report(error)

    async def _check_for_stall(self) -> None:
        """The server ends every watch, so a live kopf keeps asking. Counting checks forgives a frozen process."""
        period = max(self._longest_silence, _SHORTEST_CHECK_SECONDS)
        while self._silent_checks < _MAX_SILENT_CHECKS:
            self._silent_checks += 1
            await asyncio.sleep(period)
        raise Stalled(f"kopf has stopped watching {self.resource}")

    def _read(self, raw: Json) -> Policy:
        policy = self._model.model_validate(raw)
        self.edited[Key.of(raw)] = last_written(raw)
        return policy

    def _forget_deleted(self, key: Key, _: Policy | None, new: Policy | None) -> None:
        if new is None:
            del self.edited[key]

    async def _refresh(self) -> None:
        """A listing of our own, since kopf cannot be asked for one."""
        size = self._client.limits.page_size
        while True:
            try:
                pages = [page async for page in self._client.pages(self.resource, size=size)]
                break
            except errors.NotFound:  # its CRD is gone, and must not hold up the other kinds
                return
            except errors.KubeError as error:
                size = 0 if isinstance(error, errors.Expired) else size
                log.warning("%s; retrying" if size else LISTING_UNPAGED, error)
                await asyncio.sleep(_RETRY_SECONDS)
        listed = {Key.of(raw): raw for page in pages for raw in page.items}
        for raw in listed.values():
            self.put(raw)
        self.end_listing(version := version_number(pages[0].resource_version), listed)
        self._listing_version = max(self._listing_version, version)

    def on_event(self, change: str | None, raw: Json) -> None:
        key, version = Key.of(raw), version_of(raw)
        if self._undelivered.get(key) == version and change != "DELETED":
            del self._undelivered[key]
            self.put(raw)
            self._note_if_synced()
        elif version <= self._listing_version:
            pass  # kopf queued it before the latest listing, which supersedes it
        elif change == "DELETED":
            self.remove(key, version)
        else:
            self.put(raw)

    async def _on_request(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        """The only method that runs on kopf's thread."""
        if not request.url.path.endswith(self.resource.path()):
            return await send(request)
        runtime, query = self._runtime, request.url.query
        watching = "watch" in query
        first_page = not watching and "continue" not in query
        try:
            newest_before = await runtime.ask(self._before_request(query.get("resourceVersion") if watching else None))
            response = await runtime.send(f"{'watch' if watching else 'list'} {self.resource}", request, send)
        except errors.KubeError as error:
            if not isinstance(error, errors.Expired):
                runtime.tell(self.report, error)
            elif "continue" in query:
                log.warning(LISTING_UNPAGED, error)
                runtime.settings.watching.chunk_size = None
            raise
        if response.ok and watching:
            runtime.tell(self.report, None)
        elif response.ok:
            await runtime.ask(self._on_page(orjson.loads(await response.read()), first_page, newest_before))
        return response

    async def _before_request(self, watch_from: str | None) -> int:
        """Returns the newest version that is known. Raises `Expired` if a watch would miss a restore of etcd."""
        was_cut_off = self.error is not None or time.monotonic() - self._last_request > self._longest_silence
        self._last_request, self._silent_checks = time.monotonic(), 0
        is_resumed = watch_from is not None and not self._has_just_listed
        self._has_just_listed = False
        if watch_from and is_resumed and was_cut_off and not await can_resume(self._client, self, watch_from):
            raise errors.Expired(f"cannot resume the watch of {self.resource}", 410, {})
        return self.newest_version()

    async def _on_page(self, page: Json, first: bool, newest_before: int) -> None:
        if first:
            self._listing_version = version_number(page["metadata"]["resourceVersion"])
            self._listed, self._undelivered = set(), {}
            self.begin_listing(self._listing_version, newest_before)
        versions = {Key.of(item): version_of(item) for item in page["items"]}
        self._listed.update(versions)
        self._undelivered.update(versions)
        self._listing_complete = self._has_just_listed = not page["metadata"].get("continue")
        if self._listing_complete:
            self.end_listing(self._listing_version, self._listed)
            self._listed = set()
            self._note_if_synced()

    def _note_if_synced(self) -> None:
        if self._listing_complete and not self._undelivered:
            self.synced.set()
