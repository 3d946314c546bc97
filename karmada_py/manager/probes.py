"""The operator's listeners: /healthz, /readyz and /metrics.

They answer from the controllers' own event loop, so a loop that is stuck fails its probes.
"""

import os
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from typing import NamedTuple

from aiohttp import web
from aiohttp.typedefs import Handler

_PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8"


class Address(NamedTuple):
    """Where a listener binds."""

    host: str
    """Empty for every interface."""
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


class CannotListen(Exception):
    """A port cannot be bound."""


def probe(find_problems: Callable[[], Awaitable[list[str]]]) -> Handler:
    async def handle(_: web.Request) -> web.Response:
        problems = await find_problems()
        return web.Response(status=503, text="\n".join(problems) + "\n") if problems else web.Response(text="ok")

    return handle


def metrics(render: Callable[[], bytes]) -> Handler:
    async def handle(_: web.Request) -> web.Response:
        return web.Response(body=render(), headers={"Content-Type": _PROMETHEUS_TEXT})

    return handle


@asynccontextmanager
async def listening(address: Address, routes: Mapping[str, Handler]) -> AsyncIterator[None]:
    application = web.Application()
    application.add_routes(web.get(path, handler) for path, handler in routes.items())
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.5)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, address.host or None, address.port).start()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and not isinstance(error, socket.gaierror) else error
            raise CannotListen(f"cannot listen on {address} for {' and '.join(routes)}: {cause}") from error
        yield
    finally:
        await runner.cleanup()
