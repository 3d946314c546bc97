"""What the admission webhook would make of the policies in files."""

from collections.abc import Sequence

from karmada_py.api.base import Json
from karmada_py.api.config import OperatorConfig
from karmada_py.api.meta import Resource
from karmada_py.api.policy import Policy
from karmada_py.engine.detector import PolicyKey
from karmada_py.engine.detector.admission import NameRule, Verdict
from karmada_py.engine.simulation.objects import Object, Objects, by_key, key_of
from karmada_py.workloads.fields import dig
from karmada_py.workloads.template import TemplateKey


def admit(
    changes: Sequence[Object], stored: Objects, config: OperatorConfig, renamed: dict[PolicyKey, Verdict]
) -> Sequence[Object]:
    """The changes as they would be stored. `renamed` is told of each policy that gets another scheduler name."""
    if not config.admission.enabled:
        return changes
    rule, known = NameRule(config.admission.filtering, config.profiles), stored | by_key(changes)

    def admitted(policy: Policy) -> Policy:
        requested, namespace = policy.spec.scheduler_name, policy.metadata.namespace
        if old := stored.get(key_of(policy)):
            verdict = rule.on_update(requested, dig(_raw(old), "spec", "schedulerName") or "")
        else:
            holder = _raw(known.get(TemplateKey("", "Namespace", "", namespace), {}))
            verdict = rule.on_create(requested, namespace, dig(holder, "metadata", "annotations") or {})
        if verdict.scheduler_name == requested:
            renamed.pop(PolicyKey.of(policy), None)
            return policy
        renamed[PolicyKey.of(policy)] = verdict
        return policy.replace(spec=policy.spec.replace(scheduler_name=verdict.scheduler_name))

    # A policy that was saved from a server has been through admission already.
    return [admitted(c) if isinstance(c, Policy) and not c.metadata.resource_version else c for c in changes]


def _raw(obj: Object) -> Json:
    return obj.to_json() if isinstance(obj, Resource) else obj
