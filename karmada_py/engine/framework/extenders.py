"""Extenders' part in a decision.

The engine does no I/O. When it needs an extender's answer it raises an ExtenderRequest; its caller fetches the
answer and decides again. The last run waits for nothing, so it sees the fleet as it is when the capacity is reserved.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from karmada_py.api.binding import Binding
from karmada_py.api.config.extenders import Extender
from karmada_py.engine.framework.candidates import Candidates
from karmada_py.engine.framework.plugin import MAX_SCORE, FilterPlugin, ScorePlugin
from karmada_py.engine.framework.plugin_errors import PassesThrough, PluginFailed
from karmada_py.engine.framework.profile import Filter, Profile, Scorer
from karmada_py.engine.model.arrays import Mask, Scores
from karmada_py.engine.model.member import Member
from karmada_py.engine.model.request import Request, needs_of

Verb = Literal["filter", "prioritize", "bind"]
MAX_EXTENDER_SCORE = 10


@dataclass(frozen=True, slots=True)
class ExtenderResult:
    """An extender's answer to a filter or prioritize call."""

    passed: frozenset[str] = frozenset()
    reasons: Mapping[str, str] = field(default_factory=dict)
    scores: Mapping[str, float] = field(default_factory=dict)
    failure: str = ""
    """Why there is no answer, naming the extender."""


@dataclass(eq=False)
class ExtenderRequest(PassesThrough):
    """A call that must be made to an extender before the cycle can go on."""

    extender: Extender
    verb: Verb
    term_name: str
    clusters: Sequence[Member]


class ExtenderState:
    """The extenders that are interested in one workload, and what they have said about it so far."""

    def __init__(self, extenders: Sequence[Extender], binding: Binding) -> None:
        asked_for = needs_of(binding).keys() if extenders else ()
        interested = [each for each in extenders if not each.resources or not each.resources.isdisjoint(asked_for)]
        self.advisers = sorted((e for e in interested if e.filter_verb or e.prioritize_verb), key=lambda e: e.ignorable)
        """Those that filter or score."""
        self.binders = sorted((each for each in interested if each.bind_verb), key=lambda each: not each.resources)
        """The first binds. The others matter only if it is ignorable and fails."""
        self._answers: dict[tuple[int, Verb, str], ExtenderResult] = {}

    def record(self, request: ExtenderRequest, answer: ExtenderResult) -> None:
        self._answers[id(request.extender), request.verb, request.term_name] = answer

    def answer(self, extender: Extender, verb: Verb, request: Request, candidates: Candidates) -> ExtenderResult:
        answer = self._answers.get((id(extender), verb, request.term_name))
        if answer is None:
            raise ExtenderRequest(extender, verb, request.term_name, list(candidates))
        if answer.failure and not extender.ignorable:
            raise PluginFailed(answer.failure)
        return answer

    def extended(self, profile: Profile, *, may_move: bool) -> Profile:
        """Unless the user asked for a new placement, an extender's filter takes nothing off a cluster."""
        kind = _ExtenderFilter if may_move else _SparingExtenderFilter
        filters = [Filter(f"extender {each.name}", kind(each, self)) for each in self.advisers if each.filter_verb]
        scorers = [
            Scorer(f"extender {each.name}", _ExtenderScore(each, self), each.weight)
            for each in self.advisers
            if each.prioritize_verb
        ]
        return replace(profile, filters=(*profile.filters, *filters), scorers=(*profile.scorers, *scorers))


@dataclass
class _ExtenderFilter(FilterPlugin):
    """An extender's filter verb, as a filter plugin."""

    extender: Extender
    state: ExtenderState
    expensive = True

    def filter(self, request: Request, candidates: Candidates) -> Mask:
        answer = self.state.answer(self.extender, "filter", request, candidates)
        return candidates.named(candidates.names if answer.failure else answer.passed)

    def explain(self, request: Request, candidate: Candidates) -> str:
        reason = self.state.answer(self.extender, "filter", request, candidate).reasons.get(candidate.names[0])
        return f"is refused by extender {self.extender.name}" + (f": {reason}" if reason else "")


class _SparingExtenderFilter(_ExtenderFilter):
    """An extender's filter that passes the clusters which already run the workload."""

    spares_current = True


@dataclass
class _ExtenderScore(ScorePlugin):
    """An extender's prioritize verb, as a score plugin."""

    extender: Extender
    state: ExtenderState

    def score(self, request: Request, candidates: Candidates) -> Scores:
        scores = self.state.answer(self.extender, "prioritize", request, candidates).scores
        bounded = {name: min(max(score, 0), MAX_EXTENDER_SCORE) for name, score in scores.items()}
        return candidates.counts({name: round(s * MAX_SCORE / MAX_EXTENDER_SCORE) for name, s in bounded.items()})
