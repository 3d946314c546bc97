from collections.abc import Hashable, Iterator

import numpy as np

from karmada_py.api import placement
from karmada_py.api.base import Settings
from karmada_py.api.selectors import LabelSelectorRequirement, NodeSelectorRequirement
from karmada_py.engine.cache.topology import Axis, Topology
from karmada_py.engine.framework.candidates import Candidates
from karmada_py.engine.framework.plugin import MAX_SCORE, FilterPlugin, ScorePlugin
from karmada_py.engine.model.arrays import Counts, Mask, Scores
from karmada_py.engine.model.member import Member
from karmada_py.engine.model.request import Request


class ClusterAffinity(FilterPlugin, ScorePlugin):
    """Filters by the policy's affinity, and scores by the preferred affinities of the policy and the profile."""

    class Args(Settings):
        """The preferred affinities that apply to every workload of the profile."""

        preferred_cluster_affinities: tuple[placement.PreferredClusterAffinity, ...] = ()

    args: Args
    reason = "do not match the affinity"
    reason_for_one = "does not match the affinity"

    def applies_to(self, request: Request) -> bool:
        return bool(request.affinities or self._preferred(request))

    def cache_key(self, request: Request) -> Hashable:
        return request.placement_key, request.term_name, request.has_replicas or request.is_single

    def filter(self, request: Request, candidates: Candidates) -> Mask:
        matches = [candidates.matching(affinity) for affinity in request.affinities]
        return np.logical_or.reduce(matches) if matches else np.ones(len(candidates), dtype=np.bool_)

    def explain(self, request: Request, candidate: Candidates) -> str:
        (cluster,) = candidate
        return next(_mismatches(request.affinities[0], cluster), self.reason_for_one)

    def may_differ(self, request: Request, candidates: Candidates) -> bool:
        return bool(self._preferred(request))

    def score(self, request: Request, candidates: Candidates) -> Scores:
        def weigh(topology: Topology) -> Counts:
            matched = (term.weight * topology.matching(term.preference) for term in self._preferred(request))
            return sum(matched, np.zeros(len(topology), dtype=np.int64))

        weights = candidates.cached((self, request.placement_key), weigh)
        return MAX_SCORE * weights / max(int(weights.max()), 1)

    def _preferred(self, request: Request) -> tuple[placement.PreferredClusterAffinity, ...]:
        return request.placement.preferred_cluster_affinities + self.args.preferred_cluster_affinities


def _mismatches(affinity: placement.ClusterAffinity, cluster: Member) -> Iterator[str]:
    if cluster.name in affinity.exclude:
        yield "is listed in exclude"
    if affinity.cluster_names and cluster.name not in affinity.cluster_names:
        yield f"is not among the clusterNames ({_listed(affinity.cluster_names)})"
    tests: list[tuple[Axis, LabelSelectorRequirement | NodeSelectorRequirement]] = []
    if selector := affinity.label_selector:
        if not selector.is_valid:
            yield "cannot match, because the labelSelector is not valid"
        equal = [LabelSelectorRequirement(key=k, operator="In", values=(v,)) for k, v in selector.match_labels.items()]
        tests += [(Axis(test.key, is_label=True), test) for test in (*equal, *selector.match_expressions)]
    if affinity.field_selector:
        tests += [(Axis(test.key), test) for test in affinity.field_selector.match_expressions]
    for axis, test in tests:
        if not test.holds_for(actual := axis.values(cluster)):
            subject = f"{'label ' * axis.is_label}{axis.name}"
            has = f"has {subject}={','.join(actual)}" if actual else f"has no {subject}"
            wants = {"In": f"needs {_listed(test.values, ' or ')}", "Exists": "needs one"}
            yield f"{has}; the policy {wants.get(test.operator, 'rules that out')}"


def _listed(values: tuple[str, ...], separator: str = ", ") -> str:
    return separator.join([*values[:4], f"{len(values) - 4} more"] if len(values) > 5 else values)
