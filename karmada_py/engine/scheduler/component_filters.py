"""The filters that a workload with components meets after its profile's. No profile can turn them off."""

import numpy as np

from karmada_py.engine.assignment.component_fit import has_room, shortage
from karmada_py.engine.assignment.ranking import static_weights
from karmada_py.engine.framework.candidates import Candidates
from karmada_py.engine.framework.filtering import Filtered, run_filters
from karmada_py.engine.framework.observer import Observer
from karmada_py.engine.framework.plugin import FilterPlugin
from karmada_py.engine.framework.profile import Filter
from karmada_py.engine.model.arrays import Mask
from karmada_py.engine.model.components import growth_of, is_periodic
from karmada_py.engine.model.request import Request
from karmada_py.engine.model.triggers import Trigger, trigger_of

_SHORTAGES_SHOWN = 3


class _ComponentFit(FilterPlugin):
    """Passes the clusters that have room for all the components."""

    reason = "have too little room"
    reason_for_one = "has too little room"

    def filter(self, request: Request, candidates: Candidates) -> Mask:
        fits = has_room(request, candidates)
        return fits if _may_leave_for_room(request) else fits | candidates.named(request.current)

    def explain(self, request: Request, candidate: Candidates) -> str:
        return shortage(request, candidate)


class _StaticWeight(FilterPlugin):
    """Passes the clusters that have a weight, so that a lack of room there does not send the workload to others."""

    reason = "have no weight"
    reason_for_one = "has no weight"

    def __init__(self, names: frozenset[str]) -> None:
        super().__init__()
        self._names = names

    def filter(self, request: Request, candidates: Candidates) -> Mask:
        return candidates.named(self._names)


_COMPONENT_FIT = Filter("ComponentFit", _ComponentFit())


def with_component_filters(filtered: Filtered, request: Request, observer: Observer) -> Filtered:
    filters, passed = [_COMPONENT_FIT], filtered.passed
    if request.is_single and not (weighted := static_weights(request, passed) > 0).all():
        staying = request.current if trigger_of(request) is Trigger.NONE else ()
        filters.insert(0, Filter("StaticWeight", _StaticWeight(frozenset((*passed[weighted].names, *staying)))))
    more = run_filters(filters, request, passed, observer)
    return Filtered(more.passed, [*filtered.refused, *more.refused], [*filtered.filters, *filters])


def shortages(filtered: Filtered, request: Request) -> str:
    """What the first few of the clusters that lack only room are short of. Empty if there are none."""
    for filter_, clusters in filtered.refused:
        if filter_ is _COMPONENT_FIT:
            return describe_shortages(request, clusters)
    return ""


def describe_shortages(request: Request, clusters: Candidates) -> str:
    first = (clusters[np.array([position])] for position in range(min(len(clusters), _SHORTAGES_SHOWN)))
    return "; ".join(f"{one.names[0]} {shortage(request, one)}" for one in first)


def _may_leave_for_room(request: Request) -> bool:
    """A move loses what the pods hold, so it takes a reschedule. A CronJob holds nothing, so any edit will do."""
    trigger = trigger_of(request)
    if is_periodic(request.binding):
        return trigger is not Trigger.NONE or bool(growth_of(request.binding))
    return trigger is Trigger.RESCHEDULE
