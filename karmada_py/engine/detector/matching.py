"""Which of the policies that select a template holds it, and why each of the others does not."""

from dataclasses import dataclass
from typing import NamedTuple

from karmada_py.api.policy import Policy
from karmada_py.engine.detector.claims import PolicyKey
from karmada_py.engine.detector.index import PolicyIndex
from karmada_py.workloads.selection import SelectorSpecificity, specificity
from karmada_py.workloads.template import Template


class Loser(NamedTuple):
    """A policy that selects a template but does not hold it, and why."""

    policy: PolicyKey
    reason: str
    """Names the winner: "PropagationPolicy shop/web has a higher priority (5 against 0)"."""


@dataclass(frozen=True, slots=True)
class Match:
    """The policy that holds a template, and the others that select it."""

    winner: Policy | None = None
    preempted: PolicyKey | None = None
    """The holder from which the winner takes the template."""
    released: PolicyKey | None = None
    """The holder whose claim has lapsed: it is gone, is terminating, or no longer selects the template."""
    losers: tuple[Loser, ...] = ()
    """The other policies that select the template, best first."""


class _Contender(NamedTuple):
    """A policy that selects the template, and how specifically."""

    key: PolicyKey
    policy: Policy
    specificity: SelectorSpecificity

    @property
    def strength(self) -> tuple[bool, int]:
        """What preemption compares."""
        return self.key.namespaced, self.policy.spec.priority

    @property
    def rank(self) -> tuple[bool, int, int, str]:
        """Lowest is best."""
        return not self.key.namespaced, -self.policy.spec.priority, -self.specificity, self.key.name

    def preempts(self, holder: "_Contender") -> bool:
        return self.policy.spec.preemption == "Always" and self.strength > holder.strength


def match(policies: PolicyIndex, template: Template, claim: PolicyKey | None = None) -> Match:
    """Depends on the state alone, not on the order of events. Matching again with the winner's claim keeps it."""
    contenders = [
        _Contender(entry.key, entry.policy, how)
        for entry in policies.candidates(template)
        if (how := specificity(entry.selectors, template))
    ]
    if not contenders:
        return Match(released=claim)
    contenders.sort(key=lambda contender: contender.rank)
    holder = next((contender for contender in contenders if contender.key == claim), None)
    winner = next((each for each in contenders if each.preempts(holder)), holder) if holder else contenders[0]
    return Match(
        winner=winner.policy,
        preempted=claim if holder and winner is not holder else None,
        released=None if holder else claim,
        losers=tuple(
            Loser(each.key, f"{winner.key} {_edge(winner, each)}") for each in contenders if each is not winner
        ),
    )


def _edge(winner: _Contender, loser: _Contender) -> str:
    if loser.rank < winner.rank:
        if loser.strength > winner.strength:
            return "holds it, and only `preemption: Always` takes a template that is held"
        return "holds it, and only a higher priority with `preemption: Always` takes a template that is held"
    if winner.key.namespaced != loser.key.namespaced:
        return "goes before any ClusterPropagationPolicy"
    if winner.strength != loser.strength:
        return f"has a higher priority ({winner.policy.spec.priority} against {loser.policy.spec.priority})"
    if winner.specificity != loser.specificity:
        return f"selects it more closely (by {winner.specificity!s}, not by {loser.specificity!s})"
    return "is an equal match whose name sorts first"
