"""A score that prefers the region in which each namespace's users are."""

from karmada_py.library import MAX_SCORE, Member, Request, ScorePlugin, Settings


class HomeRegion(ScorePlugin):
    class Args(Settings):
        regions: dict[str, str]

    args: Args

    def applies_to(self, request: Request) -> bool:
        return request.key.namespace in self.args.regions

    def rate(self, request: Request, cluster: Member) -> float:
        return MAX_SCORE if cluster.region == self.args.regions[request.key.namespace] else 0
