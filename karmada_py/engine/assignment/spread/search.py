"""A bounded search for clusters that meet every spread constraint at once and have room for the replicas.

It is a depth-first branch and bound that tries the earliest cluster first, so it finds the most preferred answer.
First it picks a core that meets each `minGroups`, with no more clusters than there are replicas to give them. Then it
adds clusters until there is room. The problem contains set cover, hence the limit on steps.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from karmada_py.engine.assignment.spread.bounds import Bound
from karmada_py.engine.assignment.spread.pruning import BoundState, can_reach_groups, most_room
from karmada_py.engine.cache.topology import CLUSTER, Axis
from karmada_py.engine.model.arrays import UNLIMITED, Counts, Mask

STEPS = 1000
"""Allowed beyond the steps that an answer found at the first try would take."""


class GaveUp(Exception):
    """The search ran out of steps, so there may or may not be an answer."""


class Choice(NamedTuple):
    core: Mask
    chosen: Mask


class _Branch(NamedTuple):
    core: Mask
    chosen: Mask
    for_core: Mask
    """The clusters that may still join the core."""
    for_room: Mask


@dataclass(frozen=True, slots=True)
class Search:
    bounds: Sequence[Bound]
    room: Counts
    replicas: int = 0
    """The room that is needed."""
    seats: int = UNLIMITED
    """The most clusters that the core may have."""
    sparing: Axis | None = None
    """An axis on which groups are opened only when needed, whatever `maxGroups` allows."""

    def run(self, start: Mask | None = None) -> Choice | None:
        """None means that there is no answer. The clusters in `start` are part of the core."""
        start = np.zeros(len(self.room), dtype=np.bool_) if start is None else start
        depth = sum(bound.least + min(bound.most, bound.size) for bound in self.bounds)
        stack = [_Branch(start, start, ~start, ~start)]
        for _ in range(STEPS + min(depth, len(self.room))):
            if not stack:
                return None
            branch = stack.pop()
            standings = [BoundState.of(bound, branch.chosen) for bound in self.bounds]
            if any(standing.lacks for standing in standings):
                stack += self._grow_core(branch, standings)
            elif self.room[branch.chosen].sum() >= self.replicas:
                return Choice(branch.core, branch.chosen)
            else:
                stack += self._add_room(branch, standings)
        raise GaveUp

    def _grow_core(self, branch: _Branch, standings: Sequence[BoundState]) -> list[_Branch]:
        addable = self._addable(branch, standings)
        helps = np.any([standing.opens > 0 for standing in standings if standing.lacks], axis=0)
        options = addable & branch.for_core & helps
        seats = self.seats - int(np.count_nonzero(branch.core))
        if not can_reach_groups(standings, options, seats) or self._lacks_room(branch, standings, addable):
            return []
        first = int(np.argmax(options))
        core = _with(branch.core, first)
        return [
            branch._replace(for_core=options & ~self._no_better_than(first)),
            branch._replace(core=core, chosen=core),
        ]

    def _add_room(self, branch: _Branch, standings: Sequence[BoundState]) -> list[_Branch]:
        options = self._addable(branch, standings)
        if self._lacks_room(branch, standings, options):
            return []
        free = options.copy()
        for standing in standings:
            if standing.is_capped or standing.bound.axis == self.sparing:
                free &= standing.opens == 0
        if free.any():
            return [branch._replace(chosen=branch.chosen | free)]
        first = int(np.argmax(options))
        return [
            branch._replace(for_room=options & ~self._no_better_than(first)),
            branch._replace(chosen=_with(branch.chosen, first)),
        ]

    def _addable(self, branch: _Branch, standings: Sequence[BoundState]) -> Mask:
        addable = branch.for_room & ~branch.chosen
        for standing in standings:
            addable &= standing.opens <= standing.slots
        return addable

    def _lacks_room(self, branch: _Branch, standings: Sequence[BoundState], addable: Mask) -> bool:
        missing = self.replicas - int(self.room[branch.chosen].sum())
        return missing > 0 and most_room(standings, addable, self.room) < missing

    def _no_better_than(self, position: int) -> Mask:
        """If a cluster leads to no answer, neither does one in the same groups with no more room."""
        alike: Mask = self.room <= self.room[position]
        for bound in self.bounds:
            if bound.axis != CLUSTER:
                alike &= (bound.groups == bound.groups[position]).all(axis=1)
        return alike


def _with(mask: Mask, position: int) -> Mask:
    mask = mask.copy()
    mask[position] = True
    return mask
