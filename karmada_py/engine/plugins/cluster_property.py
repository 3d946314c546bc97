import math
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import model_validator

from karmada_py.api.base import Settings
from karmada_py.engine.cache.topology import Topology
from karmada_py.engine.framework.candidates import Candidates
from karmada_py.engine.framework.plugin import MAX_SCORE, ScorePlugin
from karmada_py.engine.model.arrays import Scores
from karmada_py.engine.model.member import Member
from karmada_py.engine.model.request import Request


class ClusterProperty(ScorePlugin):
    """Ranks clusters by a number in a label or an annotation, such as cost, carbon or latency."""

    class Args(Settings):
        """The label or annotation that has the number, and which end of the range is better."""

        label: str = ""
        annotation: str = ""
        order: Literal["Ascending", "Descending"] = "Ascending"
        """Ascending prefers the lowest number."""

        @model_validator(mode="after")
        def _has_one_source(self) -> Self:
            if bool(self.label) == bool(self.annotation):
                raise ValueError("give either label or annotation")
            return self

    args: Args

    def may_differ(self, request: Request, candidates: Candidates) -> bool:
        return not np.isnan(candidates.cached(self, self._merits)).all()

    def score(self, request: Request, candidates: Candidates) -> Scores:
        """The best number scores 100, the worst 1, and a cluster without a number 0."""
        merits = candidates.cached(self, self._merits)
        known, scores = ~np.isnan(merits), np.zeros(len(candidates))
        if known.any():
            behind = merits[known].max() - merits[known]
            scores[known] = MAX_SCORE - (MAX_SCORE - 1) * (behind / (behind.max() or 1))
        return scores

    def _merits(self, topology: Topology) -> NDArray[np.float64]:
        numbers = np.array([self._number(member) for member in topology.members], dtype=np.float64)
        return -numbers if self.args.order == "Ascending" else numbers

    def _number(self, cluster: Member) -> float:
        source = cluster.labels if self.args.label else cluster.annotations
        try:
            number = float(source.get(self.args.label or self.args.annotation, ""))
        except ValueError:
            return math.nan
        return number if abs(number) < 1e300 else math.nan
