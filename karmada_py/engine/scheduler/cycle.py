"""One scheduling cycle: a workload, under one affinity term, against the fleet as it stands."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from karmada_py.engine.assignment.ranking import Ranking, static_weights
from karmada_py.engine.assignment.selection import FitError, Mode, assign, selections
from karmada_py.engine.assignment.spread.bounds import attainable, bounds_of, broken
from karmada_py.engine.cache.fleet import Fleet
from karmada_py.engine.framework.candidates import Candidates
from karmada_py.engine.framework.filtering import Filtered, applicable, replica_limits, run_filters
from karmada_py.engine.framework.observer import Observer
from karmada_py.engine.framework.profile import Profile
from karmada_py.engine.framework.scoring import Scored, run_scorers
from karmada_py.engine.model.request import Request, Strategy

NO_CLUSTER_FIT, QUOTA_EXCEEDED = "NoClusterFit", "QuotaExceeded"


@dataclass(frozen=True)
class Cycle:
    """Each step runs when first needed, and once. What it found stays here for whoever asks why."""

    request: Request
    fleet: Fleet
    profile: Profile
    observer: Observer
    refused_by_quota: list[Mapping[str, int]] = field(default_factory=list, init=False)
    """The placement that it found, if a quota then refused that."""

    def place(self, mode: Mode) -> Mapping[str, int] | FitError:
        # 1. Pre-filter and filter.
        if not len(self.filtered.passed):
            return FitError(NO_CLUSTER_FIT, self.filtered.summary())
        if self.request.is_divided and not self.request.replicas:
            if self.profile.propagates_empty and not self.request.is_whole and not self.ranking.is_current.any():
                return replace(self, request=replace(self.request, strategy=Strategy.DUPLICATED)).place(mode)
            return self._at_zero()
        # 2. Score.
        choices = selections(self.request, self.ranking, mode, self.profile.uniform_ties)
        while True:
            # 3. Select: Karmada's choice, and if that cannot keep the bounds, the search's.
            with self.observer.step("select") as notes:
                choice = next(choices)
                if isinstance(choice, FitError):
                    notes["refused"] = choice.message
                    return FitError(choice.reason, f"{choice.message} ({self.filtered.summary()})")
                notes["selected"] = len(choice.chosen)
            # 4. Assign.
            with self.observer.step("assign") as notes:
                if (clusters := assign(self.request, choice, mode)) is not None:
                    notes.update(strategy=self.request.strategy.name.lower(), clusters=len(clusters))
                    if self.profile.propagates_empty:
                        return dict.fromkeys(sorted(choice.chosen.candidates.names), 0) | clusters
                    return clusters

    @cached_property
    def filtered(self) -> Filtered:
        with self.observer.step("filter") as notes:
            filters = applicable(self.profile.filters, self.request, self.observer)
            filtered = run_filters(filters, self.request, Candidates(self.fleet), self.observer)
            notes.update(clusters=len(self.fleet.clusters), feasible=len(filtered.passed))
            if self.request.term is not None:
                notes["affinity"] = self.request.term.affinity_name
            if not len(filtered.passed):
                notes["refused"] = filtered.summary()
            return filtered

    @cached_property
    def scored(self) -> Scored:
        return run_scorers(self.profile, self.request, self.filtered.passed, self.observer)

    @cached_property
    def ranking(self) -> Ranking:
        limits = replica_limits(self.filtered, self.request)
        return Ranking.of(self.request, self.filtered.passed, self.scored, limits, self.profile.uniform_ties)

    def over_quota(self, clusters: Mapping[str, int]) -> FitError | None:
        if not self.fleet.is_under_quota(self.request.key.namespace):
            return None
        with self.observer.step("quota") as notes:
            if (message := self.fleet.quota_refusal(self.request.binding, clusters)) is None:
                return None
            notes["refused"] = message
            self.refused_by_quota.append(clusters)
            return FitError(QUOTA_EXCEEDED, message)

    def violation(self) -> str | None:
        """How the current placement breaks its policy, if it does."""
        request, passed = self.request, self.filtered.passed
        if gone := [name for name in request.current if name not in self.fleet.clusters]:
            return f"cluster {gone[0]} is gone"
        for filter_, refused in self.filtered.refused:
            if (hit := refused.named(request.current)).any():
                return f"cluster {refused[hit].names[0]} {filter_.predicate(1)}"
        if not request.current:
            # That is where Karmada leaves a workload with no replicas, and also one that no cluster fits.
            return None if request.has_replicas and not request.replicas and len(passed) else "it runs nowhere"
        if request.is_divided and not request.replicas:
            return None
        used = passed.counts(request.current) > 0 if request.is_divided else passed.named(request.current)
        if request.is_divided and (unweighted := used & (static_weights(request, passed) == 0)).any():
            return f"cluster {passed[unweighted].names[0]} has no weight"
        bound = broken(attainable(bounds_of(request, passed), request), used)
        return f"it spans {bound.noun(bound.count(used))}, where the policy asks for {bound}" if bound else None

    def outgrows_a_limit(self) -> bool:
        """Whether a spread workload grows while a cluster that runs it, such as a cordoned one, may take no more.

        That cluster looks full, which must not cost it the replicas that it has.
        """
        request, passed = self.request, self.filtered.passed
        if not request.placement.spread_constraints or request.replicas <= sum(request.current.values()):
            return False
        current = passed.counts(request.current)
        return bool(((current > 0) & (replica_limits(self.filtered, request) <= current)).any())

    def _at_zero(self) -> Mapping[str, int]:
        """Objects with no replicas stay where they are. If they may stay nowhere, the best cluster keeps one."""
        staying = self.ranking.is_current
        if self.request.current and not staying.any():
            return {self.ranking.best_first().candidates[np.array([0])].names[0]: 0}
        names = self.ranking.candidates[staying].names
        return dict.fromkeys(names[:1] if self.request.is_whole else names, 0)
