from karmada_py.engine.framework.candidates import Candidates
from karmada_py.engine.framework.plugin import MAX_SCORE, ScorePlugin
from karmada_py.engine.model.arrays import Scores
from karmada_py.engine.model.request import Request


class ClusterLocality(ScorePlugin):
    """Prefers the clusters that already run the workload."""

    is_preference = False

    def applies_to(self, request: Request) -> bool:
        return bool(request.current)

    def may_differ(self, request: Request, candidates: Candidates) -> bool:
        return 0 < int(candidates.named(request.current).sum()) < len(candidates)

    def score(self, request: Request, candidates: Candidates) -> Scores:
        return MAX_SCORE * candidates.named(request.current)
