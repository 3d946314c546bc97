"""The labels and annotations on a template that its user did not write."""

from collections.abc import Mapping

from karmada_py.api import keys

CLAIM_LABELS = (keys.POLICY_ID, keys.CLUSTER_POLICY_ID)
CLAIM_ANNOTATIONS = (keys.POLICY_NAMESPACE, keys.POLICY_NAME, keys.CLUSTER_POLICY_NAME)

_BOOKKEEPING = frozenset(
    {
        *CLAIM_LABELS,
        *CLAIM_ANNOTATIONS,
        keys.AWAITING_CHANGE,
        "batch.kubernetes.io/job-tracking",
        "deployment.kubernetes.io/revision",
        "deployment.kubernetes.io/revision-history",
        "deprecated.daemonset.template.generation",
        keys.LAST_APPLIED,
        "pv.kubernetes.io/bind-completed",
        "pv.kubernetes.io/bound-by-controller",
        "volume.beta.kubernetes.io/storage-provisioner",
        "volume.kubernetes.io/selected-node",
        "volume.kubernetes.io/storage-provisioner",
    }
)


def without_bookkeeping(entries: Mapping[str, str]) -> dict[str, str]:
    """What is left is the user's: a change to it is a change to the template, and it goes to the members."""
    return {key: value for key, value in entries.items() if key not in _BOOKKEEPING}
