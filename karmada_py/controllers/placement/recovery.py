"""Keeps the scheduler from moving a running workload only because the host has forgotten something about it.

A binding can be deleted, a backup can lack its status, and a Cluster can vanish with its CRD. The Works know better.
"""

import time

from karmada_py.api.binding import Binding, TargetCluster
from karmada_py.api.conditions import SCHEDULED
from karmada_py.api.meta import find_condition
from karmada_py.engine.autoscaling.counts import with_rescales
from karmada_py.engine.autoscaling.neighbours import Bound
from karmada_py.engine.delivery.lineage import is_replaced
from karmada_py.engine.delivery.rendering import placement_digest
from karmada_py.engine.delivery.tracked_work import TrackedWork
from karmada_py.engine.delivery.work_state import Retirement
from karmada_py.engine.model.applied import canonical
from karmada_py.engine.model.autoscaling import OPTED_IN_TO_SHARES, Shares
from karmada_py.engine.model.binding_state import BindingState
from karmada_py.engine.model.request import Request
from karmada_py.engine.queue.holds import hold_reason
from karmada_py.informers.bindings import template_of
from karmada_py.informers.destinations import DestinationInformer
from karmada_py.informers.templates import TemplateInformer
from karmada_py.informers.works import WorkInformer
from karmada_py.kube.events import Subject
from karmada_py.manager.context import ControllerContext
from karmada_py.workloads.member_state import MemberObjectState

_VERDICT_SECONDS = 0.5
_LOOK_AGAIN_SECONDS = 2.0


class PlacementRecovery:
    """The recover step of a reconcile. It needs the Works, so it runs only where the binding controller does."""

    def __init__(
        self,
        context: ControllerContext,
        templates: TemplateInformer,
        works: WorkInformer,
        destinations: DestinationInformer,
    ) -> None:
        self._events, self._patience = context.events, context.config.delivery.missing_cluster_wait_seconds
        self._works, self._destinations = works, destinations
        self._templates = templates
        self._present: set[str] = set()
        self._waiting_since = time.monotonic()
        self._destinations.subscribe(self._on_destination)

    def seconds_to_wait(self, binding: Binding) -> float:
        """0, unless it runs on a cluster that has gone without being unjoined, and may well come back."""
        clusters = self._placed(binding).keys()
        if any(map(self._destinations.is_in_doubt, clusters)):
            return _VERDICT_SECONDS
        hold = hold_reason(binding, runs_on=clusters, is_cluster_missing=self._destinations.is_gone)
        if hold is None or time.monotonic() - self._waiting_since >= self._patience:
            return 0
        self._events.warning(Subject.of(binding), "ClusterMissing", hold.message, topic="missing cluster")
        return _LOOK_AGAIN_SECONDS

    def recover(self, binding: Binding) -> Binding:
        """With where it runs and under which affinity term, if it has lost those."""
        if binding.spec.placement is None or find_condition(binding.status.conditions, SCHEDULED):
            return binding
        if not binding.metadata.uid and (works := self._placed(binding)):
            binding = self._with_autoscaling(_placed_as(binding, works), works)
        return self._with_term(binding)

    def _placed(self, binding: Binding) -> dict[str, TrackedWork]:
        key = template_of(binding)
        works, template = self._works.of_template(key), next(iter(self._templates.versions(key)), None)
        if template and template.runs_to_completion:  # a new Job owes nothing to where an earlier one ran
            definition = self._templates.definition_of(key)
            works = {name: each for name, each in works.items() if not is_replaced(each, template, definition)}
        return {name: each for name, each in works.items() if self._stays(each) and not each.state.is_dependency_only}

    def _stays(self, tracked: TrackedWork) -> bool:
        """Delivery keeps a copy whose template is back before it has gone, so its room is the new binding's own."""
        if tracked.state.retired is Retirement.TEMPLATE_DELETED:
            return tracked.work.metadata.deletion_timestamp is None and self._destinations.is_ready(tracked.cluster)
        return not tracked.is_retired

    def _with_autoscaling(self, binding: Binding, works: dict[str, TrackedWork]) -> Binding:
        template = self._templates.get(template_of(binding), binding.spec.resource.api_version)
        if template is None:
            return binding
        shares = {name: share for name, each in works.items() if (share := MemberObjectState.of(each.manifest).share)}
        if not shares:
            rescales = {name: rescale for name, each in works.items() if (rescale := each.unanswered_rescale)}
            return with_rescales(Bound(template, binding), rescales)
        # A divided autoscaler or budget would otherwise go whole to each member, until its workloads are bound.
        state = BindingState.of(binding)
        state.shares = Shares(workloads=(template.autoscaler.target,) if template.autoscaler else (), clusters=shares)
        return state.written_to(binding)

    def _with_term(self, binding: Binding) -> Binding:
        clusters = [found.cluster for each in binding.spec.clusters if (found := self._destinations.get(each.name))]
        for term in binding.spec.placement.cluster_affinities if binding.spec.placement and clusters else ():
            if all(any(each.matches(cluster) for each in (term, *term.overflow_affinities)) for cluster in clusters):
                status = binding.status.replace(scheduler_observing_affinity_name=term.affinity_name)
                return binding.replace(status=status)
        return binding

    def _on_destination(self, cluster: str) -> None:
        """Clusters are restored one by one, so each that goes or comes back starts the wait anew."""
        is_present = not self._destinations.is_gone(cluster)
        if is_present != (cluster in self._present) and self._works.on_cluster(cluster):
            self._waiting_since = time.monotonic()
        (self._present.add if is_present else self._present.discard)(cluster)


def _placed_as(binding: Binding, works: dict[str, TrackedWork]) -> Binding:
    counts = {cluster: each.state.replicas for cluster, each in sorted(works.items())}
    state = BindingState.of(binding)
    # If the policy has changed meanwhile, this is left out, and the scheduler takes it as any other edit.
    placement = binding.spec.placement
    if placement and all(
        each.state.placement_digest == placement_digest(canonical(placement)) for each in works.values()
    ):
        state.placement_key = canonical(placement)
        state.clusters_summary = ""  # the scheduler keeps it current once it is there
    if state.is_indexed:
        offsets = (MemberObjectState.of(each.manifest).index_offset for each in works.values())
        state.divides_indexes = None not in offsets
    if all(OPTED_IN_TO_SHARES in each.state.opted_in for each in works.values()):
        state.opted_in = {OPTED_IN_TO_SHARES}
    if set(counts.values()) == {0}:
        state.is_scaled_to_zero = True
    clusters = tuple(TargetCluster(name=cluster, replicas=count or 0) for cluster, count in counts.items())
    spec = binding.spec.replace(clusters=clusters)
    if len(clusters) > 1 and None not in counts.values() and spec.components and Request.of(binding).is_single:
        # It was divided before its kind had components, and each part must keep its size.
        spec = spec.replace(components=(), replicas=sum(each.replicas for each in clusters))
    return state.written_to(binding.replace(spec=spec))
