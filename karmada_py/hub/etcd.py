"""Reads and writes the hub's keys in etcd, through the JSON form of its v3 API, which every version serves alike."""

import base64
from collections.abc import AsyncIterator, Iterable, Sequence
from typing import NamedTuple, Self

import aiohttp
import orjson

from karmada_py.api.base import Json
from karmada_py.hub.errors import HubError
from karmada_py.kube.access import Tls

_PAGE_SIZE = 200
# Within etcd's default limits on a transaction, which are 128 operations and 1.5 MiB.
_MOST_OPERATIONS, _MOST_BYTES = 100, 1_000_000
_TIMEOUT = aiohttp.ClientTimeout(total=60, sock_connect=5)


class Entry(NamedTuple):
    """A key in etcd, without the hub's prefix, and its value."""

    key: bytes
    value: bytes
    expires: bool = False


class Etcd:
    """A client for the keys under one prefix. A request goes to the next endpoint if one does not answer."""

    def __init__(self, endpoints: Sequence[str], prefix: str, tls: Tls) -> None:
        self._endpoints = list(endpoints)
        self._prefix = prefix.rstrip("/").encode() + b"/"
        self._session = aiohttp.ClientSession(connector=aiohttp.TCPConnector(ssl=tls.context()), timeout=_TIMEOUT)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def entries(self) -> AsyncIterator[Entry]:
        """All of them, as they were at one revision."""
        query = {"key": _encode(self._prefix), "range_end": _encode(self._prefix[:-1] + b"0"), "limit": _PAGE_SIZE}
        while True:
            page = await self._call("range", query)
            query.setdefault("revision", page["header"]["revision"])
            for pair in page.get("kvs", ()):
                key = base64.b64decode(pair["key"])
                query["key"] = _encode(key + b"\0")
                yield Entry(key.removeprefix(self._prefix), base64.b64decode(pair.get("value", "")), "lease" in pair)
            if not page.get("more"):
                return

    async def put(self, entries: Iterable[Entry]) -> None:
        await self._write(
            {"request_put": {"key": self._key(key), "value": _encode(value)}} for key, value, _ in entries
        )

    async def delete(self, keys: Iterable[bytes]) -> None:
        await self._write({"request_delete_range": {"key": self._key(key)}} for key in keys)

    async def _write(self, operations: Iterable[Json]) -> None:
        batch: list[Json] = []
        size = 0
        for operation in operations:
            length = len(orjson.dumps(operation))
            if batch and (len(batch) == _MOST_OPERATIONS or size + length > _MOST_BYTES):
                await self._call("txn", {"success": batch})
                batch, size = [], 0
            batch.append(operation)
            size += length
        if batch:
            await self._call("txn", {"success": batch})

    async def _call(self, method: str, request: Json) -> Json:
        """Every request here can be repeated without harm."""
        failures = []
        for _ in self._endpoints:
            endpoint = self._endpoints[0]
            try:
                async with self._session.post(f"{endpoint}/v3/kv/{method}", data=orjson.dumps(request)) as response:
                    body = await response.read()
                if response.ok:
                    answer: Json = orjson.loads(body)
                    return answer
                failures.append(f"{endpoint} answered {response.status} {body[:200]!r}")
            except (aiohttp.ClientError, OSError, orjson.JSONDecodeError) as error:
                failures.append(f"{endpoint}: {str(error) or 'it timed out'}")
            self._endpoints = [*self._endpoints[1:], endpoint]
        raise HubError(f"cannot use etcd: {'; '.join(failures)}")

    def _key(self, key: bytes) -> str:
        return _encode(self._prefix + key)


def _encode(raw: bytes) -> str:
    return base64.b64encode(raw).decode()
