"""What the demo takes from `examples/`: the shapes of its members, and the objects to apply."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import karmada_py
from karmada_py.api.base import Json
from karmada_py.api.cluster import Cluster
from karmada_py.cli.inputs.loader import load
from karmada_py.sandbox.errors import SandboxError

MEMBERS = ("eu-1", "eu-2", "us-1")


@dataclass(frozen=True, slots=True)
class Examples:
    """The example Clusters, policies and templates."""

    clusters: list[Cluster]
    policies: list[Json]
    workloads: list[Json]

    @classmethod
    def load(cls) -> Self:
        inputs = load([str(_folder())])
        clusters = [cluster for cluster in inputs.clusters if cluster.metadata.name in MEMBERS]
        if len(clusters) != len(MEMBERS):
            raise SandboxError(f"the demo needs the Clusters {', '.join(MEMBERS)} in {_folder()}")
        return cls(clusters, [each.to_json() for each in (*inputs.models, *inputs.policies)], inputs.objects)


def _folder() -> Path:
    """A wheel has the examples inside the package, and a checkout beside it."""
    package = Path(karmada_py.__file__).parent
    return package / "examples" if (package / "examples").is_dir() else package.parent / "examples"
