"""A proxy that stands between a client and a real API server, and breaks things on request."""

import asyncio
import ssl
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Self

import aiohttp
import orjson
from aiohttp import web

from karmada_py.kube.connection import Connection
from karmada_py.sandbox.client import JsonClient
from karmada_py.sandbox.process import LOOPBACK

_FORWARDED = ("Authorization", "Content-Type", "User-Agent")  # the last names the field manager

Forward = Callable[[], Awaitable[web.StreamResponse]]
Hook = Callable[[web.BaseRequest, Forward], Awaitable[web.StreamResponse | None]]
"""Answers a request, perhaps after forwarding it, or returns None to let it pass."""


def refusal(code: int, message: str = "refused", **headers: str) -> web.Response:
    return web.json_response({"kind": "Status", "code": code, "message": message}, status=code, headers=headers)


def hang_up(request: web.BaseRequest) -> web.Response:
    """Drops the connection. The response that it returns is never sent."""
    if request.transport is not None:
        request.transport.abort()
    return refusal(502)


class FaultyProxy:
    """Runs for the length of an `async with` block.

    `intercept(request)` may return a response to send in place of the server's. `hooks` can do more, and stack.
    """

    def __init__(self, plane: JsonClient) -> None:
        self.intercept: Callable[[web.BaseRequest], web.StreamResponse | None] = lambda request: None
        self.hooks: list[Hook] = []
        self.requests: list[str] = []
        self._plane = plane
        self._watches: dict[object, web.StreamResponse] = {}
        """By connection."""
        self._silent: set[object] = set()

    async def __aenter__(self) -> Self:
        trust = ssl.create_default_context(cadata=self._plane.authority.decode())
        connector = aiohttp.TCPConnector(ssl=trust, limit=0)
        self._session = aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout())
        self._server = web.Server(self._handle, handler_cancellation=True)
        self._runner = web.ServerRunner(self._server, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, LOOPBACK, 0).start()
        self.url = f"http://{LOOPBACK}:{self._runner.addresses[0][1]}"
        self.connection = Connection.from_token(self.url, self._plane.token)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._runner.cleanup()
        await self._session.close()

    @property
    def watches(self) -> int:
        return len(self._watches)

    @property
    def silent_watches(self) -> int:
        return len(self._silent.intersection(list(self._watches)))

    def mute_watches(self) -> None:
        """The watches that are open now stay open, and never send another byte."""
        self._silent.update(list(self._watches))

    def mute_connections(self) -> None:
        """The same for every connection, idle ones too, as when a firewall forgets them. New ones work."""
        self._silent = set(self._server.connections)

    def break_watches(self) -> None:
        """Drops the connections of the open watches."""
        for connection in self._server.connections:
            if connection in self._watches and connection.transport is not None:
                connection.transport.abort()

    async def fail_watches(self, code: int) -> None:
        """Ends the open watches with an ERROR event. 410 is how a server says that its history is gone."""
        event = {"type": "ERROR", "object": {"kind": "Status", "code": code, "message": "injected"}}
        for response in list(self._watches.values()):
            with suppress(ConnectionError):
                await response.write(orjson.dumps(event) + b"\n")

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        await self._hang_if_silent(request)
        self.requests.append(f"{request.method} {request.path_qs}")
        try:
            response = self.intercept(request)
            for hook in list(self.hooks):
                if response is None:
                    response = await hook(request, lambda: self._forward(request))
            return await self._forward(request) if response is None else response
        except (aiohttp.ClientError, ConnectionError):
            return hang_up(request)

    async def _forward(self, request: web.BaseRequest) -> web.StreamResponse:
        headers = {name: request.headers[name] for name in _FORWARDED if name in request.headers}
        url, body = self._plane.url + request.path_qs, await request.read() or None
        async with self._session.request(request.method, url, data=body, headers=headers) as answer:
            if "watch" in request.query and answer.ok:
                return await self._stream(request, answer)
            body = await answer.read()
        await self._hang_if_silent(request)
        return web.Response(status=answer.status, body=body, content_type=answer.content_type)

    async def _stream(self, request: web.BaseRequest, answer: aiohttp.ClientResponse) -> web.StreamResponse:
        response = web.StreamResponse()
        await response.prepare(request)
        self._watches[request.protocol] = response
        try:
            pending = b""
            async for chunk in answer.content.iter_any():
                # Whole lines only, so that an injected event never lands in the middle of a real one.
                lines, newline, pending = (pending + chunk).rpartition(b"\n")
                if newline and request.protocol not in self._silent:
                    await response.write(lines + newline)
            await self._hang_if_silent(request)
            return response
        finally:
            del self._watches[request.protocol]

    async def _hang_if_silent(self, request: web.BaseRequest) -> None:
        if request.protocol in self._silent:
            await asyncio.Future()
