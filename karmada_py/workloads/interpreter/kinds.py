"""Where each kind keeps its replicas, pods and completion: built in, learnt from a CRD, or declared in the config."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

from karmada_py.api.base import Json
from karmada_py.api.config.kinds import CustomKind, FieldCheck
from karmada_py.api.jsonpath import parse_path
from karmada_py.workloads.fields import Path, UnreadableObject, dig, group_of, objects_at, read

_REPLICAS = ("spec", "replicas")
_POD_SPEC = ("spec", "template", "spec")
_ANY_VERSION = ""
_BUILT_IN_GROUPS = frozenset(
    {
        "admissionregistration.k8s.io",
        "apiextensions.k8s.io",
        "apiregistration.k8s.io",
        "authentication.k8s.io",
        "authorization.k8s.io",
        "certificates.k8s.io",
        "coordination.k8s.io",
        "discovery.k8s.io",
        "events.k8s.io",
        "flowcontrol.apiserver.k8s.io",
        "internal.apiserver.k8s.io",
        "networking.k8s.io",
        "node.k8s.io",
        "rbac.authorization.k8s.io",
        "resource.k8s.io",
        "scheduling.k8s.io",
        "storage.k8s.io",
        "storagemigration.k8s.io",
    }
)


@dataclass(frozen=True, slots=True)
class KindRule:
    replicas: Path | None = None
    default_replicas: int = 0
    """The count when the object states none."""
    replica_limit: Path | None = None
    """A field that caps the count: a Job never runs more pods than it has completions."""
    pod_spec: Path | None = None
    healthy: tuple[FieldCheck, ...] = ()
    finished: tuple[FieldCheck, ...] = ()

    @property
    def has_replicas(self) -> bool:
        return self.replicas is not None or self.default_replicas > 0

    def count_replicas(self, raw: Json) -> int:
        stated, limit = _count_at(raw, self.replicas), _count_at(raw, self.replica_limit)
        count = self.default_replicas if stated is None else stated
        return count if limit is None else min(count, limit)

    def is_finished(self, raw: Json) -> bool:
        return any(check.passes(raw) for check in self.finished)


@dataclass(frozen=True, slots=True)
class Definition:
    """Which CustomResourceDefinition serves a kind. One that is removed and installed again is another."""

    uid: str
    created: datetime

    @classmethod
    def of(cls, crd: Json) -> Self:
        return cls(crd["metadata"]["uid"], datetime.fromisoformat(crd["metadata"]["creationTimestamp"]))


def _count_at(raw: Json, path: Path | None) -> int | None:
    if path is None:
        return None
    count = read(raw, path, int)
    if count is not None and not 0 <= count < 2**31:
        raise UnreadableObject(".".join(path), f"must be between 0 and {2**31 - 1}")
    return count


def _condition_holds(name: str) -> FieldCheck:
    return FieldCheck(path=f'.status.conditions[?(@.type=="{name}")].status', one_of=("True",))


_NO_RULE = KindRule()
_REPLICATED = KindRule(replicas=_REPLICAS, default_replicas=1, pod_spec=_POD_SPEC)
_BUILT_IN = {
    ("apps", "Deployment"): _REPLICATED,
    ("apps", "ReplicaSet"): _REPLICATED,
    ("apps", "StatefulSet"): _REPLICATED,
    ("apps", "DaemonSet"): KindRule(pod_spec=_POD_SPEC),
    ("batch", "CronJob"): KindRule(pod_spec=("spec", "jobTemplate", *_POD_SPEC)),
    ("batch", "Job"): KindRule(
        replicas=("spec", "parallelism"),
        default_replicas=1,
        replica_limit=("spec", "completions"),
        pod_spec=_POD_SPEC,
        finished=(_condition_holds("Complete"), _condition_holds("Failed")),
    ),
    ("", "Pod"): KindRule(
        default_replicas=1,
        pod_spec=("spec",),
        finished=(FieldCheck(path=".status.phase", one_of=("Succeeded", "Failed")),),
    ),
    ("", "ReplicationController"): KindRule(pod_spec=_POD_SPEC),
}


def is_built_in(group: str) -> bool:
    """Whether kube-apiserver itself serves the group. Other groups under k8s.io, such as Gateway API's, are CRDs."""
    return "." not in group or group in _BUILT_IN_GROUPS


class Kinds:
    """What each kind means. A template must be read again after the rule of its kind has changed."""

    def __init__(self, custom: Iterable[CustomKind] = ()) -> None:
        self._declared: dict[tuple[str, str], dict[str, CustomKind]] = {}
        self._learnt: dict[tuple[str, str], dict[str, KindRule]] = {}
        for rule in custom:
            group = rule.group or group_of(rule.api_version)
            self._declared.setdefault((group, rule.kind), {})[rule.api_version.rpartition("/")[2]] = rule

    def rule(self, group: str, kind: str, version: str = _ANY_VERSION) -> KindRule:
        """The config has the last word, field by field. Without a version, any version's rule answers."""
        learnt = self._learnt.get((group, kind))
        declared = self._declared.get((group, kind))
        rule = _BUILT_IN.get((group, kind), _NO_RULE)
        if learnt:
            rule = learnt.get(version or next(iter(learnt)), rule)
        if declared and (custom := declared.get(version or next(iter(declared))) or declared.get(_ANY_VERSION)):
            rule = _overlay(rule, custom)
        return rule

    def rule_for(self, raw: Json) -> KindRule:
        group, _, version = raw["apiVersion"].rpartition("/")
        return self.rule(group, raw["kind"], version)

    def lacks_rule(self, group: str, kind: str) -> bool:
        """Whether this is a custom kind of which nothing is known, so it is copied whole and always healthy."""
        return not is_built_in(group) and (group, kind) not in self._learnt and (group, kind) not in self._declared

    def learn(self, crd: Json) -> bool:
        """Takes in a CustomResourceDefinition's `scale` subresources, and says whether any rule changed."""
        rules = {
            str(version.get("name")): rule
            for version in objects_at(crd, "spec", "versions")
            if (rule := _scale_rule(version)) is not None
        }
        if not rules:
            return self.forget(crd)
        changed = self._learnt.get(_defined_kind(crd)) != rules
        self._learnt[_defined_kind(crd)] = rules
        return changed

    def forget(self, crd: Json) -> bool:
        """Drops what was learnt from the CRD, and says whether there was anything."""
        return self._learnt.pop(_defined_kind(crd), None) is not None


def _defined_kind(crd: Json) -> tuple[str, str]:
    return str(dig(crd, "spec", "group")), str(dig(crd, "spec", "names", "kind"))


def _scale_rule(version: Json) -> KindRule | None:
    path = dig(version, "subresources", "scale", "specReplicasPath")
    if not isinstance(path, str):
        return None
    replicas = tuple(path.removeprefix(".").split("."))
    schema = dig(version, "schema", "openAPIV3Schema")
    default = dig(schema, *(step for name in replicas for step in ("properties", name)), "default")
    # Some kinds use `spec.template` for something else, which may not even be an object.
    holds_pods = dig(schema, "properties", "spec", "properties", "template", "type") in (None, "object")
    return KindRule(
        replicas=replicas,
        default_replicas=default if isinstance(default, int) else 1,
        pod_spec=_POD_SPEC if holds_pods else None,
    )


def _overlay(rule: KindRule, custom: CustomKind) -> KindRule:
    if custom.replicas and (path := parse_path(custom.replicas).fields()) != rule.replicas:
        rule = replace(rule, replicas=path, default_replicas=1)
    if custom.pod_template:
        rule = replace(rule, pod_spec=(*parse_path(custom.pod_template).fields(), "spec"))
    return replace(rule, healthy=custom.healthy or rule.healthy, finished=custom.finished or rule.finished)
