"""Components that grow where they run: the increase must fit there, or the workload stays as it is."""

from dataclasses import replace

from karmada_py.engine.assignment.component_fit import has_room
from karmada_py.engine.assignment.selection import FitError
from karmada_py.engine.model.components import growth_of
from karmada_py.engine.model.triggers import Trigger
from karmada_py.engine.scheduler.component_filters import describe_shortages
from karmada_py.engine.scheduler.decision import Decision


def admit_growth(decision: Decision) -> Decision:
    """Follows the cycle of a workload with components."""
    request = decision.request
    # A binding may still have the counts from before its kind had components.
    decision = replace(decision, clusters=dict.fromkeys(decision.clusters, 0))
    if not decision.is_placed or not growth_of(request.binding):
        return decision
    cycle = decision.cycles[-1]
    passed = cycle.filtered.passed
    staying = passed[passed.named(request.current.keys() & decision.clusters.keys())]
    if len(short := staying[~has_room(request, staying)]):
        message = (
            f"it stays where it is, at its earlier size, since the increase does not fit: "
            f"{describe_shortages(request, short)}; make room, or request a reschedule to move it"
        )
        return replace(decision, clusters=request.current, reason="Unschedulable", message=message)
    if isinstance(error := cycle.check_quota(decision.clusters), FitError):
        return replace(decision, clusters=request.current, reason=error.reason, message=error.message)
    return decision if decision.is_new else replace(decision, trigger=Trigger.SCALE)
