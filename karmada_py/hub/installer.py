"""Puts in the hub what Helm puts in an ordinary host: the CRDs, the roles and the admission rules.

Helm cannot, since the hub does not exist until Helm has finished. The CRDs come from this program and not from the
chart, so they are the ones that the operator of the same image needs.
"""

import logging

from karmada_py.api import keys
from karmada_py.api.base import Json
from karmada_py.api.crds import definitions
from karmada_py.hub.errors import HubError
from karmada_py.hub.settings import HubSettings
from karmada_py.kube.client import Client, ListOptions
from karmada_py.kube.discovery import Discovery
from karmada_py.kube.resource import NAMESPACES, Key, Resource

log = logging.getLogger(__name__)

# Not the operator's field manager, whose fields, such as a webhook's caBundle, an apply would then remove.
_FIELD_MANAGER = "karmada-py-hub"
_RBAC, _ADMISSION = "rbac.authorization.k8s.io/v1", "admissionregistration.k8s.io/v1"
_PRUNED = (
    (_ADMISSION, "MutatingWebhookConfiguration"),
    (_ADMISSION, "ValidatingWebhookConfiguration"),
    (_ADMISSION, "ValidatingAdmissionPolicyBinding"),
    (_ADMISSION, "ValidatingAdmissionPolicy"),
    *((_RBAC, kind) for kind in ("ClusterRoleBinding", "RoleBinding", "ClusterRole", "Role")),
    ("v1", "ServiceAccount"),
)
"""Never a CRD or a namespace, which hold users' objects."""


async def install(hub: Client, settings: HubSettings) -> None:
    """Applies what the release has, and deletes what an earlier one had and this one has not."""
    discovery = Discovery(hub)
    for name in sorted({settings.pause_namespace, *(Key.of(obj).namespace for obj in settings.objects)} - {""}):
        if await hub.get(NAMESPACES, Key("", name)) is None:
            await hub.create(NAMESPACES, {"metadata": {"name": name}})
    for obj in [*(definitions() if settings.install_crds else ()), *map(_labelled, settings.objects)]:
        resource = await _resource(discovery, obj["apiVersion"], obj["kind"])
        await hub.apply(resource, obj, field_manager=_FIELD_MANAGER, force=True)
    wanted = {(obj["kind"], Key.of(obj)) for obj in settings.objects}
    for api_version, kind in _PRUNED:
        resource = await _resource(discovery, api_version, kind)
        for obj in await hub.list(resource, ListOptions(labels=f"{keys.HUB_INSTALLED}=true")):
            if (kind, Key.of(obj)) not in wanted:
                await hub.delete(resource, Key.of(obj), uid=obj["metadata"]["uid"])
                log.info("Deleted %s %s, which the release no longer has", kind, Key.of(obj))


async def _resource(discovery: Discovery, api_version: str, kind: str) -> Resource:
    if served := await discovery.resolve(api_version, kind):
        return served.resource
    raise HubError(f"the hub does not serve {kind} in {api_version}; its API server may be too old")


def _labelled(obj: Json) -> Json:
    labels = obj["metadata"].get("labels", {}) | {keys.HUB_INSTALLED: "true"}
    return obj | {"metadata": obj["metadata"] | {"labels": labels}}
