"""Whether a member is ready: one probe, and the thresholds that keep a blip from flipping the answer."""

import asyncio
from dataclasses import dataclass

from karmada_py.api.config.members import MemberSettings
from karmada_py.api.membership import READY
from karmada_py.api.meta import Condition
from karmada_py.kube.client import Client
from karmada_py.kube.errors import KubeError, NotFound

ANSWERING = Condition(type=READY, status="True", reason="ClusterReady", message="The API server reports itself ready")


def unreachable(message: str) -> Condition:
    return Condition(type=READY, status="False", reason="ClusterNotReachable", message=message)


def unusable(message: str) -> Condition:
    """For a member that cannot even be asked."""
    return Condition(type=READY, status="False", reason="StatusCollectionFailed", message=message)


async def probe(client: Client, seconds: float) -> Condition:
    try:
        async with asyncio.timeout(seconds):
            try:
                await client.get_text("/readyz")
            except NotFound:
                await client.get_text("/healthz")
    except TimeoutError:
        return unreachable(f"no answer from {client.connection.server} within {seconds:g} s")
    except KubeError as error:
        return unreachable(str(error))
    return ANSWERING


@dataclass
class Readiness:
    """Starts from what the Cluster says, so that a restart of the operator gives a blip no shortcut."""

    settings: MemberSettings
    condition: Condition | None
    _disagreeing_since: float | None = None
    _is_fresh: bool = True

    def reconnected(self) -> None:
        """Someone has mended the credentials or the address: if the next probe succeeds, it counts at once."""
        self._is_fresh = True

    def observe(self, seen: Condition, now: float) -> None:
        is_ready, is_fresh, self._is_fresh = seen.status == "True", self._is_fresh, False
        if self.condition is not None and (self.condition.status == "True") != is_ready and not (is_ready and is_fresh):
            if self._disagreeing_since is None:
                self._disagreeing_since = now
            wait = self.settings.success_threshold_seconds if is_ready else self.settings.failure_threshold_seconds
            if now - self._disagreeing_since < wait:
                return
        self.condition, self._disagreeing_since = seen, None
