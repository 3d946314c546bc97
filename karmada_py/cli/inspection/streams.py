"""The two requests to a pod that stay open: its log, and the WebSocket of a command."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import asynccontextmanager
from urllib.parse import urlencode

import aiohttp
from yarl import URL

from karmada_py.api.base import Json
from karmada_py.cli.inspection.session import MemberPod
from karmada_py.kube import errors
from karmada_py.kube.resource import PODS, Key

_LONGEST_LINE = 1 << 20
_HEARTBEAT_SECONDS = 30


async def log_lines(pod: MemberPod, query: Json) -> AsyncGenerator[list[bytes], None]:
    """The lines, without their ends, as they arrive. One that is longer than a mebibyte comes in pieces."""
    patience, rest = pod.member.client.limits.timeout, b""
    limit = aiohttp.ClientTimeout(sock_read=None if query.get("follow") else patience)
    async with _session(pod, "read the log") as session:
        async with asyncio.timeout(patience):
            response = await session.get(_url(pod, "log", query), timeout=limit)
        async with response:
            async for chunk in response.content.iter_any():
                *lines, rest = (rest + chunk).split(b"\n")
                if len(rest) > _LONGEST_LINE:
                    lines, rest = [*lines, rest], b""
                yield lines
    if rest:
        yield [rest]


@asynccontextmanager
async def exec_socket(
    pod: MemberPod, query: Json, protocols: Sequence[str]
) -> AsyncIterator[aiohttp.ClientWebSocketResponse[bool]]:
    async with _session(pod, f"run a command in {pod}") as session:
        async with asyncio.timeout(pod.member.client.limits.timeout):
            url = _url(pod, "exec", query)
            socket = await session.ws_connect(url, protocols=protocols, heartbeat=_HEARTBEAT_SECONDS, max_msg_size=0)
        async with socket:
            yield socket


def _url(pod: MemberPod, subresource: str, query: Json) -> URL:
    stated = {name: "true" if value is True else value for name, value in query.items() if value is not False}
    text = urlencode({name: value for name, value in stated.items() if value is not None}, doseq=True)
    return URL(f"{pod.member.client.connection.server}{PODS.path(*Key.of(pod.raw), subresource)}?{text}", encoded=True)


@asynccontextmanager
async def _session(pod: MemberPod, action: str) -> AsyncIterator[aiohttp.ClientSession]:
    """Its failures are KubeErrors. A redirect is one too, because following it would take the credentials along."""

    async def refuse(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
        response = await send(request)
        if response.status >= 300:
            async with response:
                raise errors.from_response(action, response.status, await response.read())
        return response

    connection = pod.member.client.connection
    try:
        async with connection.session(refuse) as session:
            yield session
    except (aiohttp.ClientError, TimeoutError) as error:
        raise errors.from_network(action, connection.server, error) from error
