"""Runs an operation that a script answers, and gives the result just as `karmadactl interpret` would."""

from typing import TYPE_CHECKING

from karmada_py.api.base import Json
from karmada_py.workloads.interpreter.scripted import ScriptedKinds
from karmada_py.workloads.interpreter.scripts import Operation

if TYPE_CHECKING:
    from karmada_py.cli.interpretation.operations import Arguments


def run_script(kinds: ScriptedKinds, name: str, given: "Arguments") -> tuple[str, Json] | None:
    """The link and the results. None if no script answers, or if an argument is missing. Raises ScriptFailed."""
    operation, subject = next(each for each in Operation if each.title == name), given.subject
    scripts = kinds.answering((subject["apiVersion"], subject["kind"]), operation)
    if not scripts:
        return None
    calls, script, live = kinds.calls, scripts[0], given.observed or subject
    match operation:
        case Operation.REPLICAS:
            count, requirements = calls.replicas(script, subject)
            results: Json = {"replica": count, "requires": requirements and requirements.to_json()}
        case Operation.COMPONENTS:
            results = {"components": [each.to_json() for each in calls.components(script, subject)]}
        case Operation.REVISE if given.replicas is not None:
            results = {"revised": calls.revise(script, subject, given.replicas)}
        case Operation.RETAIN if given.desired and given.observed:
            results = {"retained": calls.retain(script, given.desired, given.observed)}
        case Operation.STATUS:
            results = {"status": calls.status(script, live)}
        case Operation.AGGREGATE:
            results = {"aggregatedStatus": calls.aggregate(script, subject, given.items)}
        case Operation.HEALTH:
            results = {"healthy": calls.is_healthy(script, live)}
        case Operation.DEPENDENCIES:
            found = [dependency for each in scripts for dependency in calls.dependencies(each, subject)]
            results = {"dependencies": [each for index, each in enumerate(found) if each not in found[:index]]}
        case _:
            return None
    return f"ResourceInterpreterCustomization {', '.join(each.customization for each in scripts)}", results
