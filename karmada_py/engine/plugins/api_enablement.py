from collections.abc import Hashable

from karmada_py.engine.framework.candidates import Candidates
from karmada_py.engine.framework.plugin import FilterPlugin
from karmada_py.engine.model.member import Member
from karmada_py.engine.model.request import Request


class APIEnablement(FilterPlugin):
    """Passes the clusters that serve the workload's kind."""

    reason = "do not serve the API"
    reason_for_one = "does not serve the API"
    spares_current = True

    def cache_key(self, request: Request) -> Hashable:
        return _api(request)

    def accepts(self, request: Request, cluster: Member) -> bool:
        return cluster.serves(*_api(request))

    def explain(self, request: Request, candidate: Candidates) -> str:
        return "does not serve {} {}".format(*_api(request))


def _api(request: Request) -> tuple[str, str]:
    return request.binding.spec.resource.api_version, request.binding.spec.resource.kind
