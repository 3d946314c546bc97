"""The success Events of a Work: overrides applied, its object applied, and that object's status read."""

from collections.abc import Collection

from karmada_py.api.meta import find_condition
from karmada_py.engine.delivery.namespaces import is_copy
from karmada_py.engine.delivery.tracked_work import DISPATCHING, TrackedWork
from karmada_py.informers.works import WorkInformer
from karmada_py.kube.events import EventRecorder, Subject
from karmada_py.kube.informer import Informer
from karmada_py.kube.resource import Key
from karmada_py.workloads.overrides.policies import recorded_policies
from karmada_py.workloads.replacement import template_uid
from karmada_py.workloads.template import Template, TemplateKey


class WorkEvents:
    """Tells a Work, and the template that it holds, how its delivery goes."""

    def __init__(
        self,
        events: EventRecorder,
        works: WorkInformer,
        namespaces: Informer[Template] | None,
        controllers: Collection[str],
    ) -> None:
        """`namespaces` is None unless they are copied."""
        self._events, self._namespaces, self._controllers = events, namespaces, controllers
        self._is_leading = False
        works.subscribe(self._on_work)

    async def run(self) -> None:
        self._is_leading = True

    def _on_work(self, _: Key, old: TrackedWork | None, new: TrackedWork | None) -> None:
        if not self._is_leading or new is None or new.is_retired or not new.work.spec.workload.manifests:
            return
        if "binding" in self._controllers and (old is None or old.work.spec.workload != new.work.spec.workload):
            self._tell_of_overrides(new)
        if "execution" in self._controllers and old and old.work.status != new.work.status:
            self._tell_of_status(old, new)

    def _tell_of_overrides(self, tracked: TrackedWork) -> None:
        if template := self._template_subject(tracked):
            for policy in recorded_policies(tracked.annotations):
                message = f"{policy} is applied for cluster {tracked.cluster}"
                reason, version = "ApplyOverridePolicySucceed", _version(tracked)
                self._events.success(template, reason, message, topic=message, version=version)

    def _tell_of_status(self, old: TrackedWork, new: TrackedWork) -> None:
        subject, version = Subject.of(new.work), _version(new)
        before, after = (find_condition(each.work.status.conditions, DISPATCHING) for each in (old, new))
        if after and after != before:
            self._events.success(subject, "WorkDispatching", after.message)
        if new.is_current and new.applied != old.applied:
            message = f"{TemplateKey.of_manifest(new.manifest)} is applied on cluster {new.cluster}"
            # The topic is that of `SyncFailed`, so that a failure that comes back is news again.
            self._events.success(subject, "SyncSucceed", message, topic="apply", version=version)
            if template := self._template_subject(new):
                self._events.success(template, "SyncSucceed", message, topic=message, version=version)
        for each in new.work.status.manifest_statuses:
            what = f"{each.identifier.kind} {each.identifier.name}"
            message = f"The status of {what} is read"
            self._events.success(subject, "ReflectStatusSucceed", message, topic=message, version=version)
            if each.health in ("Healthy", "Unhealthy"):
                message, topic = f"{what} is {each.health.lower()}", f"health of {what}"
                self._events.success(subject, "InterpretHealthSucceed", message, topic=topic, version=version)

    def _template_subject(self, tracked: TrackedWork) -> Subject | None:
        key, uid = TemplateKey.of_manifest(tracked.manifest), template_uid(tracked.manifest)
        if self._namespaces is not None and is_copy(tracked) and (namespace := self._namespaces.get(Key("", key.name))):
            uid = namespace.uid
        return Subject(tracked.manifest["apiVersion"], *key[1:], uid) if uid else None


def _version(tracked: TrackedWork) -> tuple[str, int]:
    return tracked.work.metadata.uid, tracked.work.metadata.generation
