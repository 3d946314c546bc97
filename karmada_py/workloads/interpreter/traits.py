"""Facts about Kubernetes' own kinds that the API server fixes, so that no link of the interpreter can change them."""

from typing import Literal

from karmada_py.api.base import Json
from karmada_py.workloads.fields import dig, group_kind

_BUILT_IN_GROUPS = frozenset(
    {
        "admissionregistration.k8s.io",
        "apiextensions.k8s.io",
        "apiregistration.k8s.io",
        "authentication.k8s.io",
        "authorization.k8s.io",
        "certificates.k8s.io",
        "coordination.k8s.io",
        "discovery.k8s.io",
        "events.k8s.io",
        "flowcontrol.apiserver.k8s.io",
        "internal.apiserver.k8s.io",
        "networking.k8s.io",
        "node.k8s.io",
        "rbac.authorization.k8s.io",
        "resource.k8s.io",
        "scheduling.k8s.io",
        "storage.k8s.io",
        "storagemigration.k8s.io",
    }
)

NAMESPACE = ("", "Namespace")

SECRET = ("", "Secret")
"""The kind whose values must reach no annotation, Event or log."""

HOLDS_DATA = frozenset(
    {
        ("", "Namespace"),
        ("", "PersistentVolume"),
        ("", "PersistentVolumeClaim"),
        ("apiextensions.k8s.io", "CustomResourceDefinition"),
    }
)
"""The kinds whose deletion takes data with it, so that neither a move nor a replacement deletes them."""

MAY_HOLD_DATA = ("StatefulSet", "PersistentVolumeClaim", "PersistentVolume")
"""The names of the kinds, in any group, that are taken to have storage when their template cannot be read."""

MAKE_PODS = frozenset(
    {
        ("", "ReplicationController"),
        *(("apps", kind) for kind in ("DaemonSet", "Deployment", "ReplicaSet", "StatefulSet")),
        *(("batch", kind) for kind in ("CronJob", "Job")),
    }
)
"""The kinds for which kube-controller-manager makes pods."""

STATUS_GUARDED = MAKE_PODS | {
    ("", "PersistentVolumeClaim"),
    ("", "Service"),
    ("autoscaling", "HorizontalPodAutoscaler"),
    ("networking.k8s.io", "Ingress"),
    ("policy", "PodDisruptionBudget"),
}
"""The kinds whose status the chart's admission policy keeps a host from writing, in a templates-only namespace."""

CHOSEN_IF_UNSET = {
    ("", "Service"): ("healthCheckNodePort", "ipFamilies"),
    ("", "PersistentVolumeClaim"): ("volumeName", "storageClassName"),
    ("", "Pod"): ("nodeName",),
}
"""The fields of `spec` that a cluster fills in for itself, unless the user has set them."""


def is_built_in(group: str) -> bool:
    """Whether kube-apiserver itself serves the group. Other groups under k8s.io, such as Gateway API's, are CRDs."""
    return "." not in group or group in _BUILT_IN_GROUPS


def silently_kept(live: Json, manifest: Json) -> str:
    """The immutable field in which the manifest differs, if an update would not be answered with a plain refusal.

    A headless Service stays so without an error. The opposite change can make the API server drop the connection.
    """
    is_headless, wants_headless = (dig(each, "spec", "clusterIP") == "None" for each in (live, manifest))
    have_addresses = all(dig(each, "spec", "type") != "ExternalName" for each in (live, manifest))
    is_kept = group_kind(live) == ("", "Service") and have_addresses and is_headless != wants_headless
    return "spec.clusterIP" if is_kept else ""


def propagation(live: Json, manifest: Json) -> Literal["Background", "Orphan"]:
    """How to delete the old object. Its pods stay if the new one has the same selector, and so will adopt them."""
    is_adopted = group_kind(live)[0] == "apps" and dig(live, "spec", "selector") == dig(manifest, "spec", "selector")
    return "Orphan" if is_adopted else "Background"
