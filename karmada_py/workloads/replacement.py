"""Tells a member's object that was made from an earlier template of the same name."""

from karmada_py.api.base import Json
from karmada_py.workloads.member_state import MemberObjectState


def template_uid(manifest: Json) -> str:
    """The UID of the template that a manifest or a member's object was made from. Empty if it does not say."""
    return MemberObjectState.of(manifest).template_uid or ""


def is_predecessor(live: Json, manifest: Json) -> bool:
    """Whether the member's object came from another template than the manifest's, or from none."""
    return template_uid(live) != template_uid(manifest)
