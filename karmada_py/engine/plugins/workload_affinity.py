from collections import Counter

from karmada_py.engine.framework.candidates import Candidates
from karmada_py.engine.framework.plugin import FilterPlugin
from karmada_py.engine.model.arrays import Mask
from karmada_py.engine.model.placed import PeerGroup
from karmada_py.engine.model.request import Request, peer_groups_of


class _PeerFilter(FilterPlugin):
    """The base of the filter plugins that go by where the other workloads of a group run."""

    spares_current = True
    together: bool

    def applies_to(self, request: Request) -> bool:
        return bool(self._groups(request))

    def _groups(self, request: Request) -> list[PeerGroup]:
        return [group for group in peer_groups_of(request.binding) if group.together == self.together]

    def _peers(self, request: Request, candidates: Candidates) -> tuple[int, Counter[str]]:
        return candidates.fleet.peers(self._groups(request)[0], besides=request.key)

    def explain(self, request: Request, candidate: Candidates) -> str:
        count, on = self._peers(request, candidate)
        return f"runs {on[candidate.names[0]]} of the {count} other workloads with {self._groups(request)[0].name}"


class WorkloadAffinity(_PeerFilter):
    """Passes the clusters that run every other placed workload of the affinity group."""

    reason = "do not run the affinity group"
    reason_for_one = "does not run the affinity group"
    together = True

    def filter(self, request: Request, candidates: Candidates) -> Mask:
        count, on = self._peers(request, candidates)
        passes: Mask = candidates.counts(on) == count
        return passes


class WorkloadAntiAffinity(_PeerFilter):
    """Passes the clusters that run no other workload of the anti-affinity group."""

    reason = "already run the anti-affinity group"
    reason_for_one = "already runs the anti-affinity group"
    together = False

    def filter(self, request: Request, candidates: Candidates) -> Mask:
        return ~candidates.named(self._peers(request, candidates)[1])
