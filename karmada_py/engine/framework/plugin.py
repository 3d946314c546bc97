"""The two extension points: filters say where a workload may run, scores say where it had better."""

from collections.abc import Hashable
from typing import ClassVar

import numpy as np

from karmada_py.api.base import Settings
from karmada_py.engine.framework.candidates import Candidates
from karmada_py.engine.model.arrays import Counts, Mask, Scores
from karmada_py.engine.model.member import Member
from karmada_py.engine.model.request import Request

MAX_SCORE = 100


class Plugin:
    """The base of filter and score plugins. One instance serves every workload of a profile."""

    class Args(Settings):
        """The plugin's `args` in the config file. A plugin that takes some declares its own `Args`."""

    def __init__(self, args: Settings | None = None) -> None:
        self.args = self.Args() if args is None else args

    def applies_to(self, request: Request) -> bool:
        """False skips the plugin for this workload."""
        return True


class FilterPlugin(Plugin):
    """A plugin that says which clusters may run a workload. Override `filter`, or the simpler `accepts`."""

    reason: ClassVar[str] = ""
    """Completes "3 clusters ...", such as "are out of budget"."""
    reason_for_one: ClassVar[str] = ""
    """Completes "1 cluster ..."."""
    spares_current: ClassVar[bool] = False
    """Whether clusters that already run the workload pass regardless. If not, failing moves the workload."""
    expensive: ClassVar[bool] = False
    """Expensive filters run last, and see only the clusters that passed the others."""

    def filter(self, request: Request, candidates: Candidates) -> Mask:
        """True for each candidate that may run the workload."""
        return np.array([self.accepts(request, cluster) for cluster in candidates])

    def accepts(self, request: Request, cluster: Member) -> bool:
        raise TypeError("a filter must define filter() or accepts()")

    def cache_key(self, request: Request) -> Hashable | None:
        """All that the answer depends on besides the clusters, their capacity aside. None turns caching off."""
        return None

    def limit(self, request: Request, candidates: Candidates) -> Counts | None:
        """The most replicas of a Divided workload that each candidate may hold, if the filter has a view on that."""
        return None

    def explain(self, request: Request, candidate: Candidates) -> str:
        """Why this one cluster was refused, with the values that decided it."""
        return self.reason_for_one or self.reason


class ScorePlugin(Plugin):
    """A plugin that ranks the clusters which passed the filters. Override `score`, or the simpler `rate`."""

    is_preference: ClassVar[bool] = True
    """Whether the score also decides the order in which Aggregated fills clusters."""

    def may_differ(self, request: Request, candidates: Candidates) -> bool:
        """False, when it is plain that all would score the same, skips the plugin."""
        return True

    def score(self, request: Request, candidates: Candidates) -> Scores:
        """From 0 to MAX_SCORE for each candidate; higher is better."""
        return np.array([self.rate(request, cluster) for cluster in candidates])

    def rate(self, request: Request, cluster: Member) -> float:
        raise TypeError("a scorer must define score() or rate()")
