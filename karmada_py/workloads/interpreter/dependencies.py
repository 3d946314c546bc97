"""The objects that a template needs beside it, which `propagateDeps` sends along."""

from collections.abc import Iterable, Iterator
from typing import Any

from karmada_py.api.base import Json
from karmada_py.workloads.fields import Path, dig, objects_at
from karmada_py.workloads.template import TemplateKey

Reference = tuple[str, Any]
"""A kind and, if the object refers to one, a name."""

_DRIVERS_WITH_SECRET = ("cephfs", "cinder", "flexVolume", "iscsi", "rbd", "scaleIO", "storageos")
_IN_VOLUME = (
    ("ConfigMap", ("configMap", "name")),
    ("PersistentVolumeClaim", ("persistentVolumeClaim", "claimName")),
    ("Secret", ("secret", "secretName")),
    ("Secret", ("azureFile", "secretName")),
    ("Secret", ("csi", "nodePublishSecretRef", "name")),
    *(("Secret", (driver, "secretRef", "name")) for driver in _DRIVERS_WITH_SECRET),
)
# Every namespace of every cluster gets its own of these.
_ALWAYS_PRESENT = (("ServiceAccount", "default"), ("ConfigMap", "kube-root-ca.crt"))


def to_propagate(raw: Json, references: Iterable[Reference]) -> tuple[TemplateKey, ...]:
    """The keys of those that the object really names and that a member may lack."""
    namespace = dig(raw, "metadata", "namespace")
    if not namespace:
        return ()
    found = {
        TemplateKey("", kind, namespace, name)
        for kind, name in references
        if name and isinstance(name, str) and (kind, name) not in _ALWAYS_PRESENT
    }
    return tuple(sorted(found))


def ingress_references(raw: Json) -> Iterator[Reference]:
    return (("Secret", entry.get("secretName")) for entry in objects_at(raw, "spec", "tls"))


def pod_references(path: Path, raw: Json) -> Iterator[Reference]:
    """Those of the pod spec at `path`."""
    # A StatefulSet makes these claims itself, one for each pod.
    made = [
        ("PersistentVolumeClaim", dig(claim, "metadata", "name"))
        for claim in objects_at(raw, "spec", "volumeClaimTemplates")
    ]
    return (reference for reference in _in_pod(dig(raw, *path)) if reference not in made)


def _in_pod(pod: Any) -> Iterator[Reference]:
    yield "ServiceAccount", dig(pod, "serviceAccountName") or dig(pod, "serviceAccount")
    for secret in objects_at(pod, "imagePullSecrets"):
        yield "Secret", secret.get("name")
    for section in ("initContainers", "containers", "ephemeralContainers"):
        for container in objects_at(pod, section):
            yield from _in_container(container)
    for volume in objects_at(pod, "volumes"):
        yield from ((kind, dig(volume, *path)) for kind, path in _IN_VOLUME)
        for source in objects_at(volume, "projected", "sources"):
            yield "ConfigMap", dig(source, "configMap", "name")
            yield "Secret", dig(source, "secret", "name")


def _in_container(container: Json) -> Iterator[Reference]:
    for variable in objects_at(container, "env"):
        yield "ConfigMap", dig(variable, "valueFrom", "configMapKeyRef", "name")
        yield "Secret", dig(variable, "valueFrom", "secretKeyRef", "name")
    for source in objects_at(container, "envFrom"):
        yield "ConfigMap", dig(source, "configMapRef", "name")
        yield "Secret", dig(source, "secretRef", "name")
