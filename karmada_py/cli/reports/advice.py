"""What `explain` says of extenders."""

from collections.abc import Iterator

from karmada_py.api.base import Json
from karmada_py.cli.reports.terminal import Report
from karmada_py.engine.simulation.advice import ExtenderCall, SimulatedExtenderState


def extender_facts(report: Report, interview: SimulatedExtenderState | None) -> Iterator[tuple[str, str]]:
    if interview is None:
        return
    for hearing in interview.heard:
        term = f" under {hearing.affinity_name}" if hearing.affinity_name else ""
        yield "Advice", _said(report, hearing) + term
    heard = {id(hearing.extender) for hearing in interview.heard}
    for extender in interview.advisers:
        if id(extender) not in heard:
            yield (
                "Advice",
                f"extender {extender.name} was not needed: it is asked only when there is something to choose",
            )
    for extender in interview.unasked:
        yield "Advice", f"extender {extender.name} was not asked, and may change this; --call-extenders asks it"
    yield "Binder", f"extender {interview.binders[0].name}" if interview.binders else "built-in"


def extenders_json(interview: SimulatedExtenderState | None) -> Json:
    if interview is None:
        return {"extenders": [], "extendersNotAsked": [], "binder": None}
    return {
        "extenders": [
            {
                "name": hearing.extender.name,
                "verb": hearing.verb,
                "affinityName": hearing.affinity_name,
                "clusters": list(hearing.clusters),
                "passed": sorted(hearing.answer.passed),
                "reasons": hearing.answer.reasons,
                "scores": hearing.answer.scores,
                "failure": hearing.answer.failure,
            }
            for hearing in interview.heard
        ],
        "extendersNotAsked": [extender.name for extender in interview.unasked],
        "binder": interview.binders[0].name if interview.binders else None,
    }


def _said(report: Report, hearing: ExtenderCall) -> str:
    answer, who = hearing.answer, f"extender {hearing.extender.name}"
    if answer.failure:
        return answer.failure + "; it is ignorable" * hearing.extender.ignorable
    if hearing.verb == "filter":
        return f"{who} passes {len(answer.passed)} of {len(hearing.clusters)} clusters"
    scores = [f"{name}:{answer.scores.get(name, 0):g}" for name in hearing.clusters]
    return f"{who} scores {report.listed(scores, separator=' ')}"
