"""The `dependencies` controller: gives each object that a Work needs a binding that follows that Work."""

import time
from collections.abc import Mapping
from functools import partial
from itertools import chain

from karmada_py.api import keys
from karmada_py.api.binding import Binding, BindingSnapshot, TargetCluster
from karmada_py.engine.delivery.tracked_work import TrackedWork
from karmada_py.engine.detector import claim_of, follow
from karmada_py.engine.model.request import targets_of
from karmada_py.informers.bindings import BindingInformer, is_orphaned, template_of
from karmada_py.informers.dynamic import DynamicInformer
from karmada_py.informers.gone import is_gone
from karmada_py.informers.templates import TemplateInformer
from karmada_py.informers.works import WorkInformer
from karmada_py.kube.errors import Forbidden, NotFound
from karmada_py.kube.events import EventRecorder, Subject
from karmada_py.kube.resource import Key
from karmada_py.kube.workqueue import WorkQueue
from karmada_py.manager.context import ControllerContext
from karmada_py.workloads.names import binding_name, karmada_hash
from karmada_py.workloads.template import Template, TemplateKey

_WORKERS = 4
_BUSY_SECONDS = 0.5
_OLD_PODS_SECONDS = 5.0

_Use = tuple[str, str]
"""The name of a workload's binding, and a cluster that runs the workload."""


class DependenciesController:
    """The reconciler for `propagateDeps`. It keeps `requiredBy` current on the binding of each dependency."""

    def __init__(
        self, context: ControllerContext, bindings: BindingInformer, templates: TemplateInformer, works: WorkInformer
    ) -> None:
        self._context = context
        self._templates, self._bindings, self._works = (
            templates,
            bindings,
            works,
        )
        self._queue = WorkQueue[TemplateKey]("dependencies")
        self._queue.drop_until_run(partial(is_gone, templates, bindings, works))
        self._unused_since: dict[TemplateKey, dict[_Use, float]] = {}
        self._works.subscribe(self._on_work)
        self._bindings.subscribe(self._on_binding)
        self._templates.subscribe(lambda key, *_: self._add_if_used(key))

    async def run(self) -> None:
        await self._queue.run(self._reconcile, _WORKERS)

    async def _reconcile(self, key: TemplateKey) -> None:
        existing = next(iter(self._bindings.of_template(key)), None)
        template = self._template(key, existing)
        if template is None:
            self._warn_if_out_of_reach(key)
        if template is None or template.terminating or self._templates.exclusions.reason(template):
            self._unused_since.pop(key, None)
            return
        uses = {(each.state.binding_name or "", each.cluster) for each in self._works.needing(key)}
        if of_old_pods := {use for use in _uses_in(existing) - uses if self._may_have_old_pods(key.namespace, *use)}:
            uses |= of_old_pods
            self._queue.add_after(key, _OLD_PODS_SECONDS)
        if existing is None and not uses:
            # Only a binding takes a copy off its member, so a lost one is made again although nothing needs it.
            abandoned = self._abandoned(key)
            if self._lingering(key, {("", each.cluster) for each in abandoned}) or not abandoned:
                return
        else:
            uses |= self._lingering(key, _uses_in(existing) - uses)
            if not uses and not _uses_in(existing):
                return
        try:
            await self._bindings.write(existing, self._wanted(template, existing, uses))
        except (NotFound, Forbidden) as error:
            if not error.has_cause("NamespaceTerminating"):
                raise

    def _template(self, key: TemplateKey, existing: Binding | None) -> Template | None:
        """In the version that is bound already, or else in one that a workload has asked for."""
        return self._templates.get(key, existing.spec.resource.api_version if existing else self._version_asked(key))

    def _version_asked(self, key: TemplateKey) -> str:
        needs = (each for user in self._works.needing(key)[:1] for each in sorted(user.state.dependencies))
        asked = (each.api_version for each in needs if each.key_in(key.namespace) == key)
        return next(chain(asked, (each.manifest["apiVersion"] for each in self._abandoned(key))), "")

    def _abandoned(self, key: TemplateKey) -> list[TrackedWork]:
        """The Works that it has as a dependency and without a binding. After a restore, their users may yet come."""
        works = [] if self._bindings.of_template(key) else self._works.of_template(key).values()
        found = [each for each in works if each.state.is_dependency_only and not each.is_retired]
        return [] if any(each.is_restored for each in found) else found

    def _warn_if_out_of_reach(self, key: TemplateKey) -> None:
        if (watch := self._templates.watch_of((self._version_asked(key), key.kind))) is None:
            return
        if not watch.settled:
            self._queue.add_after(key, _BUSY_SECONDS)
            return
        for name in {each.state.binding_name or "" for each in self._works.needing(key)}:
            if user := self._bindings.get((key.namespace, name)):
                warn_if_out_of_reach(self._context.events, user, watch)

    def _may_have_old_pods(self, namespace: str, binding: str, cluster: str) -> bool:
        """Pods that outlive their workload or its Work need what they did, until a new Work has replaced them."""
        if (user := self._bindings.get((namespace, binding))) is None:
            return False
        tracked = self._works.find(template_of(user), cluster)
        is_replaced = tracked is not None and (tracked.health == "Healthy" or not user.spec.propagate_deps)
        return is_orphaned(user) or (cluster in targets_of(user) and not is_replaced)

    def _lingering(self, key: TemplateKey, unused: set[_Use]) -> set[_Use]:
        """Pods take a while to stop. And a Work that was only lost is back once the backlog has cleared."""
        now, before = time.monotonic(), self._unused_since.pop(key, {})
        since = {use: before.get(use, now) for use in unused}
        least = _BUSY_SECONDS if unused and self._context.busy() else 0
        linger = self._context.config.delivery.dependency_linger_seconds
        left = {use: seconds for use in unused if (seconds := max(since[use] + linger - now, least)) > 0}
        if since:
            self._unused_since[key] = since
        if left:
            self._queue.add_after(key, min(left.values()))
        return set(left)

    def _wanted(self, template: Template, existing: Binding | None, uses: set[_Use]) -> Binding:
        key = template.key
        if existing is not None and claim_of(existing):
            binding = existing  # the detector keeps it up with its template
        else:
            is_taken = self._bindings.get((key.namespace, binding_name(key))) is not None
            binding = follow(template, existing, name=binding_name(key, taken=is_taken))
        clusters: dict[str, list[TargetCluster]] = {}
        for name, cluster in sorted(uses):
            clusters.setdefault(name, []).append(TargetCluster(name=cluster))
        required_by = tuple(
            BindingSnapshot(namespace=key.namespace, name=name, clusters=tuple(each)) for name, each in clusters.items()
        )
        users = {name: self._bindings.get((key.namespace, name)) for name in clusters}
        binding = binding.replace(spec=binding.spec.replace(required_by=required_by))
        if users and binding.spec.placement is None:
            binding = self._inheriting(template, binding, users)
        return _labelled(binding, users)

    def _inheriting(self, template: Template, binding: Binding, users: Mapping[str, Binding | None]) -> Binding:
        """Overwriting or preserving wins if any user asks for it. One that is on its way out keeps its say."""
        specs = [(user or binding).spec for user in users.values()]
        overwrites = {spec.conflict_resolution == "Overwrite" for spec in specs}
        preserves = {bool(spec.preserve_resources_on_deletion) for spec in specs}
        if all(users.values()) and max(len(overwrites), len(preserves)) > 1:
            fields = {"conflictResolution": overwrites, "preserveResourcesOnDeletion": preserves}
            disputed = " and ".join(name for name, values in fields.items() if len(values) > 1)
            message = f"The workloads that need it disagree on {disputed}"
            subjects = [Subject(template.api_version, *template.key[1:], template.uid)]
            if binding.metadata.uid:  # a new binding is looked at again once it is stored
                subjects.append(Subject.of(binding))
            for subject in subjects:
                self._context.events.warning(subject, "DependencyPolicyConflict", message, topic="dependency")
        spec = binding.spec.replace(
            conflict_resolution="Overwrite" if any(overwrites) else "Abort",
            preserve_resources_on_deletion=any(preserves),
        )
        return binding.replace(spec=spec)

    def _add_if_used(self, key: TemplateKey) -> None:
        is_required = any(each.spec.required_by for each in self._bindings.of_template(key))
        if is_required or key in self._unused_since or self._works.is_needed(key) or self._abandoned(key):
            self._queue.add(key)

    def _on_work(self, _: Key, old: TrackedWork | None, new: TrackedWork | None) -> None:
        if not (old and new and (old.annotations, old.work.spec) == (new.annotations, new.work.spec)):
            for dependency in {each for tracked in (old, new) if tracked for each in tracked.dependencies}:
                self._queue.add(dependency)
            if new and new.template and new.state.is_dependency_only and not self._bindings.of_template(new.template):
                self._queue.add(new.template)

    def _on_binding(self, _: Key, old: Binding | None, new: Binding | None) -> None:
        if not (old and new and old.metadata.generation == new.metadata.generation):
            for binding in filter(None, (old, new)):
                self._add_if_used(template_of(binding))
        # A dependency whose binding was made again first has inherited nothing from this one.
        for tracked in self._works.of_template(template_of(new)).values() if new and not old else ():
            for dependency in tracked.dependencies:
                self._queue.add(dependency)


def warn_if_out_of_reach(events: EventRecorder, user: Binding, watch: DynamicInformer) -> None:
    """An object that is merely absent may be optional, but one of a kind that cannot follow is a mistake."""
    if watch.problem or (watch.resource and not watch.resource.namespaced):
        message = f"No {watch.kind} can follow it: {watch.problem or 'that kind is cluster-scoped'}"
        events.warning(Subject.of(user), "DependencyOutOfReach", message, topic=f"dependency {watch.kind}")


def _uses_in(binding: Binding | None) -> set[_Use]:
    users = binding.spec.required_by if binding else ()
    return {(user.name, target.name) for user in users for target in user.clusters}


def _labelled(binding: Binding, users: Mapping[str, Binding | None]) -> Binding:
    old = binding.metadata.labels
    labels = {key: value for key, value in old.items() if not key.startswith(keys.DEPENDED_BY_PREFIX)}
    for name, user in users.items():
        label = keys.DEPENDED_BY_PREFIX + karmada_hash(f"{binding.metadata.namespace}/{name}")
        labels[label] = user.metadata.labels.get(keys.BINDING_ID, "") if user else old.get(label, "")
    return binding.replace(metadata=binding.metadata.replace(labels=labels))
