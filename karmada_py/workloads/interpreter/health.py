"""Whether an object on a member is working. Moves wait on this, and application failover acts on it."""

from karmada_py.api.base import Json
from karmada_py.api.binding import ResourceHealth
from karmada_py.api.config.kinds import FieldCheck
from karmada_py.workloads.fields import UnreadableObject, dig, group_kind, objects_at
from karmada_py.workloads.interpreter.diagnosis import Ailment, Diagnosis
from karmada_py.workloads.interpreter.health_rules import BUILT_IN, UNOBSERVED
from karmada_py.workloads.interpreter.health_rules import is_observed as is_observed
from karmada_py.workloads.interpreter.kinds import Kinds


def health(live: Json | None, kinds: Kinds) -> ResourceHealth:
    """A kind without a health rule is healthy once it exists. What is absent or unreadable is Unknown."""
    if live is None:
        return "Unknown"
    try:
        return "Unhealthy" if _diagnose(live, kinds) else "Healthy"
    except UnreadableObject:
        return "Unknown"


def diagnose(live: Json, kinds: Kinds) -> Diagnosis | None:
    """Why its health is Unhealthy, if it is."""
    try:
        return _diagnose(live, kinds)
    except UnreadableObject:
        return None


def has_health_rule(group: str, kind: str, kinds: Kinds) -> bool:
    return (group, kind) in BUILT_IN or bool(kinds.rule(group, kind).healthy)


def is_finished(live: Json, kinds: Kinds) -> bool:
    """Whether the object has run to its end, well or badly."""
    return kinds.rule_for(live).is_finished(live)


def _diagnose(live: Json, kinds: Kinds) -> Diagnosis | None:
    if checks := kinds.rule_for(live).healthy:
        # Not every controller reports the generation that it has seen, or reports it as a number.
        if isinstance(dig(live, "status", "observedGeneration"), int) and not is_observed(live):
            return Diagnosis(Ailment.NOT_READY, UNOBSERVED)
        reason = Ailment.FAILED if is_finished(live, kinds) else Ailment.NOT_READY
        return next((Diagnosis(reason, _complaint(check, live)) for check in checks if not check.passes(live)), None)
    rule = BUILT_IN.get(group_kind(live))
    return rule(live) if rule else None


def _complaint(check: FieldCheck, live: Json) -> str:
    """The message of the condition that the check looks at, or else the check itself."""
    for condition in objects_at(live, "status", "conditions"):
        if condition.get("message") and f'"{condition.get("type")}"' in check.path.replace("'", '"'):
            return str(condition["message"])
    if check.at_least is not None:
        return f"{check.path} is less than {check.at_least}"
    return f"{check.path} is not {' or '.join(map(str, check.one_of))}"
