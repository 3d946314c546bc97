"""Policies of both kinds, delivered by kopf's handlers and read like an informer.

kopf does not say when a listing is complete, and sends no event for an object that was deleted while its watch was
down. Both follow from the listings themselves, so we read them as they pass through kopf's HTTP session.
"""

import asyncio
import itertools
import logging
from collections.abc import Callable, Iterable
from datetime import datetime

import aiohttp
import kopf
import orjson

from karmada_py.api.base import Json
from karmada_py.api.policy import ClusterPropagationPolicy, Policy, PropagationPolicy
from karmada_py.controllers.host import Host
from karmada_py.controllers.kopf_runtime import KopfRuntime
from karmada_py.kube import errors
from karmada_py.kube.resource import Key, Resource
from karmada_py.kube.store import Store, Unreadable, version_number, version_of
from karmada_py.workloads.ownership import last_written

log = logging.getLogger(__name__)

_RETRY_SECONDS = 1.0


class PolicyWatch:
    """Get it with `host.shared(PolicyWatch)`. A ClusterPropagationPolicy's key has an empty namespace."""

    def __init__(self, host: Host) -> None:
        self._namespaced = _KopfStore(host, PropagationPolicy)
        self._cluster_wide = _KopfStore(host, ClusterPropagationPolicy)
        self._stores = (self._namespaced, self._cluster_wide)
        self.synced = _AllSynced(self._stores)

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
    """Reads like the `asyncio.Event` of a single store."""

    def __init__(self, stores: Iterable[Store[Policy]]) -> None:
        self._events = [store.synced for store in stores]

    def is_set(self) -> bool:
        return all(event.is_set() for event in self._events)

    async def wait(self) -> None:
        for event in self._events:
            await event.wait()


class _KopfStore(Store[Policy]):
    def __init__(self, host: Host, model: type[Policy]) -> None:
        super().__init__(Resource.of(model), self._read)
        self.edited: dict[Key, datetime | None] = {}
        self._model = model
        self.subscribe(self._forget_deleted)
        self._client = host.client
        self._listing_version = 0
        self._listing_complete = False
        self._listed: set[Key] = set()
        self._undelivered: dict[Key, int] = {}
        host.require(self)
        host.on_takeover(self._refresh)
        runtime = host.shared(KopfRuntime)
        runtime.middlewares.append(self._on_request)
        kind = self.resource
        kopf.on.event(kind.group, kind.version, kind.plural, id=kind.plural, registry=runtime.registry)(self._on_event)

    def _read(self, raw: Json) -> Policy:
        policy = self._model.model_validate(raw)
        self.edited[Key.of(raw)] = last_written(raw)
        return policy

    def _forget_deleted(self, key: Key, _: Policy | None, new: Policy | None) -> None:
        if new is None:
            del self.edited[key]

    async def _refresh(self) -> None:
        """A listing of our own, since kopf cannot be asked for one."""
        while True:
            try:
                pages = [page async for page in self._client.pages(self.resource)]
                break
            except errors.KubeError as error:
                log.warning("%s; retrying", error)
                await asyncio.sleep(_RETRY_SECONDS)
        listed = {Key.of(raw): raw for page in pages for raw in page.items}
        for raw in listed.values():
            self.put(raw)
        self.end_listing(version := version_number(pages[0].resource_version), listed)
        self._listing_version = max(self._listing_version, version)

    async def _on_event(self, event: kopf.RawEvent, **_: object) -> None:
        raw: Json = dict(event["object"])
        key, version = Key.of(raw), version_of(raw)
        if self._undelivered.get(key) == version and event["type"] != "DELETED":
            del self._undelivered[key]
            self.put(raw)
            self._note_if_synced()
        elif version <= self._listing_version:
            pass  # kopf queued it before the latest listing, which supersedes it
        elif event["type"] == "DELETED":
            self.remove(key, version)
        else:
            self.put(raw)

    async def _on_request(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        if not request.url.path.endswith(self.resource.path()):
            return await send(request)
        watching = "watch" in request.url.query
        action = f"{'watch' if watching else 'list'} {self.resource}"
        first_page = not watching and "continue" not in request.url.query
        newest_before = self.newest_version() if first_page else 0
        failure: errors.KubeError
        try:
            response = await send(request)
            if response.status == 429:  # kopf waits as told
                return response
            if response.ok and watching:
                self.report(None)
                return response
            if response.ok:
                self._on_page(orjson.loads(await response.read()), first_page, newest_before)
                return response
            failure = errors.from_response(action, response.status, await response.read())
        except (aiohttp.ClientError, OSError) as error:
            failure = errors.from_network(action, self._client.connection.server, error)
        self.report(failure)
        raise failure  # kopf is started again, and so lists again

    def _on_page(self, page: Json, first: bool, newest_before: int) -> None:
        if first:
            self._listing_version = version_number(page["metadata"]["resourceVersion"])
            self._listed, self._undelivered = set(), {}
            self.begin_listing(self._listing_version, newest_before)
        versions = {Key.of(item): version_of(item) for item in page["items"]}
        self._listed.update(versions)
        self._undelivered.update(versions)
        self._listing_complete = not page["metadata"].get("continue")
        if self._listing_complete:
            self.end_listing(self._listing_version, self._listed)
            self._listed = set()
            self._note_if_synced()

    def _note_if_synced(self) -> None:
        if self._listing_complete and not self._undelivered:
            self.synced.set()
