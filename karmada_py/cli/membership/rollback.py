"""Takes back what a failed `join` created, which includes a ClusterRoleBinding that allows everything."""

import asyncio
import shlex
from contextlib import suppress

from karmada_py.api.membership import CREDENTIALS_NAMESPACE
from karmada_py.cli.membership.clusters import is_ours, warn
from karmada_py.cli.membership.options import Target
from karmada_py.kube.client import Client
from karmada_py.kube.errors import KubeError
from karmada_py.kube.resource import Key, Resource

PATIENCE_SECONDS = 15


class Rollback:
    """The objects that this run has created in one cluster, and never those that it found there."""

    def __init__(self, client: Client, target: Target, place: str) -> None:
        self._client = client
        self._target = target
        self._place = place
        self._created: list[tuple[Resource, Key]] = []

    def will_create(self, resource: Resource, key: Key) -> None:
        """Called before the write, since one that gets no answer may have happened."""
        self._created.append((resource, key))

    async def undo(self) -> None:
        removed: list[str] = []
        causes: list[str] = []

        async def remove(resource: Resource, key: Key) -> None:
            try:
                found = await self._client.get(resource, key)
                if found and is_ours(found):
                    await self._client.delete(resource, key, uid=found["metadata"]["uid"])
                    removed.append(resource.kind)
                self._created.remove((resource, key))
            except KubeError as error:
                causes.append(str(error))

        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_SECONDS):
                await asyncio.gather(*(remove(*each) for each in self._created))
        if removed:
            warn(
                f"join did not finish, so it removed what it had created on {self._place}: {', '.join(sorted(removed))}"
            )
        if self._created:
            warn(f"could not clean up {self._place}: {causes[0] if causes else 'it did not answer'}")

    def keep(self) -> None:
        self._created.clear()

    def report_what_is_left(self) -> None:
        if self._created:
            flags = {"kubeconfig": self._target.kubeconfig, "context": self._target.context}
            command = [
                "kubectl",
                *(f"--{name}={value}" for name, value in flags.items() if value),
                *("delete", "--ignore-not-found", "-n", CREDENTIALS_NAMESPACE),
                *(f"{resource.kind.lower()}/{key.name}" for resource, key in self._created),
            ]
            kinds = ", ".join(resource.kind for resource, _ in self._created)
            warn(
                f"{self._place} may keep what join created ({kinds}), which gives full rights over the member. "
                f"Join again, or remove it with:\n  {shlex.join(command)}"
            )
