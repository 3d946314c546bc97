"""The JSON that we send to extenders, and the JSON that we accept back."""

from collections.abc import Mapping, Sequence

from pydantic import BaseModel, ConfigDict, FiniteFloat, RootModel
from pydantic.alias_generators import to_camel

from karmada_py.api.base import Json
from karmada_py.api.binding import Binding
from karmada_py.engine.model.member import Member


class Reply(BaseModel):
    """The body of an extender's response. Null is allowed wherever Go would write it for an empty value."""

    model_config = ConfigDict(alias_generator=to_camel, strict=True)

    error: str | None = None


class FilterReply(Reply):
    """The response to a filter call."""

    cluster_names: list[str] | None = None
    failed_clusters: dict[str, str] | None = None


class Priority(BaseModel):
    """One cluster's score in the response to a prioritize call."""

    model_config = ConfigDict(strict=True)

    cluster: str
    score: FiniteFloat


PrioritizeReply = RootModel[list[Priority] | None]


def request_body(binding: Binding, clusters: Sequence[Member]) -> Json:
    return {"binding": binding.to_json(), "clusters": [_candidate(cluster) for cluster in clusters]}


def bind_order(binding: Binding, clusters: Mapping[str, int]) -> Json:
    targets = [{"name": name, "replicas": replicas} for name, replicas in clusters.items()]
    return {"binding": binding.to_json(), "clusters": targets}


def _candidate(cluster: Member) -> Json:
    return {
        "name": cluster.name,
        "labels": cluster.labels,
        "provider": cluster.provider,
        "region": cluster.region,
        "zones": cluster.zones,
    }
