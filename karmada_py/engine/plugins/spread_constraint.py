from collections.abc import Hashable

import numpy as np

from karmada_py.engine.cache.topology import CLUSTER, Axis, axis_of
from karmada_py.engine.framework.candidates import Candidates
from karmada_py.engine.framework.plugin import FilterPlugin
from karmada_py.engine.model.arrays import Mask
from karmada_py.engine.model.request import Request


class SpreadConstraint(FilterPlugin):
    """Passes the clusters that have a value for everything that the workload is spread by."""

    reason = "lack a field or label to spread by"
    reason_for_one = "lacks a field or label to spread by"

    def applies_to(self, request: Request) -> bool:
        return bool(_axes(request))

    def cache_key(self, request: Request) -> Hashable:
        return _axes(request)

    def filter(self, request: Request, candidates: Candidates) -> Mask:
        grouped: Mask = np.logical_and.reduce([candidates.topology.having(axis) for axis in _axes(request)])
        return grouped[candidates.rows]

    def explain(self, request: Request, candidate: Candidates) -> str:
        (cluster,) = candidate
        axis = next(axis for axis in _axes(request) if not axis.values(cluster))
        return f"has no {'label ' * axis.is_label}{axis.name} to spread by"


def _axes(request: Request) -> tuple[Axis, ...]:
    return tuple(axis for axis in map(axis_of, request.placement.spread_constraints) if axis != CLUSTER)
