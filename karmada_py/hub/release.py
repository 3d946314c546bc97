"""The hub's objects in the cluster that runs its pods: Secrets, workloads and their pods."""

import base64
from collections.abc import Iterable
from dataclasses import dataclass

from karmada_py.api import keys
from karmada_py.api.base import Json
from karmada_py.hub.authority import CLUSTER, ETCD, FRONT_PROXY, SERVICE_ACCOUNT, Authorities, Authority, serial
from karmada_py.hub.components import Component, Files
from karmada_py.hub.errors import HubError
from karmada_py.kube.access import Tls
from karmada_py.kube.client import Client, ListOptions
from karmada_py.kube.errors import BadCredentials
from karmada_py.kube.resource import Key, Resource
from karmada_py.workloads.fields import dig

SECRETS = Resource("v1", "Secret", "secrets", namespaced=True)
CONFIG_MAPS = Resource("v1", "ConfigMap", "configmaps", namespaced=True)
SERVICES = Resource("v1", "Service", "services", namespaced=True)
_PODS = Resource("v1", "Pod", "pods", namespaced=True)

AUTHORITIES = "authorities"
_EXTERNAL_ETCD_FILES = {"ca.crt": f"{ETCD}.crt", "tls.crt": "etcd-client.crt", "tls.key": "etcd-client.key"}


@dataclass(frozen=True, slots=True)
class Release:
    """The hub called `name`, in a namespace of the cluster that `client` reaches."""

    client: Client
    namespace: str
    name: str

    def key(self, suffix: str = "") -> Key:
        return Key(self.namespace, f"{self.name}-{suffix}" if suffix else self.name)

    async def secret(self, suffix: str) -> Json | None:
        return await self.client.get(SECRETS, self.key(suffix))

    async def store(self, suffix: str, present: Json | None, files: Files, annotations: Json) -> Json:
        """Raises `Conflict` if the Secret is no longer `present`, so two controllers cannot undo each other's work."""
        data = {name: base64.b64encode(content).decode() for name, content in files.items()}
        if present:
            metadata = present["metadata"] | {"annotations": present["metadata"].get("annotations", {}) | annotations}
            return await self.client.replace(SECRETS, present | {"metadata": metadata, "data": data})
        labels = {keys.APP_MANAGED_BY: self.name}
        metadata = self.key(suffix)._asdict() | {"labels": labels, "annotations": annotations}
        return await self.client.create(SECRETS, {"metadata": metadata, "data": data})

    async def authorities(self) -> Authorities:
        return authorities_in(await self._authorities_secret())

    async def revoke_authorities(self) -> None:
        secret = await self._authorities_secret()
        serials = (serial(each) for authority in authorities_in(secret).values() for each in authority.trusted)
        await self.store(AUTHORITIES, secret, files_in(secret), {keys.HUB_REVOKED: ",".join(serials)})

    async def external_etcd(self, secret_name: str) -> Files:
        """The user's files for an external etcd, under the names that the chart's own etcd would have."""
        key = Key(self.namespace, secret_name)
        files = files_in(await self.client.get(SECRETS, key))
        if missing := [name for name in _EXTERNAL_ETCD_FILES if not files.get(name)]:
            raise HubError(f"the external etcd's Secret {key} is missing, or lacks {', '.join(missing)}")
        try:
            Tls(files["ca.crt"], files["tls.crt"], files["tls.key"]).context()
        except BadCredentials as error:
            raise HubError(f"the external etcd's Secret {key}: {error}") from None
        return {ours: files[theirs] for theirs, ours in _EXTERNAL_ETCD_FILES.items()}

    async def workload(self, component: Component) -> Json | None:
        return await self.client.get(component.resource, Key(self.namespace, component.workload))

    async def pods(self, workload: Json) -> list[Json]:
        """Those that run or may yet run, terminating ones included."""
        labels = ",".join(f"{key}={value}" for key, value in workload["spec"]["selector"]["matchLabels"].items())
        pods = await self.client.list(_PODS, ListOptions(self.namespace, labels))
        return [pod for pod in pods if dig(pod, "status", "phase") not in ("Succeeded", "Failed")]

    async def _authorities_secret(self) -> Json:
        if secret := await self.secret(AUTHORITIES):
            return secret
        raise HubError(f"{self.client.connection.server} has no Secret {self.key(AUTHORITIES)}")


def files_in(secret: Json | None) -> Files:
    return {name: base64.b64decode(value) for name, value in ((secret or {}).get("data") or {}).items()}


def authorities_in(secret: Json | None) -> Authorities:
    """Damage is reported and left for a person: new authorities would lock out every client."""
    files = files_in(secret)
    names = [name for name in (CLUSTER, ETCD, FRONT_PROXY, SERVICE_ACCOUNT) if _has_files(name, files)]
    try:
        return {name: Authority.read(name, files) for name in names}
    except (KeyError, ValueError, TypeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else "a certificate or key cannot be used"
        where = Key.of(secret or {})
        raise HubError(f"the Secret {where} is damaged: {cause}; restore it, or delete it for new ones") from None


def _has_files(authority: str, names: Iterable[str]) -> bool:
    return any(name.startswith(f"{authority}.") for name in names)


def restarted_at(obj: Json | None) -> str:
    """Of a Secret, a pod template or a pod; empty until the first restart."""
    return str(dig(obj or {}, "metadata", "annotations", keys.HUB_RESTARTED_AT) or "")


def is_ready(pod: Json) -> bool:
    conditions = {each["type"]: each["status"] for each in dig(pod, "status", "conditions") or ()}
    return conditions.get("Ready") == "True" and "deletionTimestamp" not in pod["metadata"]
