import numpy as np

from karmada_py.engine.framework.candidates import Candidates
from karmada_py.engine.framework.plugin import FilterPlugin
from karmada_py.engine.model.arrays import UNLIMITED, Counts, Mask
from karmada_py.engine.model.binding_state import BindingState
from karmada_py.engine.model.request import Request


class ClusterEviction(FilterPlugin):
    """Keeps a workload off the clusters that are evicting it, and replicas off those that could not run them."""

    reason = "are evicting the workload"
    reason_for_one = "is evicting the workload"

    def applies_to(self, request: Request) -> bool:
        state = BindingState.of(request.binding)
        is_recorded = state.has(BindingState.replica_limits) or state.has(BindingState.evicted_from)
        return is_recorded or bool(request.binding.spec.graceful_eviction_tasks)

    def filter(self, request: Request, candidates: Candidates) -> Mask:
        leaving = (task.from_cluster for task in request.binding.spec.graceful_eviction_tasks)
        return ~candidates.named((*leaving, *BindingState.of(request.binding).evicted_from))

    def limit(self, request: Request, candidates: Candidates) -> Counts:
        limits = BindingState.of(request.binding).replica_limits
        return np.where(candidates.named(limits), candidates.counts(limits), UNLIMITED)

    def explain(self, request: Request, candidate: Candidates) -> str:
        tasks = request.binding.spec.graceful_eviction_tasks
        if task := next((each for each in tasks if each.from_cluster in candidate.names), None):
            return f"{self.reason_for_one} ({task.reason})"
        return "has evicted the workload, and still has the taint that its tolerationSeconds ran out on"
