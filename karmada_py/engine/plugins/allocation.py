"""Scorers that go by how full a cluster is, reservations included."""

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveInt

from karmada_py.api.base import Settings
from karmada_py.engine.framework.candidates import Candidates
from karmada_py.engine.framework.plugin import MAX_SCORE, ScorePlugin
from karmada_py.engine.model.arrays import Scores
from karmada_py.engine.model.request import Request
from karmada_py.engine.model.resources import CPU, MEMORY


class _Allocation(ScorePlugin):
    """The base of the score plugins that go by how full a cluster is."""

    class Args(Settings):
        """The resources that count, and the weight of each."""

        resources: dict[str, PositiveInt] = Field(default={CPU: 1, MEMORY: 1}, min_length=1)
        """The resources to look at, with their weights."""

    args: Args

    def _shares(self, request: Request, candidates: Candidates) -> NDArray[np.float64]:
        """A row a resource: the share in use once the cluster has taken what it could of this workload."""
        current = candidates.counts(request.current)
        arriving = np.clip(request.replicas - current, 0, candidates.spare(request.each))
        rows = []
        for resource in self.args.resources:
            left = candidates.free(resource) - arriving * request.each.get(resource, 0)
            rows.append(1 - left / np.maximum(candidates.allocatable(resource), 1))
        return np.array(rows, dtype=np.float64).clip(0.0, 1.0)

    def _mean(self, shares: NDArray[np.float64]) -> NDArray[np.float64]:
        mean: NDArray[np.float64] = np.average(shares, axis=0, weights=list(self.args.resources.values()))
        return np.minimum(mean, 1.0)


class LeastAllocated(_Allocation):
    """Prefers the emptiest clusters."""

    def score(self, request: Request, candidates: Candidates) -> Scores:
        return MAX_SCORE * (1 - self._mean(self._shares(request, candidates)))


class MostAllocated(_Allocation):
    """Prefers the fullest clusters, which leaves others free for large workloads, or to be scaled down."""

    def score(self, request: Request, candidates: Candidates) -> Scores:
        return MAX_SCORE * self._mean(self._shares(request, candidates))


class BalancedAllocation(_Allocation):
    """Prefers the clusters whose resources would be used most evenly."""

    def score(self, request: Request, candidates: Candidates) -> Scores:
        shares = self._shares(request, candidates)
        deviation: NDArray[np.float64] = np.sqrt(self._mean((shares - self._mean(shares)) ** 2))
        return MAX_SCORE * (1 - deviation)
