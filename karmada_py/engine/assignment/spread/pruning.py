"""Optimistic estimates of what a partial choice can still reach. They let the search drop hopeless branches early."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from karmada_py.engine.assignment.spread.bounds import Bound
from karmada_py.engine.cache.topology import CLUSTER
from karmada_py.engine.model.arrays import Counts, Mask, Rows


@dataclass(frozen=True, slots=True)
class BoundState:
    """Where a partial choice stands on one bound."""

    bound: Bound
    lacks: int
    """Groups that must still be opened."""
    slots: int
    """Groups that may still be opened."""
    new_groups: Rows
    """Like `bound.groups`, with -1 for those already open."""
    opens: Counts
    """How many groups each cluster would open."""

    @classmethod
    def of(cls, bound: Bound, chosen: Mask) -> "BoundState":
        opened = bound.opened(chosen)
        count, is_new = int(np.count_nonzero(opened)) - 1, ~opened[bound.groups]
        new_groups = np.where(is_new, bound.groups, -1)
        return cls(bound, max(bound.least - count, 0), bound.most - count, new_groups, is_new.sum(axis=1))

    @property
    def is_capped(self) -> bool:
        return self.bound.most < self.bound.size

    def tolls(self, clusters: Mask) -> Rows:
        """For each of the clusters, one more than a group that it would open; 0 if it opens none."""
        tolls: Rows = self.new_groups[clusters].max(axis=1) + 1
        return tolls

    def best_total(self, tolls: Rows, values: Counts | None = None) -> int:
        """The most that clusters worth `values` (1 each by default) add up to in the groups that may be opened."""
        per_group = np.bincount(tolls, values, minlength=1)
        return int(per_group[0] + np.sort(per_group[1:])[::-1][: self.slots].sum())


def can_reach_groups(states: Sequence[BoundState], options: Mask, seats: int) -> bool:
    """False if no `seats` of the options can meet every `minGroups` within every `maxGroups`."""
    for short in filter(lambda state: state.lacks, states):
        groups, size = short.new_groups[options], short.bound.size
        is_new = groups >= 0
        if min(len(np.unique(groups[is_new])), np.sort(short.opens[options])[::-1][:seats].sum()) < short.lacks:
            return False
        for capped in states:
            if capped.is_capped and capped is not short:
                pairs = np.unique((capped.tolls(options)[:, np.newaxis] * size + groups)[is_new])
                if capped.best_total(pairs // size) < short.lacks:
                    return False
    return True


def most_capacity(states: Sequence[BoundState], options: Mask, capacity: Counts) -> int:
    """No way to add options within the bounds gains more capacity than this."""
    capacity = capacity[options]
    largest_first = np.argsort(-capacity, kind="stable")
    picks = min([len(capacity), *(state.slots for state in states if state.bound.axis == CLUSTER)])
    estimates = [int(capacity[largest_first[:picks]].sum())]
    for state in states:
        if state.bound.axis == CLUSTER or not picks:
            continue
        tolls = state.tolls(options)
        if state.is_capped:
            # Whatever the level, the picks hold at most that much each, plus what their groups have above it.
            ranks = [picks << n for n in range(len(capacity).bit_length()) if picks << n < len(capacity)]
            for level in {0, *capacity[largest_first[ranks]].tolist()}:
                estimates.append(picks * level + state.best_total(tolls, np.maximum(capacity - level, 0)))
        if 0 < state.lacks <= picks < len(capacity) and state.new_groups.shape[1] == 1:
            estimates.append(
                _capacity_with_new_groups(capacity[largest_first], tolls[largest_first], state.lacks, picks)
            )
    return min(estimates)


def _capacity_with_new_groups(descending: Counts, tolls: Rows, groups: int, picks: int) -> int:
    """The most capacity in `picks` clusters that open so many groups: each group's largest, then the largest left."""
    seen, firsts = np.unique(tolls, return_index=True)
    forced = np.sort(firsts[seen > 0])[:groups]
    return int(descending[forced].sum() + np.delete(descending, forced)[: picks - len(forced)].sum())
