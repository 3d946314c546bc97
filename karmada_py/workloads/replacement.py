"""What may happen to a member's object that was made from an earlier template of the same name."""

from typing import Literal

from karmada_py.api.base import Json
from karmada_py.workloads.fields import dig, group_kind
from karmada_py.workloads.member_state import MemberObjectState

HOLDS_DATA = frozenset(
    {
        ("", "Namespace"),
        ("", "PersistentVolume"),
        ("", "PersistentVolumeClaim"),
        ("apiextensions.k8s.io", "CustomResourceDefinition"),
    }
)
"""The kinds whose deletion takes data with it, so that neither a move nor a replacement deletes them."""


def template_uid(manifest: Json) -> str:
    """The UID of the template that a manifest or a member's object was made from. Empty if it does not say."""
    return MemberObjectState.of(manifest).template_uid or ""


def is_predecessor(live: Json, manifest: Json) -> bool:
    """Whether the member's object came from another template than the manifest's, or from none."""
    return template_uid(live) != template_uid(manifest)


def silently_kept(live: Json, manifest: Json) -> str:
    """The immutable field that an update would leave as it is without an error, although the manifest differs in it."""
    is_headless, wants_headless = (dig(each, "spec", "clusterIP") == "None" for each in (live, manifest))
    has_address = dig(manifest, "spec", "type") != "ExternalName"
    is_kept = group_kind(live) == ("", "Service") and is_headless and has_address and not wants_headless
    return "spec.clusterIP" if is_kept else ""


def propagation(live: Json, manifest: Json) -> Literal["Background", "Orphan"]:
    """How to delete the old object. Its pods stay if the new one has the same selector, and so will adopt them."""
    is_adopted = group_kind(live)[0] == "apps" and dig(live, "spec", "selector") == dig(manifest, "spec", "selector")
    return "Orphan" if is_adopted else "Background"
