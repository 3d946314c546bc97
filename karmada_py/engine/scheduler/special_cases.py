"""The two kinds of workload for which one pass of select and assign is not the answer."""

from dataclasses import replace

import numpy as np

from karmada_py.engine.assignment.ranking import Ranking
from karmada_py.engine.assignment.selection import FitError, Mode
from karmada_py.engine.framework.observer import Observer
from karmada_py.engine.model.request import Request, Strategy
from karmada_py.engine.scheduler.cycle import Cycle, Outcome

_SETTLING_PASSES = 4


def place_without_replicas(cycle: Cycle, ranking: Ranking, mode: Mode) -> Outcome:
    """A Divided workload with no replicas stays where it is. If it may stay nowhere, the best cluster keeps it."""
    request, staying = cycle.request, ranking.is_current
    if cycle.profile.propagates_empty and not request.is_whole and not staying.any():
        return _place_instead(replace(request, strategy=Strategy.DUPLICATED), cycle, mode, cycle.observer)
    if request.current and not staying.any():
        return {ranking.best_first().candidates[np.array([0])].names[0]: 0}
    names = ranking.candidates[staying].names
    return dict.fromkeys(names[:1] if request.is_whole else names, 0)


def settle_regions(cycle: Cycle, outcome: Outcome, mode: Mode) -> Outcome:
    """Karmada schedules a Duplicated workload again after its own write, and may then choose other regions."""
    request = cycle.request
    if isinstance(outcome, FitError) or request.is_divided or request.is_single:
        return outcome
    if not any(each.spread_by_field == "region" for each in request.placement.spread_constraints):
        return outcome
    clusters = outcome
    for _ in range(_SETTLING_PASSES):
        again = _place_instead(replace(request, current=clusters), cycle, mode, Observer())
        if isinstance(again, FitError) or again == clusters:
            break
        clusters = again
    return clusters


def _place_instead(request: Request, original: Cycle, mode: Mode, observer: Observer) -> Outcome:
    """Filter, score, select and assign, for a Duplicated variant of the cycle's request."""
    cycle = Cycle.filter(request, original.fleet, original.profile, observer)
    if not len(cycle.filtered.passed):
        return cycle.no_cluster_fit()
    return cycle.assign(cycle.select(cycle.score(), mode), mode)
