import numpy as np

from karmada_py.api import keys
from karmada_py.engine.framework.candidates import Candidates
from karmada_py.engine.framework.plugin import FilterPlugin
from karmada_py.engine.model.arrays import UNLIMITED, Counts, Mask
from karmada_py.engine.model.request import Request, limits_of


class ClusterEviction(FilterPlugin):
    """Keeps a workload off the clusters that are evicting it, and replicas off those that could not run them."""

    reason = "are evicting the workload"
    reason_for_one = "is evicting the workload"

    def applies_to(self, request: Request) -> bool:
        binding = request.binding
        return bool(binding.spec.graceful_eviction_tasks) or keys.REPLICA_LIMITS in binding.metadata.annotations

    def filter(self, request: Request, candidates: Candidates) -> Mask:
        return ~candidates.named(task.from_cluster for task in request.binding.spec.graceful_eviction_tasks)

    def limit(self, request: Request, candidates: Candidates) -> Counts:
        limits = limits_of(request.binding)
        return np.where(candidates.named(limits), candidates.counts(limits), UNLIMITED)

    def explain(self, request: Request, candidate: Candidates) -> str:
        tasks = request.binding.spec.graceful_eviction_tasks
        return f"{self.reason_for_one} ({next(t.reason for t in tasks if t.from_cluster in candidate.names)})"
