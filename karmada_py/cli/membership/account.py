"""The ServiceAccount through which the operator acts in a member, with its role and its token."""

import asyncio
import base64
import time
from contextlib import suppress

from karmada_py.api import keys
from karmada_py.api.base import Json
from karmada_py.api.membership import CREDENTIALS_NAMESPACE
from karmada_py.cli.errors import BadInput
from karmada_py.cli.membership.clusters import MANAGED_BY, POLL_SECONDS, is_ours, warn
from karmada_py.cli.membership.rollback import Rollback
from karmada_py.informers.credentials import SECRETS
from karmada_py.kube.client import Client
from karmada_py.kube.errors import AlreadyExists
from karmada_py.kube.resource import NAMESPACES, Key, Resource

_RBAC = "rbac.authorization.k8s.io"
_ACCOUNTS = Resource("v1", "ServiceAccount", "serviceaccounts", namespaced=True)
_ROLES = Resource(f"{_RBAC}/v1", "ClusterRole", "clusterroles", namespaced=False)
_ROLE_BINDINGS = Resource(f"{_RBAC}/v1", "ClusterRoleBinding", "clusterrolebindings", namespaced=False)
# A policy may select any kind, roles included, so nothing narrower would do for everyone.
_RULES = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}, {"nonResourceURLs": ["*"], "verbs": ["get"]}]
_REQUESTED_TOKEN_SECONDS = 365 * 24 * 3600


async def ensure_namespace(client: Client) -> None:
    if await client.get(NAMESPACES, Key("", CREDENTIALS_NAMESPACE)) is None:
        with suppress(AlreadyExists):
            await client.create(NAMESPACES, {"metadata": {"name": CREDENTIALS_NAMESPACE}})


class Account:
    """The ServiceAccount of one Cluster in its member."""

    def __init__(self, member: Client, cluster_name: str) -> None:
        self._member = member
        self.name = f"karmada-py-{cluster_name}"

    async def is_bound(self) -> bool:
        """Whether it has its rights already."""
        binding = await self._member.get(_ROLE_BINDINGS, self._key(_ROLE_BINDINGS))
        return binding is not None and is_ours(binding)

    async def create(self, rollback: Rollback) -> None:
        """The role owns the rest, so that the account can remove all of itself with the last call it may make."""
        await ensure_namespace(self._member)
        role = await self._apply(rollback, _ROLES, {}, rules=_RULES)
        owner = {"apiVersion": _ROLES.api_version, "kind": _ROLES.kind, "name": self.name}
        owned = {"ownerReferences": [{**owner, "uid": role["metadata"]["uid"]}]}
        await self._apply(rollback, _ACCOUNTS, owned)
        await self._apply(
            rollback,
            _ROLE_BINDINGS,
            owned,
            roleRef={"apiGroup": _RBAC, "kind": _ROLES.kind, "name": self.name},
            subjects=[{"kind": _ACCOUNTS.kind, "namespace": CREDENTIALS_NAMESPACE, "name": self.name}],
        )
        annotations = {keys.SERVICE_ACCOUNT_NAME: self.name}
        await self._apply(
            rollback, SECRETS, {**owned, "annotations": annotations}, type="kubernetes.io/service-account-token"
        )

    async def token(self, patience: float) -> bytes:
        """A token that does not expire; or, if the member issues none in `patience` seconds, the longest it gives."""
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline:
            secret = await self._member.get(SECRETS, self._key(SECRETS)) or {}
            if token := secret.get("data", {}).get("token"):
                return base64.b64decode(token)
            await asyncio.sleep(POLL_SECONDS)
        request = {
            "apiVersion": "authentication.k8s.io/v1",
            "kind": "TokenRequest",
            "metadata": self._key(_ACCOUNTS)._asdict(),
            "spec": {"expirationSeconds": _REQUESTED_TOKEN_SECONDS},
        }
        issued = (await self._member.create(_ACCOUNTS, request, subresource="token"))["status"]
        warn(f"the member issued no lasting token; join it again before {issued['expirationTimestamp']}")
        return str(issued["token"]).encode()

    async def resign(self) -> None:
        """For a client that is this account: it loses its rights, and the member's garbage collector does the rest."""
        await self._delete(_ROLES)

    async def delete(self) -> None:
        for resource in (SECRETS, _ROLE_BINDINGS, _ACCOUNTS, _ROLES):
            await self._delete(resource)

    def _key(self, resource: Resource) -> Key:
        return Key(CREDENTIALS_NAMESPACE if resource.namespaced else "", self.name)

    async def _apply(self, rollback: Rollback, resource: Resource, metadata: Json, **fields: object) -> Json:
        key = self._key(resource)
        if (found := await self._member.get(resource, key)) and not is_ours(found):
            raise BadInput(f"the member already has a {resource.kind} {key} that karmada-py did not create")
        if not found:
            rollback.will_create(resource, key)
        metadata = {**metadata, **key._asdict(), "labels": MANAGED_BY}
        body = {"apiVersion": resource.api_version, "kind": resource.kind, "metadata": metadata, **fields}
        return await self._member.apply(resource, body, force=True)

    async def _delete(self, resource: Resource) -> None:
        key = self._key(resource)
        if (found := await self._member.get(resource, key)) and is_ours(found):
            await self._member.delete(resource, key, uid=found["metadata"]["uid"])
