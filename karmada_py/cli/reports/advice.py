"""What `explain` says of extenders."""

from collections.abc import Iterator

from karmada_py.api.base import Json
from karmada_py.cli.reports.terminal import Report
from karmada_py.engine.simulation.advice import ExtenderCall, SimulatedExtenderState


def extender_facts(report: Report, extender_state: SimulatedExtenderState | None) -> Iterator[tuple[str, str]]:
    if extender_state is None:
        return
    for call in extender_state.calls:
        term = f" under {call.affinity_name}" if call.affinity_name else ""
        yield "Advice", _said(report, call) + term
    called = {id(call.extender) for call in extender_state.calls}
    for extender in extender_state.advisers:
        if id(extender) not in called:
            yield (
                "Advice",
                f"extender {extender.name} was not needed: it is asked only when there is something to choose",
            )
    for extender in extender_state.unasked:
        yield "Advice", f"extender {extender.name} was not asked, and may change this; --call-extenders asks it"
    yield "Binder", f"extender {extender_state.binders[0].name}" if extender_state.binders else "built-in"


def extenders_json(extender_state: SimulatedExtenderState | None) -> Json:
    if extender_state is None:
        return {"extenders": [], "extendersNotAsked": [], "binder": None}
    return {
        "extenders": [
            {
                "name": call.extender.name,
                "verb": call.verb,
                "affinityName": call.affinity_name,
                "clusters": list(call.clusters),
                "passed": sorted(call.answer.passed),
                "reasons": call.answer.reasons,
                "scores": call.answer.scores,
                "failure": call.answer.failure,
            }
            for call in extender_state.calls
        ],
        "extendersNotAsked": [extender.name for extender in extender_state.unasked],
        "binder": extender_state.binders[0].name if extender_state.binders else None,
    }


def _said(report: Report, call: ExtenderCall) -> str:
    answer, who = call.answer, f"extender {call.extender.name}"
    if answer.failure:
        return answer.failure + "; it is ignorable" * call.extender.ignorable
    if call.verb == "filter":
        return f"{who} passes {len(answer.passed)} of {len(call.clusters)} clusters"
    scores = [f"{name}:{answer.scores.get(name, 0):g}" for name in call.clusters]
    return f"{who} scores {report.listed(scores, separator=' ')}"
