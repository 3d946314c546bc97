"""The marks that make an object on a member ours, and how they come off again."""

from karmada_py.api import keys
from karmada_py.api.base import Json
from karmada_py.workloads.drift import fields_digest
from karmada_py.workloads.fields import dig, group_kind
from karmada_py.workloads.marks import ORIGIN_ANNOTATIONS
from karmada_py.workloads.takeover import disowned

_LABELS = (keys.MANAGED, keys.WORK_ID, keys.BINDING_ID, keys.CLUSTER_BINDING_ID)
_ANNOTATIONS = (
    *ORIGIN_ANNOTATIONS,
    keys.FIELDS_DIGEST,
    keys.LAST_STATED,
    keys.SCALE_TO,
    keys.MADE_FOR_WORKLOADS,
    keys.BINDING_NAME,
    keys.BINDING_NAMESPACE,
    keys.CLUSTER_BINDING_NAME,
    keys.CONFLICT_RESOLUTION,
    keys.MANAGED_ANNOTATIONS,
    keys.MANAGED_LABELS,
    keys.WORK_NAME,
    keys.WORK_NAMESPACE,
)


def with_marks(manifest: Json, labels: dict[str, str], annotations: dict[str, str]) -> Json:
    """A shallow copy with these labels and annotations added."""
    metadata = manifest["metadata"]
    marks = {
        "labels": (metadata.get("labels") or {}) | labels,
        "annotations": (metadata.get("annotations") or {}) | annotations,
    }
    return manifest | {"metadata": metadata | marks}


def as_managed(manifest: Json, work_namespace: str, work_name: str) -> Json:
    origin = {keys.WORK_NAMESPACE: work_namespace, keys.WORK_NAME: work_name}
    return with_marks(manifest, {keys.MANAGED: "true"}, origin)


def with_fields_digest(manifest: Json) -> Json:
    return with_marks(manifest, {}, {keys.FIELDS_DIGEST: fields_digest(manifest)})


def is_ours(live: Json, work_namespace: str) -> bool:
    """The label alone is not enough: controllers copy labels, and a cluster can be joined under a second name."""
    is_managed = dig(live, "metadata", "labels", keys.MANAGED) == "true"
    return bool(is_managed and dig(live, "metadata", "annotations", keys.WORK_NAMESPACE) == work_namespace)


def may_take_over(live: Json, manifest: Json) -> bool:
    if dig(manifest, "metadata", "annotations", keys.CONFLICT_RESOLUTION) == "overwrite":
        return True
    return group_kind(live) == ("", "Namespace") and bool(dig(live, "metadata", "annotations", keys.MADE_FOR_WORKLOADS))


def releasing_patch(live: Json, field_manager: str) -> Json:
    """A merge patch that leaves the object as it is, with no trace of us."""
    return {
        "metadata": {
            "labels": dict.fromkeys(_LABELS),
            "annotations": dict.fromkeys(_ANNOTATIONS),
            "managedFields": disowned(live, field_manager) or [{}],  # an empty list would mean "no change"
        }
    }


MADE_FOR_WORKLOADS = keys.MADE_FOR_WORKLOADS
