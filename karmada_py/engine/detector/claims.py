"""How a binding or a template records which policy holds it: by name, so that a restored policy keeps its claims."""

import uuid
from collections.abc import Mapping
from typing import NamedTuple

from karmada_py.api import keys
from karmada_py.api.binding import Binding
from karmada_py.api.policy import ClusterPropagationPolicy, Policy, PropagationPolicy
from karmada_py.workloads.template import Template

_NAMESPACED = PropagationPolicy.KIND.kind
_CLUSTER_WIDE = ClusterPropagationPolicy.KIND.kind


class PolicyKey(NamedTuple):
    """The kind, namespace and name of a propagation policy."""

    kind: str
    namespace: str
    name: str

    @classmethod
    def of(cls, policy: Policy) -> "PolicyKey":
        return cls(policy.KIND.kind, policy.metadata.namespace if policy.KIND.namespaced else "", policy.metadata.name)

    @property
    def namespaced(self) -> bool:
        return self.kind == _NAMESPACED

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"


def claim_of(binding: Binding) -> PolicyKey | None:
    return _claim_in(binding.metadata.annotations, binding.metadata.namespace)


def read_claim(template: Template, existing: Binding | None) -> PolicyKey | None:
    """The binding's claim, or else the one that Karmada or a Lazy policy left on the template."""
    return (claim_of(existing) if existing else None) or _claim_in(template.annotations, template.key.namespace)


def claim_annotations(key: PolicyKey) -> dict[str, str]:
    if key.namespaced:
        return {keys.POLICY_NAMESPACE: key.namespace, keys.POLICY_NAME: key.name}
    return {keys.CLUSTER_POLICY_NAME: key.name}


def claim_labels(policy: Policy) -> dict[str, str]:
    # A policy in a file has neither the label nor a UID.
    return {policy.ID_LABEL: policy.permanent_id or derived_id(*PolicyKey.of(policy))}


def derived_id(*parts: str) -> str:
    """A UUID that is the same on every run, so that `plan` and the operator agree."""
    return str(uuid.uuid5(uuid.NAMESPACE_URL, "/".join(parts)))


def _claim_in(annotations: Mapping[str, str], namespace: str) -> PolicyKey | None:
    # The namespace annotation is not read: it can only be the object's own, or stale after a restore into another.
    if name := annotations.get(keys.POLICY_NAME):
        return PolicyKey(_NAMESPACED, namespace, name)
    if name := annotations.get(keys.CLUSTER_POLICY_NAME):
        return PolicyKey(_CLUSTER_WIDE, "", name)
    return None
