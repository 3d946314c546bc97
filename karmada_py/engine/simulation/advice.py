"""Extenders in a simulation, which can afford to wait for each answer where the operator cannot."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from karmada_py.api.binding import Binding
from karmada_py.api.config.extenders import Extender
from karmada_py.engine.framework.candidates import Candidates
from karmada_py.engine.framework.extenders import Answer, Consultation, Question, Verb
from karmada_py.engine.model.request import Request

Ask = Callable[[Question, Binding], Answer]


class Interview(Consultation):
    """Fetches an answer as soon as it is needed. Without `ask` it only knows who is interested."""

    def __init__(self, extenders: Sequence[Extender], binding: Binding, ask: Ask | None) -> None:
        super().__init__(extenders, binding)
        self._binding, self._ask = binding, ask
        self.unasked = [] if ask else self.advisers
        self.advisers = self.advisers if ask else []
        self.heard: list[Hearing] = []

    def answer(self, extender: Extender, verb: Verb, request: Request, candidates: Candidates) -> Answer:
        try:
            return super().answer(extender, verb, request, candidates)
        except Question as question:
            assert self._ask is not None  # there would be no advisers
            answer = self._ask(question, self._binding)
            self.note(question, answer)
            self.heard.append(Hearing(extender, verb, question.term_name, tuple(candidates.names), answer))
            return super().answer(extender, verb, request, candidates)


@dataclass(frozen=True, slots=True)
class Hearing:
    extender: Extender
    verb: Verb
    affinity_name: str
    clusters: tuple[str, ...]
    answer: Answer


@dataclass(frozen=True, slots=True)
class Advisers:
    """The config's extenders, and the way to ask them if that is wanted."""

    extenders: Sequence[Extender] = ()
    ask: Ask | None = None

    def interview(self, binding: Binding) -> Interview | None:
        return Interview(self.extenders, binding, self.ask) if self.extenders else None
