"""Extenders in a simulation, which can afford to wait for each answer where the operator cannot."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from karmada_py.api.binding import Binding
from karmada_py.api.config.extenders import Extender
from karmada_py.engine.framework.candidates import Candidates
from karmada_py.engine.framework.extenders import ExtenderRequest, ExtenderResult, ExtenderState, Verb
from karmada_py.engine.model.request import Request

Ask = Callable[[ExtenderRequest, Binding], ExtenderResult]


class SimulatedExtenderState(ExtenderState):
    """An ExtenderState that fetches each answer as soon as it is needed.

    Without `ask` it only knows who is interested.
    """

    def __init__(self, extenders: Sequence[Extender], binding: Binding, ask: Ask | None) -> None:
        super().__init__(extenders, binding)
        self._binding, self._ask = binding, ask
        self.unasked = [] if ask else self.advisers
        self.advisers = self.advisers if ask else []
        self.calls: list[ExtenderCall] = []

    def answer(self, extender: Extender, verb: Verb, request: Request, candidates: Candidates) -> ExtenderResult:
        try:
            return super().answer(extender, verb, request, candidates)
        except ExtenderRequest as call:
            assert self._ask is not None  # there would be no advisers
            answer = self._ask(call, self._binding)
            self.record(call, answer)
            self.calls.append(ExtenderCall(extender, verb, call.term_name, tuple(candidates.names), answer))
            return super().answer(extender, verb, request, candidates)


@dataclass(frozen=True, slots=True)
class ExtenderCall:
    """One call to an extender, with its result."""

    extender: Extender
    verb: Verb
    affinity_name: str
    clusters: tuple[str, ...]
    answer: ExtenderResult


@dataclass(frozen=True, slots=True)
class SimulatedExtenders:
    """The config's extenders, and the way to ask them if that is wanted."""

    extenders: Sequence[Extender] = ()
    ask: Ask | None = None

    def state_for(self, binding: Binding) -> SimulatedExtenderState | None:
        return SimulatedExtenderState(self.extenders, binding, self.ask) if self.extenders else None
