"""What a search for objects left behind finds."""

from dataclasses import dataclass, field

from karmada_py.api.base import Json
from karmada_py.api.cluster import Cluster
from karmada_py.api.membership import execution_namespace
from karmada_py.engine.delivery.tracked_work import TrackedWork
from karmada_py.kube.client import FIELD_MANAGER
from karmada_py.workloads.fields import dig, objects_at
from karmada_py.workloads.management import is_ours
from karmada_py.workloads.member_state import MemberObjectState
from karmada_py.workloads.names import work_name
from karmada_py.workloads.template import TemplateKey


@dataclass(frozen=True, slots=True)
class Leftover:
    """An object that was delivered to one member, and whose template the host does not have."""

    cluster: str
    key: TemplateKey
    manifest: Json = field(repr=False)
    """The member's object if that could be read, and else its Work's."""
    work: TrackedWork | None = field(default=None, repr=False)
    """None if its Work is gone too."""
    is_kind_served: bool = True
    may_be_restoring: bool = False
    """Whether the host shows signs of a restore, with which the template may yet come back."""
    owns_claims: bool = False

    @property
    def cause(self) -> str:
        if not self.is_kind_served:
            return "the host no longer serves its kind"
        if self.may_be_restoring:
            return "its Work was restored" if self.work else "it is older than its Cluster"
        return ""

    def __str__(self) -> str:
        return f"{self.key} on {self.cluster}"


@dataclass(slots=True)
class SearchResult:
    """The leftovers of a fleet, with what is needed to judge whether they may go."""

    leftovers: list[Leftover] = field(default_factory=list)
    clusters: dict[str, Cluster] = field(default_factory=dict)
    works: list[TrackedWork] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    """What could not be searched, and why. Nothing in a gap counts as left behind."""


def was_delivered(live: Json, cluster: str) -> bool:
    """Whether we put the object there. A member's controllers copy our labels to ReplicaSets and the like."""
    if not is_ours(live, execution_namespace(cluster)):
        return False
    key, state = TemplateKey.of_manifest(live), MemberObjectState.of(live)
    is_written_by_us = any(
        each.get("manager") == FIELD_MANAGER for each in objects_at(live, "metadata", "managedFields")
    )
    is_owned = bool(dig(live, "metadata", "ownerReferences"))
    if state.work_name in (work_name(key), work_name(key, taken=True)):
        return is_written_by_us or not is_owned
    # Only a Work that no binding made can have a name that is not derived from its object's.
    is_from_binding = state.binding_name is not None or state.cluster_binding_name is not None
    return is_written_by_us and not is_owned and not is_from_binding
