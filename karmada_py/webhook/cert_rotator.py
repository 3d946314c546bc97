"""Makes and renews this replica's certificate, and keeps it in the webhook configuration's `caBundle`.

Each replica signs its own, so there is no authority to guard, no Secret to read and no key that leaves the process.
"""

import asyncio
import logging
from contextlib import suppress
from datetime import datetime, timedelta

from karmada_py.api.base import Json
from karmada_py.kube.certificates import Identity, new_server
from karmada_py.kube.client import Client, ListOptions
from karmada_py.kube.errors import Conflict, KubeError
from karmada_py.kube.informer import Informer
from karmada_py.kube.resource import Key
from karmada_py.manager.context import ControllerContext
from karmada_py.webhook.bundle import WEBHOOK_CONFIGURATIONS, host_names, trusting
from karmada_py.webhook.server import Server

log = logging.getLogger(__name__)

_LOOK_AGAIN_SECONDS = 1.0
# Fractions of a certificate's life. Its successor is published well before it is served, so that every API server
# has heard of it by then.
_PUBLISH_NEXT_AT = 1 / 3
_SERVE_NEXT_AFTER = 1 / 6


class CertRotator:
    """To the host it is a cache that syncs when the API server can call us, so no Service sends us a review sooner."""

    resource = WEBHOOK_CONFIGURATIONS

    def __init__(self, context: ControllerContext, client: Client, server: Server) -> None:
        settings = context.config.admission
        self.synced = asyncio.Event()
        self.error: KubeError | None = None
        self._client, self._server, self._now = client, server, context.now
        self._key = Key("", settings.webhook_configuration)
        self._lifetime = timedelta(seconds=settings.certificate_lifetime_seconds)
        self._names = frozenset[str]()
        self._served: Identity | None = None
        self._next: Identity | None = None
        self._next_published: datetime | None = None
        self._changed = asyncio.Event()
        by_name = ListOptions(fields=f"metadata.name={self._key.name}")
        self._configurations: Informer[Json] = context.watch(Informer(context.client, self.resource, dict, by_name))
        self._configurations.subscribe(lambda *_: self._changed.set())
        context.require(self)

    def expiry(self) -> datetime | None:
        return self._served.certificate.not_valid_after_utc if self._served else None

    async def run(self) -> None:
        await self._configurations.synced.wait()
        if self._configurations.get(self._key) is None:
            log.warning("Nothing calls the webhook: there is no %s %s", self.resource.kind, self._key)
        while True:
            self._changed.clear()
            try:
                await self._reconcile()
            except Conflict:
                pass  # another replica was first, and the watch is about to bring what it wrote
            except KubeError as error:
                if self.error is None:
                    log.warning("%s; retrying", error)
                self.error = error
            else:
                self.error = None
                self.synced.set()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), _LOOK_AGAIN_SECONDS)

    async def _reconcile(self) -> None:
        configuration, now = self._configurations.get(self._key), self._now()
        if configuration is None or not (names := host_names(configuration)):
            return
        served = self._served
        if served is None or names != self._names or self._age(served) >= 1:
            self._names = names
            served = self._serve(self._issue())
        elif self._next is None and self._age(served) >= _PUBLISH_NEXT_AT:
            self._next = self._issue()
        ours = [identity.certificate for identity in (served, self._next) if identity]
        if wanted := trusting(configuration, ours, now):
            self._configurations.observe(await self._client.replace(self.resource, wanted))
        if self._next:
            self._next_published = self._next_published or now
            if now - self._next_published >= self._lifetime * _SERVE_NEXT_AFTER:
                self._serve(self._next)

    def _issue(self) -> Identity:
        return new_server("karmada-py-webhook", sorted(self._names), self._now(), self._lifetime)

    def _serve(self, identity: Identity) -> Identity:
        self._server.present(identity)
        self._served, self._next, self._next_published = identity, None, None
        log.info("The webhook serves %s until %s", ", ".join(sorted(self._names)), self.expiry())
        return identity

    def _age(self, identity: Identity) -> float:
        return 1 - (identity.certificate.not_valid_after_utc - self._now()) / self._lifetime
