"""Turns one cluster's part of a template into its Work. It does no I/O."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime

from karmada_py.api import keys
from karmada_py.api.base import Json
from karmada_py.api.binding import Binding
from karmada_py.api.failover import DIRECT_PURGE_MODES
from karmada_py.api.membership import execution_namespace
from karmada_py.api.meta import ObjectMeta
from karmada_py.api.override import Override
from karmada_py.api.policy import Suspension
from karmada_py.api.work import Work, WorkloadTemplate, WorkSpec
from karmada_py.engine.delivery.content import ContentUnavailable
from karmada_py.engine.delivery.destination import Destination
from karmada_py.engine.delivery.lineage import is_replaced
from karmada_py.engine.delivery.planning import DesiredWork, Removal
from karmada_py.engine.delivery.tracked_work import TrackedWork
from karmada_py.engine.delivery.work_state import Dependency, WorkState
from karmada_py.engine.detector.claims import derived_id
from karmada_py.engine.model.autoscaling import OPTED_IN_TO_SHARES
from karmada_py.engine.model.binding_state import BindingState
from karmada_py.engine.model.opt_in import Effect, awaits_opt_in
from karmada_py.workloads.autoscalers import limit_counts
from karmada_py.workloads.drift import without_nulls
from karmada_py.workloads.fields import UnreadableObject, copy_of, with_metadata
from karmada_py.workloads.interpreter.chain import Interpreter
from karmada_py.workloads.interpreter.crd import Definition
from karmada_py.workloads.interpreter.dependencies import DependentObject
from karmada_py.workloads.interpreter.handlers import Operation
from karmada_py.workloads.management import as_managed
from karmada_py.workloads.manifest import member_manifest
from karmada_py.workloads.member_state import MemberObjectState
from karmada_py.workloads.overrides import OverrideFailed, apply_overrides
from karmada_py.workloads.replacement import template_uid
from karmada_py.workloads.template import Template


@dataclass(frozen=True, slots=True)
class Renderer:
    """Builds the Works of one binding: the template, with each cluster's replica count and overrides."""

    template: Template
    binding: Binding
    overrides: Sequence[Override]
    interpreter: Interpreter
    now: datetime
    definition: Definition | None = None
    warnings: set[str] = field(default_factory=set)
    """What the overrides had to say about the Works rendered so far."""
    select: Callable[[DependentObject, Collection[str]], Iterable[str]] = lambda wanted, before: before
    """The names of the objects that a dependency's selector matches, given those of its kind that a Work had."""

    def work(self, name: str, destination: Destination | None, desired: DesiredWork, old: TrackedWork | None) -> Work:
        """There must be a destination or an old Work. Raises OverrideFailed and ContentUnavailable."""
        is_behind = self._is_binding_behind() and not (desired.content and desired.content.is_rollback)
        counts = desired.replicas, desired.scale_up.to if desired.scale_up else None
        if old and desired.is_withheld:
            work = self._resized(old, desired)
        elif old and (old.state.replicas, old.scale_to) == counts and (desired.is_frozen or is_behind):
            work = self._unchanged(old, desired)
        elif destination is not None:
            work = self.afresh(name, destination, desired, old)
        elif old is not None:
            work = self._unchanged(old, desired)
        else:
            raise LookupError("a Work needs a cluster")
        state = WorkState.of(work)
        state.placement_digest = placement_digest(BindingState.of(self.binding).placement_key)
        state.grown_from = desired.grown_from
        state.scaled_from = desired.scale_up.start if desired.scale_up else None
        state.vacated_nodes = self._vacated_nodes(destination)
        state.is_dependency_only = desired.is_dependency_only
        state.retired = None
        state.opted_in = BindingState.of(self.binding).opted_in & {OPTED_IN_TO_SHARES}
        state.withheld_operations = BindingState.of(self.binding).withheld_operations
        if template_uid(work.spec.workload.manifests[0]) in ("", self.template.uid):
            self._record_lineage(state, old)
        preserves = self.binding.spec.preserve_resources_on_deletion or None
        work = work.replace(spec=work.spec.replace(preserve_resources_on_deletion=preserves))
        return following_suspension(state.written_to(work), self.binding)

    def work_or_smaller(
        self, name: str, destination: Destination | None, desired: DesiredWork, old: TrackedWork | None
    ) -> tuple[Work, str]:
        """Like `work`, but what cannot be rendered is still scaled down. The reason then comes with the Work."""
        try:
            return self.work(name, destination, desired, old), ""
        except (OverrideFailed, ContentUnavailable) as error:
            if not old or old.is_retired or desired.replicas is None or desired.replicas >= (old.state.replicas or 0):
                raise
            return self.work(name, destination, desired.withheld(), old), str(error)

    def _is_binding_behind(self) -> bool:
        """A binding that lags behind its template is about to change, or has been told to wait for something."""
        return BindingState.of(self.binding).template_revision not in (None, self.template.revision)

    def _vacated_nodes(self, destination: Destination | None) -> Mapping[str, int]:
        preempted = BindingState.of(self.binding).preempted
        loss = preempted.clusters.get(destination.cluster.metadata.name) if preempted and destination else None
        return loss.nodes if loss else {}

    def afresh(self, name: str, destination: Destination, desired: DesiredWork, old: TrackedWork | None) -> Work:
        """The Work with the content that the cluster is allowed, whatever it holds now."""
        renderer, allowed = self, desired.content
        if allowed and allowed.earlier:
            cluster, rule = destination.cluster.metadata.name, self.interpreter.rule_of(self.template)
            may_grow = not self._is_binding_behind()
            template, overrides = allowed.earlier.source_for(cluster, self.template, rule, old, may_grow=may_grow)
            renderer = replace(self, template=template, overrides=overrides)
        work = renderer._filled(name, destination, desired, old)
        state = WorkState.of(work)
        state.content = allowed.digest if allowed else None
        return state.written_to(work)

    def _unchanged(self, old: TrackedWork, desired: DesiredWork) -> Work:
        """The Work with the content that it has. After a restore, that content is the new template's."""
        is_restored = not old.is_of(self.template.uid) and not is_replaced(old, self.template, self.definition)
        # A Job is not passed off as the new one before the member has compared the two.
        if not is_restored or (self.template.runs_to_completion and not desired.is_frozen):
            return old.work
        state = MemberObjectState.of(old.manifest)
        state.template_uid = self.template.uid
        return _holding(old.work, state.written_to(old.manifest))

    def _resized(self, old: TrackedWork, desired: DesiredWork) -> Work:
        """The Work with the content that it has, and with another count as far as a withheld one may get that."""
        work, rule = self._unchanged(old, desired), self.interpreter.rule_of(self.template)
        count, before = desired.replicas, old.state.replicas or 0
        if count is None or not rule.revise_replicas or (count >= before and not desired.takes_over):
            return work
        manifest, state = copy_of(work.spec.workload.manifests[0]), WorkState.of(work)
        with suppress(UnreadableObject):  # an override has spoilt the count, and the member has said so
            stated = rule.get_replicas(manifest)
            if count and stated > max(before, old.scale_to or 0):
                return work  # an override has raised the count, which the placement's says nothing about
            rule.revise_replicas(manifest, count if desired.takes_over else min(count, stated))
        rescale = desired.rescale  # without it, the member would keep its count
        if rescale and (rescale.to < rescale.start or (desired.takes_over and count == rescale.to)):
            orders = MemberObjectState.of(manifest)
            orders.rescale = rescale
            manifest = orders.written_to(manifest)
        state.replicas = count
        return state.written_to(_holding(work, manifest))

    def _record_lineage(self, state: WorkState, old: TrackedWork | None) -> None:
        """Records what will tell a later template of this name from a restored one."""
        template = self.template
        if old is None or old.is_restored:
            created = old.work.metadata.creation_timestamp if old else None
            state.template_seen = created or self.now
        if old and template.runs_to_completion:  # a second write, but a wrong guess would run it again
            state.work_uid = old.work.metadata.uid
        if old and is_replaced(old, template, self.definition):
            state.replaces = template.uid
        # The cache may still hold a template that went with an earlier CRD.
        if self.definition and template.created and template.created >= self.definition.created:
            state.crd_uid = self.definition.uid

    def _filled(self, name: str, destination: Destination, desired: DesiredWork, old: TrackedWork | None) -> Work:
        cluster = destination.cluster
        namespace = execution_namespace(cluster.metadata.name)
        labels = self._id_labels(namespace, old)
        preserved = self._preserved_labels(cluster.metadata.name, old)
        replicas = max(desired.scale_up.to, desired.replicas or 0) if desired.scale_up else desired.replicas
        manifest = member_manifest(
            self.template,
            self.interpreter,
            replicas=replicas,
            completions=desired.completions,
            index_offset=desired.index_offset,
            share=desired.share,
        )
        overridden = apply_overrides(
            manifest,
            self.overrides,
            lambda affinity: affinity.matches(cluster),
            self.interpreter,
            old.manifest if old else None,
        )
        self.warnings.update(overridden.warnings)
        if desired.most_replicas is not None:
            limit_counts(overridden.manifest, desired.most_replicas)
        manifest = with_metadata(without_nulls(overridden.manifest), {**preserved, **labels}, {})
        manifest = self._annotated(as_managed(manifest, namespace, name), desired, destination, old)
        work = old.work if old else Work(metadata=ObjectMeta(namespace=namespace, name=name), spec=WorkSpec())
        work = _holding(work.replace(metadata=work.metadata.replace(labels=work.metadata.labels | labels)), manifest)
        state = WorkState.of(work)
        self._name_binding(state)
        state.record_overrides(overridden.annotations)
        state.replicas, state.preserved_labels = desired.replicas, preserved
        state.dependencies = self._dependencies(manifest, desired, old)
        is_scripted = Operation.DEPENDENCIES.title in self.interpreter.rule_of(self.template).customized
        state.has_scripted_dependencies = bool(state.dependencies) and (is_scripted or self._has_lost_script(old))
        return state.written_to(work)

    def _annotated(
        self, manifest: Json, desired: DesiredWork, destination: Destination, old: TrackedWork | None
    ) -> Json:
        state = MemberObjectState.of(manifest)
        self._name_binding(state)
        state.conflict_resolution = self._conflict_resolution()
        state.scale_to = desired.scale_up.to if desired.scale_up else None
        state.share, state.rescale = desired.share, desired.rescale
        if desired.keeps_replicas:
            # The last one stays, since taking it off would be one more change of the member's object.
            state.rescale = state.rescale or (old.rescale if old else None)
            manifest = with_metadata(manifest, {keys.RETAIN_REPLICAS: "true"}, {})
        if destination.is_pull:
            state.list_managed_keys(manifest["metadata"]["labels"])
        return state.written_to(manifest)

    def _name_binding(self, state: WorkState | MemberObjectState) -> None:
        meta = self.binding.metadata
        if meta.namespace:
            state.binding_namespace, state.binding_name = meta.namespace, meta.name
        else:
            state.cluster_binding_name = meta.name

    def _id_labels(self, namespace: str, old: TrackedWork | None) -> dict[str, str]:
        """The permanent IDs of the binding and of the Work, which both the Work and its manifest carry."""
        meta = self.binding.metadata
        id_label = keys.BINDING_ID if meta.namespace else keys.CLUSTER_BINDING_ID
        work_id = old.work.metadata.labels.get(keys.WORK_ID) if old else None
        return {
            id_label: meta.labels.get(id_label) or derived_id(*self.template.key),
            keys.WORK_ID: work_id or derived_id(namespace, *self.template.key),
        }

    def _conflict_resolution(self) -> str:
        stated = self.template.annotations.get(keys.CONFLICT_RESOLUTION, "")
        return stated if stated in ("abort", "overwrite") else self.binding.spec.conflict_resolution.lower()

    def _preserved_labels(self, cluster: str, old: TrackedWork | None) -> Mapping[str, str]:
        spec = self.binding.spec
        if spec.graceful_eviction_tasks and [target.name for target in spec.clusters] == [cluster]:
            task = spec.graceful_eviction_tasks[-1]
            if task.purge_mode in DIRECT_PURGE_MODES and cluster not in task.clusters_before_failover:
                return task.preserved_label_state
        return old.state.preserved_labels if old else {}

    def _dependencies(self, manifest: Json, desired: DesiredWork, old: TrackedWork | None) -> Set[Dependency]:
        if not self.binding.spec.propagate_deps:
            return set()
        before = old.state.dependencies if old else frozenset()
        if old and awaits_opt_in(self.binding, Effect.DEPENDENCIES):
            return before
        # Two objects that need each other would otherwise keep each other on a cluster that both have left.
        needs = set() if desired.is_dependency_only else set(self._needed_by(manifest, before))
        # Until the rollout is over, old pods may still need what the manifest no longer names.
        if old and (old.manifest != manifest or old.health != "Healthy" or self._has_lost_script(old)):
            needs |= before
        return {each for each in needs if each.key_in(self.template.key.namespace) != self.template.key}

    def _has_lost_script(self, old: TrackedWork | None) -> bool:
        """Whether what named the Work's dependencies is gone. Until its next edit, the workload still needs them."""
        return (
            old is not None
            and old.state.has_scripted_dependencies
            and Operation.DEPENDENCIES.title not in self.interpreter.rule_of(self.template).customized
            and MemberObjectState.of(old.manifest).template_revision == self.template.revision
        )

    def _needed_by(self, manifest: Json, before: Set[Dependency]) -> Iterator[Dependency]:
        for wanted in self.interpreter.dependencies(manifest):
            kind, api_version = wanted.kind, wanted.api_version
            if wanted.selector is None:
                yield Dependency(kind, wanted.name, api_version)
            else:
                had = {each.name for each in before if (each.kind, each.api_version) == (kind, api_version)}
                yield from (Dependency(kind, name, api_version) for name in self.select(wanted, had))


def placement_digest(placement: str) -> str:
    return placement and hashlib.blake2b(placement.encode(), digest_size=8).hexdigest()


def retired(work: Work, removal: Removal) -> Work:
    # An explicit false changes the generation, and so does taking it back: health from before no longer counts.
    spec = work.spec.replace(preserve_resources_on_deletion=removal.preserves)
    state = WorkState.of(work)
    state.retired = removal.reason
    return state.written_to(work.replace(spec=spec))


def suspends(suspension: Suspension | None, work: Work) -> bool:
    if suspension is None:
        return False
    named = suspension.dispatching_on_clusters.cluster_names if suspension.dispatching_on_clusters else ()
    return bool(suspension.dispatching) or work.metadata.namespace in map(execution_namespace, named)


def following_suspension(work: Work, binding: Binding) -> Work:
    """A suspended Work names its policy, which is all there is to ask once the template and its binding are gone."""
    is_suspended = suspends(binding.spec.suspension, work)
    state = WorkState.of(work)
    state.copy_claim(binding if is_suspended else None)
    return state.written_to(work.replace(spec=work.spec.replace(suspend_dispatching=is_suspended or None)))


def _holding(work: Work, manifest: Json) -> Work:
    return work.replace(spec=work.spec.replace(workload=WorkloadTemplate(manifests=(manifest,))))
