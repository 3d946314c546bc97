"""A bounded search for clusters that meet every spread constraint at once and can hold the replicas.

It is a depth-first branch and bound that tries the earliest cluster first, so it finds the most preferred answer.
First it picks a core that meets each `minGroups`, with no more clusters than there are replicas to give them. Then it
adds clusters until they hold the replicas. The problem contains set cover, hence the limit on steps.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from karmada_py.engine.assignment.spread.bounds import Bound
from karmada_py.engine.assignment.spread.pruning import BoundState, can_reach_groups, most_capacity
from karmada_py.engine.cache.topology import CLUSTER, Axis
from karmada_py.engine.model.arrays import UNLIMITED, Counts, Mask

STEPS = 1000
"""Allowed beyond the steps that an answer found at the first try would take."""


class GaveUp(Exception):
    """The search ran out of steps, so there may or may not be an answer."""


class Choice(NamedTuple):
    """The clusters that a search chose, and the core among them that meets every `minGroups`."""

    core: Mask
    chosen: Mask


class _Branch(NamedTuple):
    """A partial choice, and the clusters that may still be added to it."""

    core: Mask
    chosen: Mask
    for_core: Mask
    """The clusters that may still join the core."""
    for_capacity: Mask


@dataclass(frozen=True, slots=True)
class Search:
    """A depth-first search for clusters that keep every spread constraint and hold the replicas."""

    bounds: Sequence[Bound]
    capacity: Counts
    replicas: int = 0
    """The capacity that is needed."""
    seats: int = UNLIMITED
    """The most clusters that the core may have."""
    sparing: Axis | None = None
    """An axis on which groups are opened only when needed, whatever `maxGroups` allows."""

    def run(self, start: Mask | None = None) -> Choice | None:
        """None means that there is no answer. The clusters in `start` are part of the core."""
        start = np.zeros(len(self.capacity), dtype=np.bool_) if start is None else start
        depth = sum(bound.least + min(bound.most, bound.size) for bound in self.bounds)
        stack = [_Branch(start, start, ~start, ~start)]
        for _ in range(STEPS + min(depth, len(self.capacity))):
            if not stack:
                return None
            branch = stack.pop()
            states = [BoundState.of(bound, branch.chosen) for bound in self.bounds]
            if any(state.lacks for state in states):
                stack += self._grow_core(branch, states)
            elif self.capacity[branch.chosen].sum() >= self.replicas:
                return Choice(branch.core, branch.chosen)
            else:
                stack += self._add_capacity(branch, states)
        raise GaveUp

    def _grow_core(self, branch: _Branch, states: Sequence[BoundState]) -> list[_Branch]:
        addable = self._addable(branch, states)
        helps = np.any([state.opens > 0 for state in states if state.lacks], axis=0)
        options = addable & branch.for_core & helps
        seats = self.seats - int(np.count_nonzero(branch.core))
        if not can_reach_groups(states, options, seats) or self._lacks_capacity(branch, states, addable):
            return []
        first = int(np.argmax(options))
        core = _with(branch.core, first)
        return [
            branch._replace(for_core=options & ~self._no_better_than(first)),
            branch._replace(core=core, chosen=core),
        ]

    def _add_capacity(self, branch: _Branch, states: Sequence[BoundState]) -> list[_Branch]:
        options = self._addable(branch, states)
        if self._lacks_capacity(branch, states, options):
            return []
        free = options.copy()
        for state in states:
            if state.is_capped or state.bound.axis == self.sparing:
                free &= state.opens == 0
        if free.any():
            return [branch._replace(chosen=branch.chosen | free)]
        first = int(np.argmax(options))
        return [
            branch._replace(for_capacity=options & ~self._no_better_than(first)),
            branch._replace(chosen=_with(branch.chosen, first)),
        ]

    def _addable(self, branch: _Branch, states: Sequence[BoundState]) -> Mask:
        addable = branch.for_capacity & ~branch.chosen
        for state in states:
            addable &= state.opens <= state.slots
        return addable

    def _lacks_capacity(self, branch: _Branch, states: Sequence[BoundState], addable: Mask) -> bool:
        missing = self.replicas - int(self.capacity[branch.chosen].sum())
        return missing > 0 and most_capacity(states, addable, self.capacity) < missing

    def _no_better_than(self, position: int) -> Mask:
        """If a cluster leads to no answer, neither does one in the same groups with no more capacity."""
        alike: Mask = self.capacity <= self.capacity[position]
        for bound in self.bounds:
            if bound.axis != CLUSTER:
                alike &= (bound.groups == bound.groups[position]).all(axis=1)
        return alike


def _with(mask: Mask, position: int) -> Mask:
    mask = mask.copy()
    mask[position] = True
    return mask
