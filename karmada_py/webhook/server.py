"""The HTTPS listener in front of kopf's admission handlers.

kopf's own listener closes whenever its certificate changes or kopf restarts. A policy that was created just then
would keep the wrong name for good, so this one stays open through both.
"""

import asyncio
import socket
import ssl
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import kopf
import orjson
from aiohttp import web

from karmada_py.kube.certificates import Identity, certificate_pem, key_pem
from karmada_py.manager.probes import Address, CannotListen
from karmada_py.workloads.fields import dig

_MAX_REVIEW_BYTES = 7 * 2**20  # the old and the new object, each as large as an API server accepts


class Server:
    """The webhook's HTTPS server, whose certificate can change while it runs."""

    def __init__(self, host: str, port: int) -> None:
        """Takes the port at once, so that a clash is a start-up error."""
        self._socket = _bind(Address(host, port))
        self._tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        self._loop = asyncio.get_running_loop()
        self._reviewers: list[kopf.WebhookFn] = []
        self._kopf_started = asyncio.Event()

    async def __call__(self, fn: kopf.WebhookFn) -> AsyncIterator[kopf.WebhookClientConfig]:
        """kopf calls this on its thread each time it starts. It does not manage our configuration: no address."""
        self._loop.call_soon_threadsafe(self._add_reviewer, fn)
        yield {}
        await asyncio.Future()

    def _add_reviewer(self, fn: kopf.WebhookFn) -> None:
        # The first is kept, because a kopf that was started while a kind was not served does not know that kind.
        self._reviewers = [fn, *self._reviewers[-1:]]
        self._kopf_started.set()

    async def _review(self, review: Any, headers: kopf.Headers) -> Any:
        """kopf's function uses nothing of kopf's event loop, so the handlers run on ours, with our clients."""
        *newer, first = self._reviewers
        for reviewer in newer:
            with suppress(Exception):
                return await reviewer(review, headers=headers)
        return await first(review, headers=headers)

    def present(self, identity: Identity) -> None:
        """For new connections. Open ones carry on."""
        with tempfile.NamedTemporaryFile() as file:  # Python loads keys only from files
            file.write(certificate_pem(identity.certificate) + key_pem(identity.key))
            file.flush()
            self._tls.load_cert_chain(file.name)

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[None]:
        application = web.Application(client_max_size=_MAX_REVIEW_BYTES)
        application.router.add_post("/{path:.*}", self._handle)
        runner = web.AppRunner(application, access_log=None, shutdown_timeout=1)
        with self._socket:
            await self._kopf_started.wait()
            await runner.setup()
            try:
                await web.SockSite(runner, self._socket, ssl_context=self._tls).start()
                yield
            finally:
                await runner.cleanup()

    async def _handle(self, request: web.Request) -> web.Response:
        try:
            review = orjson.loads(await request.read())
            # kopf would remember each UID until it saw that object deleted, and it may not be watching.
            review["request"]["object"]["metadata"].pop("uid", None)
            answer = await self._review(review, dict(request.headers))
        except Exception as error:  # kopf does not export the exceptions with which it turns a request down
            raise web.HTTPBadRequest(text=f"not an AdmissionReview of a policy: {error!r}") from None
        if not answer["response"]["allowed"]:
            # That is how kopf reports a handler that raised. As a failed call, it lets the policy through.
            raise web.HTTPInternalServerError(text=str(dig(answer, "response", "status", "message")))
        return web.json_response(answer)


def _bind(address: Address) -> socket.socket:
    everywhere = not address.host and socket.has_dualstack_ipv6()
    listener = socket.socket(socket.AF_INET6 if everywhere or ":" in address.host else socket.AF_INET)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        if everywhere:
            listener.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
        listener.bind(address)
    except OSError as error:
        listener.close()
        raise CannotListen(f"cannot listen on {address} for the webhook: {error.strerror}") from error
    return listener
