"""`activationPreference: Lazy`: a policy reaches a template only when its user next changes it.

What the template looked like before is kept in the API server, so a restart neither activates nor forgets anything:
on the binding if there is one, and else in an annotation on the template.
"""

from karmada_py.api import keys
from karmada_py.api.binding import Binding
from karmada_py.engine.detector.binding import recorded_revision
from karmada_py.engine.detector.claims import PolicyKey, claim_annotations, claim_of
from karmada_py.engine.detector.index import IndexedPolicy
from karmada_py.workloads.metadata import CLAIM_ANNOTATIONS
from karmada_py.workloads.template import Template


def is_as_bound(template: Template, existing: Binding | None) -> bool:
    """Whether some policy has placed the template, and the user has not changed it since."""
    if existing is None or existing.spec.placement is None:
        return False
    if revision := recorded_revision(existing):
        return revision == template.revision
    return existing.spec.replicas == template.replicas


def activates(template: Template, policy: IndexedPolicy, existing: Binding | None) -> bool:
    """For a template that is not as it was bound: whether the user changed it under this policy, not before."""
    if existing and claim_of(existing):
        return True
    if digest := template.annotations.get(keys.AWAITING_CHANGE):
        # The annotation may be that of an earlier policy, and the change older than this one.
        born = policy.policy.metadata.creation_timestamp
        return digest != template.digest and not (template.written and born and template.written < born)
    return _written_after(template, policy)


def awaiting_annotations(template: Template, policy: PolicyKey) -> dict[str, str | None]:
    """The changes to the template's annotations that claim it and record its digest. None removes one."""
    wanted = dict.fromkeys(CLAIM_ANNOTATIONS) | claim_annotations(policy) | {keys.AWAITING_CHANGE: template.digest}
    return {key: value for key, value in wanted.items() if template.annotations.get(key) != value}


def _written_after(template: Template, policy: IndexedPolicy) -> bool:
    written = template.written or template.created
    if written is None:
        return True
    if policy.edited is None:
        return False
    if written != policy.edited:
        return written > policy.edited
    # Times are whole seconds. Within one, the versions give the order, as long as both kinds share an etcd.
    versions = template.resource_version, policy.edited_version
    return not all(map(str.isdecimal, versions)) or int(versions[0]) > int(versions[1])
