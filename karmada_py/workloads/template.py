"""What we remember of a user's object. There may be tens of thousands, so it is small and read in one pass."""

import hashlib
import sys
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

import orjson

from karmada_py.api.base import FieldPath, Json
from karmada_py.api.binding import ObjectReference, ReplicaRequirements
from karmada_py.workloads.fields import UnreadableObject, dig, group_of, objects_at, read
from karmada_py.workloads.interpreter.kinds import KindRule, Kinds
from karmada_py.workloads.metadata import without_bookkeeping
from karmada_py.workloads.ownership import has_own_status_writer, host_chosen_fields, last_written
from karmada_py.workloads.requests import replica_requirements

ORPHAN_FINALIZER = "orphan"

Api = tuple[str, str]
"""An apiVersion and a kind."""


class TemplateKey(NamedTuple):
    """Identifies a template in whichever version it is read. The namespace is empty if it is cluster-scoped."""

    group: str
    kind: str
    namespace: str
    name: str

    @classmethod
    def of(cls, reference: ObjectReference) -> "TemplateKey":
        """The key of a binding's `spec.resource`."""
        return cls(group_of(reference.api_version), reference.kind, reference.namespace, reference.name)

    @classmethod
    def of_manifest(cls, raw: Json) -> "TemplateKey":
        """Raises UnreadableObject if the object does not say what it is."""
        group, kind = group_of(_required(raw, "apiVersion")), _required(raw, "kind")
        return cls(group, kind, _metadata_text(raw, "namespace"), _required(raw, "metadata", "name"))

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"


class Owner(NamedTuple):
    api_version: str
    kind: str
    name: str


@dataclass(frozen=True, slots=True)
class Template:
    key: TemplateKey
    api_version: str
    uid: str
    resource_version: str
    generation: int
    created: datetime | None
    written: datetime | None
    """The last change to anything but the status, if the object came with its `managedFields`."""
    labels: dict[str, str]
    annotations: dict[str, str]
    """Only Karmada's and ours."""
    terminating: bool
    owner: Owner | None
    """The object whose controller made this one."""
    replicas: int
    requirements: ReplicaRequirements | None
    runs_to_completion: bool
    finished: bool
    has_pvcs: bool
    """Whether its pods keep data in PersistentVolumeClaims, which do not move with them."""
    digest: str
    """Changes when the user changes the object, and not with its status or anyone's bookkeeping."""
    host_chosen: tuple[FieldPath, ...] = ()
    """Fields of the manifest that the host filled in."""
    host_writes_status: bool = False
    manifest: bytes | None = field(default=None, repr=False)
    orphans_dependents: bool = False
    """Whether it is being deleted with `--cascade=orphan`."""
    is_indexed: bool = False
    """Whether it is a Job with `completionMode: Indexed`."""

    @property
    def revision(self) -> str:
        """The digest, for writing on other objects. A Secret's would let their readers test guesses at its values."""
        return f"v{self.resource_version}" if self.key[:2] == ("", "Secret") else self.digest

    def load(self) -> Json:
        """A fresh copy of the object, which must have been read with `keep_manifest`."""
        if self.manifest is None:
            raise LookupError(f"the manifest of {self.key} was not kept")
        raw: Json = orjson.loads(self.manifest)
        return raw


def read_template(raw: Json, kinds: Kinds, keep_manifest: bool = False) -> Template:
    """Raises UnreadableObject, which names the field. `raw` must have its apiVersion and kind, and is not changed."""
    api_version, kind = sys.intern(_required(raw, "apiVersion")), sys.intern(_required(raw, "kind"))
    name, rule = _required(raw, "metadata", "name"), kinds.rule_for(raw)
    labels, annotations = _marks(raw, "labels"), _marks(raw, "annotations")
    pod_spec = read(raw, rule.pod_spec, dict) if rule.pod_spec else None
    created, written = _times(raw)
    terminating = raw["metadata"].get("deletionTimestamp") is not None
    return Template(
        key=TemplateKey(sys.intern(group_of(api_version)), kind, sys.intern(_metadata_text(raw, "namespace")), name),
        api_version=api_version,
        uid=_metadata_text(raw, "uid"),
        resource_version=_metadata_text(raw, "resourceVersion"),
        generation=read(raw, ("metadata", "generation"), int) or 0,
        created=created,
        written=written,
        labels=labels,
        annotations={key: value for key, value in annotations.items() if "karmada" in key},
        terminating=terminating,
        owner=_controller_owner(raw),
        replicas=rule.count_replicas(raw),
        requirements=_requirements(rule, pod_spec),
        runs_to_completion=bool(rule.finished),
        finished=rule.is_finished(raw),
        has_pvcs=_has_pvcs(raw, pod_spec),
        digest=_digest(raw, labels, annotations),
        host_chosen=host_chosen_fields(raw),
        host_writes_status=has_own_status_writer(raw),
        manifest=_manifest(raw) if keep_manifest else None,
        orphans_dependents=terminating and ORPHAN_FINALIZER in (read(raw, ("metadata", "finalizers"), list) or ()),
        is_indexed=(api_version, kind) == ("batch/v1", "Job") and dig(raw, "spec", "completionMode") == "Indexed",
    )


def _required(raw: Json, *path: str) -> str:
    if text := read(raw, path, str):
        return text
    raise UnreadableObject(".".join(path), "is required")


def _metadata_text(raw: Json, name: str) -> str:
    return read(raw, ("metadata", name), str) or ""


def _marks(raw: Json, section: str) -> dict[str, str]:
    marks: dict[Any, Any] = read(raw, ("metadata", section), dict) or {}
    for key, value in marks.items():
        if not isinstance(key, str) or not isinstance(value, str):
            raise UnreadableObject(f"metadata.{section}.{key}", "must be a string; put it in quotes")
    return marks


def _times(raw: Json) -> tuple[datetime | None, datetime | None]:
    stamp = raw["metadata"].get("creationTimestamp")
    try:
        created = datetime.fromisoformat(str(stamp)) if stamp else None
    except ValueError:
        raise UnreadableObject("metadata.creationTimestamp", "must be a time like 2030-01-31T12:00:00Z") from None
    if created and created.tzinfo is None:
        created = created.replace(tzinfo=UTC)
    return created, last_written(raw)


def _controller_owner(raw: Json) -> Owner | None:
    for owner in objects_at(raw, "metadata", "ownerReferences"):
        if owner.get("controller"):
            return Owner(str(owner.get("apiVersion")), str(owner.get("kind")), str(owner.get("name")))
    return None


def _requirements(rule: KindRule, pod_spec: Json | None) -> ReplicaRequirements | None:
    if not (pod_spec and rule.pod_spec and rule.has_replicas):
        return None
    try:
        return replica_requirements(pod_spec)
    except UnreadableObject as error:
        raise error.under(".".join(rule.pod_spec)) from None


def _has_pvcs(raw: Json, pod_spec: Json | None) -> bool:
    mounts_one = any(volume.get("persistentVolumeClaim") for volume in objects_at(pod_spec, "volumes"))
    return mounts_one or bool(dig(raw, "spec", "volumeClaimTemplates"))


def _digest(raw: Json, labels: dict[str, str], annotations: dict[str, str]) -> str:
    content = {**raw, "metadata": [without_bookkeeping(labels), without_bookkeeping(annotations)], "status": None}
    return hashlib.blake2b(_dump(content, orjson.OPT_SORT_KEYS), digest_size=8).hexdigest()


def _manifest(raw: Json) -> bytes:
    metadata = {name: value for name, value in raw["metadata"].items() if name != "managedFields"}
    # orjson leaves its result in a buffer that can be many times the size; the copy is exact.
    return bytes(memoryview(_dump({**raw, "metadata": metadata})))


def _dump(content: Json, options: int = 0) -> bytes:
    try:
        # YAML reads an unquoted key such as 8080 as a number.
        return orjson.dumps(content, option=options | orjson.OPT_NON_STR_KEYS)
    except orjson.JSONEncodeError as error:
        raise UnreadableObject("the object", f"is not JSON: {error}") from None
