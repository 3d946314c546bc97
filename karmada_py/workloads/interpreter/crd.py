"""The link of the interpreter's chain that answers from a CustomResourceDefinition's `scale` subresource."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Self

from karmada_py.api.base import Json
from karmada_py.workloads.fields import dig, objects_at
from karmada_py.workloads.interpreter.replicas import ReplicaField
from karmada_py.workloads.interpreter.rule import KindRule


@dataclass(frozen=True, slots=True)
class Definition:
    """Which CustomResourceDefinition serves a kind. One that is removed and installed again is another."""

    uid: str
    created: datetime

    @classmethod
    def of(cls, crd: Json) -> Self:
        return cls(crd["metadata"]["uid"], datetime.fromisoformat(crd["metadata"]["creationTimestamp"]))


class _Scale(NamedTuple):
    """What one version of a CRD says about its replicas."""

    replicas: ReplicaField
    has_pod_template: bool


class CrdKinds:
    """The rules learnt from CRDs. It answers for replicas and pods of a version with a `scale` subresource."""

    name = "the CRD's scale subresource"

    def __init__(self) -> None:
        self._scales: dict[tuple[str, str], dict[str, _Scale]] = {}

    def rule(self, group: str, kind: str, version: str, rest: KindRule) -> KindRule:
        versions = self._scales.get((group, kind))
        if not versions or (scale := versions.get(version or next(iter(versions)))) is None:
            return rest
        if rest.has_replicas:  # a built-in rule knows where the pods are, which is a guess here
            return rest
        rule = rest.with_replicas(scale.replicas)  # with components too, for what was divided before it had them
        has_pod_template = scale.has_pod_template and rest.get_components is None
        return rule.with_pod_spec(("spec", "template", "spec")) if has_pod_template else rule

    def learn(self, crd: Json) -> bool:
        scales = {
            str(version.get("name")): scale
            for version in objects_at(crd, "spec", "versions")
            if (scale := _scale_of(version)) is not None
        }
        if not scales:
            return self.forget(crd)
        changed = self._scales.get(_defined_kind(crd)) != scales
        self._scales[_defined_kind(crd)] = scales
        return changed

    def forget(self, crd: Json) -> bool:
        return self._scales.pop(_defined_kind(crd), None) is not None


def _defined_kind(crd: Json) -> tuple[str, str]:
    return str(dig(crd, "spec", "group")), str(dig(crd, "spec", "names", "kind"))


def _scale_of(version: Json) -> _Scale | None:
    stated = dig(version, "subresources", "scale", "specReplicasPath")
    if not isinstance(stated, str):
        return None
    path = tuple(stated.removeprefix(".").split("."))
    schema = dig(version, "schema", "openAPIV3Schema")
    default = dig(schema, *(step for name in path for step in ("properties", name)), "default")
    # Some kinds use `spec.template` for something else, which may not even be an object.
    has_pod_template = dig(schema, "properties", "spec", "properties", "template", "type") in (None, "object")
    return _Scale(ReplicaField(path, default if isinstance(default, int) else 1), has_pod_template)
