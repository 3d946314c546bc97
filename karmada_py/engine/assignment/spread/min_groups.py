"""Moves as few replicas as it takes for a division to reach `minGroups` groups."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from karmada_py.engine.assignment.ranking import Ranking
from karmada_py.engine.assignment.spread.bounds import Bound
from karmada_py.engine.assignment.spread.search import GaveUp, Search
from karmada_py.engine.model.arrays import UNLIMITED, Counts, Mask


def core_for(counts: Counts, ranking: Ranking, bounds: Sequence[Bound]) -> Mask | None:
    """Clusters that meet every `minGroups` with a replica each, and of which as few as possible have none yet."""
    used, replicas = counts > 0, int(counts.sum())
    order = np.flatnonzero(ranking.capacity > 0)
    order = order[np.argsort(~used[order], kind="stable")]
    minimums = [replace(bound[order], most=UNLIMITED) for bound in bounds]
    same_capacity = np.ones(len(order), dtype=np.int64)

    def smallest_within(among: Mask) -> Mask | None:
        choice = Search([bound[among] for bound in minimums], same_capacity[among], seats=replicas).run()
        return None if choice is None else np.isin(np.arange(len(counts)), order[among][choice.core])

    with suppress(GaveUp):
        fewest = max(-((bound.count(used) - bound.least) // bound.groups.shape[1]) for bound in bounds)
        for moves in range(max(fewest, 1), min(replicas, sum(bound.least for bound in bounds)) + 1):
            wider = Search(minimums, same_capacity, seats=int(used.sum()) + moves).run(start=used[order])
            if wider is not None and (core := smallest_within(wider.core)) is not None:
                return core
    with suppress(GaveUp):
        return smallest_within(np.ones(len(order), dtype=np.bool_))
    return None


def reaching(core: Mask, counts: Counts, ranking: Ranking) -> Counts:
    """Gives each empty cluster of the core one replica: one not yet running if possible, from the largest share."""
    counts = counts.copy()
    for empty in np.flatnonzero(core & (counts == 0)):
        donor = np.lexsort([ranking.seat_order, counts, counts > ranking.current, counts > core])[-1]
        counts[donor] -= 1
        counts[empty] = 1
    return counts
