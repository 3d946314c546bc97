"""The templates whose Works need a reconcile, and the events that put them in the queue."""

from collections.abc import Iterable

from karmada_py.api.binding import Binding
from karmada_py.api.conditions import SCHEDULED
from karmada_py.api.meta import find_condition
from karmada_py.api.override import Override
from karmada_py.engine.delivery.conditions import delivery_conditions
from karmada_py.engine.delivery.tracked_work import TrackedWork
from karmada_py.informers.bindings import BindingInformer, template_of
from karmada_py.informers.destinations import DestinationInformer
from karmada_py.informers.member_objects import MemberObject, MemberObjects
from karmada_py.informers.overrides import OverrideInformers
from karmada_py.informers.templates import TemplateInformer
from karmada_py.informers.works import WorkInformer
from karmada_py.kube.debouncer import Debouncer
from karmada_py.kube.resource import Key
from karmada_py.kube.workqueue import WorkQueue
from karmada_py.workloads.fields import group_of
from karmada_py.workloads.template import Api, Template, TemplateKey

_KEPT_SECONDS = 15.0
_PAUSE_PER_UNFINISHED = 0.005


class BindingQueue(WorkQueue[TemplateKey]):
    """The `binding` controller's work queue, with the event handlers that fill it."""

    def __init__(
        self,
        bindings: BindingInformer,
        templates: TemplateInformer,
        works: WorkInformer,
        overrides: OverrideInformers,
        destinations: DestinationInformer,
        member_objects: MemberObjects,
    ) -> None:
        super().__init__("binding")
        self.unfinished: set[TemplateKey] = set()
        """The templates for which a change of health or of readiness may let something go on."""
        self.reporting: set[Key] = set()
        """The bindings whose conditions this controller is writing."""
        self._bindings, self._templates, self._works = bindings, templates, works
        self._kept_for: dict[TemplateKey, set[TemplateKey]] = {}
        """By workload: the objects of its application that stay on a cluster until it has left."""
        self._after_clusters = Debouncer(
            lambda: self._add_all(self.unfinished), lambda: _PAUSE_PER_UNFINISHED * len(self.unfinished)
        )
        bindings.subscribe(self._on_binding)
        works.subscribe(self._on_work)
        templates.subscribe(self._on_template)
        templates.subscribe_kinds(self._on_kind)
        destinations.subscribe(self._on_destination)
        member_objects.subscribe(self._on_member_object)
        overrides.subscribe(self._on_override)

    def add_once_left(self, key: TemplateKey, workloads: Iterable[TemplateKey]) -> None:
        """For an object that stays on a cluster until the workloads have left it."""
        for workload in workloads:
            self._kept_for.setdefault(workload, set()).add(key)
            self.add_after(key, _KEPT_SECONDS)  # in case the two are no longer one application

    def _on_binding(self, key: Key, old: Binding | None, new: Binding | None) -> None:
        if old and new and _watched_fields(old) == _watched_fields(new):
            # The scheduler's verdict follows its placement, and matters only to a move or to a leaving cluster.
            is_decided = _verdict(old) != _verdict(new) and template_of(new) in self.unfinished
            # A write whose answer was lost may show up only after the trouble that it reports is over.
            if is_decided or (key not in self.reporting and delivery_conditions(old) != delivery_conditions(new)):
                self.add(template_of(new))
            return
        for binding in filter(None, (old, new)):
            self._add_all([template_of(binding), *self._kept_for.pop(template_of(binding), ())])

    def _on_work(self, _: Key, old: TrackedWork | None, new: TrackedWork | None) -> None:
        for dependency in (old.dependencies if old else frozenset()) ^ (new.dependencies if new else frozenset()):
            self.add(dependency)
        is_status_only = old and new and (old.annotations, old.work.spec) == (new.annotations, new.work.spec)
        for tracked in filter(None, (old, new)):
            if tracked.template and (not is_status_only or tracked.template in self.unfinished):
                self.add(tracked.template)
            if tracked.template and not is_status_only:
                self._add_all(self._kept_for.pop(tracked.template, ()))

    def _on_template(self, key: TemplateKey, old: Template | None, new: Template | None) -> None:
        before, after = (
            each and (each.uid, each.revision, each.generation, each.finished, each.terminating, each.manifest is None)
            for each in (old, new)
        )
        if before != after and (self._bindings.of_template(key) or self._works.of_template(key)):
            self.add(key)

    def _on_kind(self, api: Api) -> None:
        kind = group_of(api[0]), api[1]
        bindings, works = self._bindings.of_kind(*kind), self._works.of_kind(*kind)
        self._add_all({*map(template_of, bindings), *(each.template for each in works if each.template)})

    def _on_destination(self, cluster: str) -> None:
        placed = self.unfinished.intersection(map(template_of, self._bindings.on_clusters([cluster])))
        self._add_all({*placed, *(each.template for each in self._works.on_cluster(cluster) if each.template)})
        if len(placed) < len(self.unfinished):  # a dependency, for one, may wait for a cluster that it is not placed on
            self._after_clusters.request()

    def _on_member_object(self, _: str, key: TemplateKey, old: MemberObject | None, new: MemberObject | None) -> None:
        if old is None and new is not None and self._works.get(new.work) is None:
            self.add(key)

    def _on_override(self, _: Key, old: Override | None, new: Override | None) -> None:
        selected = {each.key for policy in filter(None, (old, new)) for each in self._templates.overridden_by(policy)}
        self._add_all(filter(self._bindings.of_template, selected))

    def _add_all(self, keys: Iterable[TemplateKey]) -> None:
        for key in sorted(keys):
            self.add(key)


def _watched_fields(binding: Binding) -> object:
    meta = binding.metadata
    return meta.uid, meta.generation, meta.labels, meta.annotations, meta.owner_references


def _verdict(binding: Binding) -> object:
    return binding.status.scheduler_observed_generation, find_condition(binding.status.conditions, SCHEDULED)
