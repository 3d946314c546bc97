"""Warns of the pods that `--cascade=orphan` has left on a cluster where the next template does not take them over."""

import logging

from karmada_py.api.binding import AggregatedStatusItem, Binding
from karmada_py.api.conditions import FULLY_APPLIED
from karmada_py.api.meta import find_condition
from karmada_py.engine.model.request import clusters_of, targets_of
from karmada_py.informers.bindings import is_orphaned, template_of
from karmada_py.informers.templates import TemplateInformer
from karmada_py.kube.events import Subject
from karmada_py.kube.resource import Key
from karmada_py.manager.context import ControllerContext
from karmada_py.workloads.fields import dig

log = logging.getLogger(__name__)


class OrphanedPods:
    """The part of the `status` controller that follows orphaned pods. It reads only bindings, as a standby does too."""

    def __init__(self, context: ControllerContext, templates: TemplateInformer) -> None:
        self._context, self._templates = context, templates
        self._clusters: dict[Key, set[str]] = {}
        """By binding: where its pods have no owner."""

    def on_binding(self, key: Key, _: Binding | None, new: Binding | None) -> None:
        if new is None:
            self._clusters.pop(key, None)
        elif is_orphaned(new):
            if self._templates.interpreter.rule(*template_of(new)[:2]).is_workload:
                self._clusters.setdefault(key, set()).update(targets_of(new))
        elif key in self._clusters and _is_reported(new):
            adopted = {item.cluster_name for item in new.status.aggregated_status if _has_adopted(item)}
            ownerless = self._clusters.pop(key) - adopted
            if awaited := ownerless.intersection(clusters_of(new)):
                self._clusters[key] = awaited
            for cluster in sorted(ownerless - awaited) if self._context.may_write() else ():
                self._warn(new, cluster)

    def _warn(self, binding: Binding, cluster: str) -> None:
        message = (
            f"The pods that --cascade=orphan left on {cluster} stay there, unmanaged, because it was moved off that "
            "cluster before it had taken them over. Delete them there, with any ReplicaSet that owns them"
        )
        log.warning("%s: %s", template_of(binding), message)
        self._context.events.warning(Subject.of(binding), "PodsLeftBehind", message, topic=f"pods {cluster}")


def _is_reported(binding: Binding) -> bool:
    """Whether its status is about its present template and placement."""
    applied = find_condition(binding.status.conditions, FULLY_APPLIED)
    return applied is not None and applied.observed_generation == binding.metadata.generation


def _has_adopted(item: AggregatedStatusItem) -> bool:
    """A controller claims the pods that match its selector before it first writes a status."""
    return item.health == "Healthy" or bool(dig(item.status, "observedGeneration"))
