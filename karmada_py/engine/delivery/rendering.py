"""Turns one cluster's share of a template into its Work. It does no I/O."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from karmada_py.api import keys
from karmada_py.api.base import Json, format_time
from karmada_py.api.binding import Binding
from karmada_py.api.failover import DIRECT_PURGE_MODES
from karmada_py.api.membership import execution_namespace
from karmada_py.api.meta import ObjectMeta
from karmada_py.api.override import Override
from karmada_py.api.policy import Suspension
from karmada_py.api.work import Work, WorkloadTemplate, WorkSpec
from karmada_py.engine.delivery.destination import Destination
from karmada_py.engine.delivery.lineage import is_replaced
from karmada_py.engine.delivery.planning import DesiredWork, Removal
from karmada_py.engine.delivery.tracked_work import TrackedWork
from karmada_py.engine.detector.binding import recorded_revision
from karmada_py.engine.detector.claims import derived_id
from karmada_py.workloads.drift import without_nulls
from karmada_py.workloads.interpreter.dependencies import dependencies
from karmada_py.workloads.interpreter.kinds import Definition, Kinds
from karmada_py.workloads.management import as_managed, with_marks
from karmada_py.workloads.manifest import member_manifest
from karmada_py.workloads.marks import CLAIM_ANNOTATIONS
from karmada_py.workloads.overrides import apply_overrides
from karmada_py.workloads.replacement import template_uid
from karmada_py.workloads.template import Template

_Notes = Mapping[str, object]
"""Changes to annotations. None or an empty string removes one."""


@dataclass(frozen=True, slots=True)
class Renderer:
    template: Template
    binding: Binding
    overrides: Sequence[Override]
    kinds: Kinds
    now: datetime
    definition: Definition | None = None
    warnings: set[str] = field(default_factory=set)
    """What the overrides had to say about the Works rendered so far."""

    def work(self, name: str, destination: Destination | None, share: DesiredWork, old: TrackedWork | None) -> Work:
        """There must be a destination or an old Work. Raises OverrideFailed."""
        # A binding that lags behind its template is about to change, or has been told to wait for something.
        is_behind = recorded_revision(self.binding) not in (None, self.template.revision)
        counts = share.replicas, share.scale_up.to if share.scale_up else None
        if old and (old.number(keys.REPLICAS), old.scale_to) == counts and (share.is_frozen or is_behind):
            work = self._unchanged(old, share)
        elif destination is not None:
            work = self._filled(name, destination, share, old)
        elif old is not None:
            work = self._unchanged(old, share)
        else:
            raise LookupError("a Work needs a cluster")
        notes = {
            keys.PLACEMENT_DIGEST: placement_digest(self.binding.metadata.annotations.get(keys.APPLIED_PLACEMENT, "")),
            keys.GROWN_FROM: share.grown_from,
            keys.SCALED_FROM: share.scale_up.start if share.scale_up else None,
            keys.DEPENDENCY_ONLY: "true" if share.is_dependency_only else None,
            keys.RETIRED: None,
        }
        if template_uid(work.spec.workload.manifests[0]) in ("", self.template.uid):
            notes |= self._lineage(old)
        preserves = self.binding.spec.preserve_resources_on_deletion or None
        work = work.replace(spec=work.spec.replace(preserve_resources_on_deletion=preserves))
        return following_suspension(annotated(work, notes), self.binding)

    def _unchanged(self, old: TrackedWork, share: DesiredWork) -> Work:
        """The Work with the content that it has. After a restore, that content is the new template's."""
        is_restored = not old.is_of(self.template.uid) and not is_replaced(old, self.template, self.definition)
        # A Job is not passed off as the new one before the member has compared the two.
        if not is_restored or (self.template.runs_to_completion and not share.is_frozen):
            return old.work
        return _holding(old.work, with_marks(old.manifest, {}, {keys.TEMPLATE_UID: self.template.uid}))

    def _lineage(self, old: TrackedWork | None) -> dict[str, str]:
        """The annotations by which a later template of this name is told from a restored one."""
        notes, template = {}, self.template
        if old is None or old.is_restored:
            created = old.work.metadata.creation_timestamp if old else None
            notes[keys.TEMPLATE_SEEN] = format_time(created or self.now)
        if old and template.runs_to_completion:  # a second write, but a wrong guess would run it again
            notes[keys.WORK_UID] = old.work.metadata.uid
        if old and is_replaced(old, template, self.definition):
            notes[keys.REPLACES] = template.uid
        # The cache may still hold a template that went with an earlier CRD.
        if self.definition and template.created and template.created >= self.definition.created:
            notes[keys.CRD_UID] = self.definition.uid
        return notes

    def _filled(self, name: str, destination: Destination, share: DesiredWork, old: TrackedWork | None) -> Work:
        cluster = destination.cluster
        namespace = execution_namespace(cluster.metadata.name)
        labels, origin = self._origin(namespace, old)
        state = self._preserved_state(cluster.metadata.name, old)
        replicas = max(share.scale_up.to, share.replicas or 0) if share.scale_up else share.replicas
        manifest = member_manifest(self.template, self.kinds, replicas=replicas, completions=share.completions)
        overridden = apply_overrides(manifest, self.overrides, lambda affinity: affinity.matches(cluster), self.kinds)
        self.warnings.update(overridden.warnings)
        orders = {keys.CONFLICT_RESOLUTION: self._conflict_resolution()}
        if share.scale_up:
            orders[keys.SCALE_TO] = str(share.scale_up.to)
        manifest = with_marks(without_nulls(overridden.manifest), state | labels, origin | orders)
        manifest = as_managed(manifest, namespace, name)
        if destination.is_pull:
            manifest = _with_key_lists(manifest)
        work = old.work if old else Work(metadata=ObjectMeta(namespace=namespace, name=name), spec=WorkSpec())
        work = _holding(work.replace(metadata=work.metadata.replace(labels=work.metadata.labels | labels)), manifest)
        notes = {
            **dict.fromkeys((keys.APPLIED_OVERRIDES, keys.APPLIED_CLUSTER_OVERRIDES)),
            **overridden.annotations,
            **origin,
            keys.REPLICAS: share.replicas,
            keys.PRESERVED_LABELS: ",".join(f"{key}={value}" for key, value in sorted(state.items())),
            keys.DEPENDENCIES: self._dependencies(manifest, old),
        }
        return annotated(work, notes)

    def _origin(self, namespace: str, old: TrackedWork | None) -> tuple[dict[str, str], dict[str, str]]:
        """The labels and annotations by which both the Work and its manifest point to the binding."""
        meta = self.binding.metadata
        id_label = keys.BINDING_ID if meta.namespace else keys.CLUSTER_BINDING_ID
        work_id = old.work.metadata.labels.get(keys.WORK_ID) if old else None
        labels = {
            id_label: meta.labels.get(id_label) or derived_id(*self.template.key),
            keys.WORK_ID: work_id or derived_id(namespace, *self.template.key),
        }
        if meta.namespace:
            return labels, {keys.BINDING_NAMESPACE: meta.namespace, keys.BINDING_NAME: meta.name}
        return labels, {keys.CLUSTER_BINDING_NAME: meta.name}

    def _conflict_resolution(self) -> str:
        stated = self.template.annotations.get(keys.CONFLICT_RESOLUTION, "")
        return stated if stated in ("abort", "overwrite") else self.binding.spec.conflict_resolution.lower()

    def _preserved_state(self, cluster: str, old: TrackedWork | None) -> dict[str, str]:
        spec = self.binding.spec
        if spec.graceful_eviction_tasks and [target.name for target in spec.clusters] == [cluster]:
            task = spec.graceful_eviction_tasks[-1]
            if task.purge_mode in DIRECT_PURGE_MODES and cluster not in task.clusters_before_failover:
                return task.preserved_label_state
        pairs = (
            each.partition("=") for each in (old.annotations if old else {}).get(keys.PRESERVED_LABELS, "").split(",")
        )
        return {key: value for key, _, value in pairs if key}

    def _dependencies(self, manifest: Json, old: TrackedWork | None) -> str:
        if not self.binding.spec.propagate_deps:
            return ""
        needs = set(dependencies(manifest, self.kinds))
        # Until the rollout is over, old pods may still need what the manifest no longer names.
        if old and (old.manifest != manifest or old.health != "Healthy"):
            needs |= old.dependencies
        return ",".join(f"{key.kind}/{key.name}" for key in sorted(needs))


def placement_digest(placement: str) -> str:
    return placement and hashlib.blake2b(placement.encode(), digest_size=8).hexdigest()


def annotated(work: Work, notes: _Notes) -> Work:
    merged = {**work.metadata.annotations, **notes}
    annotations = {key: str(value) for key, value in merged.items() if value not in (None, "")}
    return work.replace(metadata=work.metadata.replace(annotations=annotations))


def retired(work: Work, removal: Removal) -> Work:
    # An explicit false changes the generation, and so does taking it back: health from before no longer counts.
    spec = work.spec.replace(preserve_resources_on_deletion=removal.preserves)
    return annotated(work.replace(spec=spec), {keys.RETIRED: removal.reason.value})


def suspends(suspension: Suspension | None, work: Work) -> bool:
    if suspension is None:
        return False
    named = suspension.dispatching_on_clusters.cluster_names if suspension.dispatching_on_clusters else ()
    return bool(suspension.dispatching) or work.metadata.namespace in map(execution_namespace, named)


def following_suspension(work: Work, binding: Binding) -> Work:
    """A suspended Work names its policy, which is all there is to ask once the template and its binding are gone."""
    is_suspended = suspends(binding.spec.suspension, work)
    claim = {key: binding.metadata.annotations.get(key) if is_suspended else None for key in CLAIM_ANNOTATIONS}
    return annotated(work.replace(spec=work.spec.replace(suspend_dispatching=is_suspended or None)), claim)


def _holding(work: Work, manifest: Json) -> Work:
    return work.replace(spec=work.spec.replace(workload=WorkloadTemplate(manifests=(manifest,))))


def _with_key_lists(manifest: Json) -> Json:
    """Karmada's agent replaces objects whole, and tells from these lists which marks are no longer wanted."""
    metadata = manifest["metadata"]
    annotations = {*metadata["annotations"], keys.MANAGED_LABELS, keys.MANAGED_ANNOTATIONS}
    lists = {keys.MANAGED_LABELS: metadata["labels"], keys.MANAGED_ANNOTATIONS: annotations}
    return with_marks(manifest, {}, {key: ",".join(sorted(names)) for key, names in lists.items()})
