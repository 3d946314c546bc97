"""The names on which the commands that join and unjoin a member and the controllers that serve it agree."""

import re

from karmada_py.api import keys
from karmada_py.api.cluster import Cluster

CREDENTIALS_NAMESPACE = "karmada-cluster"
TOKEN_KEY = "token"
CA_KEY = "caBundle"
READY = "Ready"

MAX_NAME_LENGTH = 48
_DNS_LABEL = re.compile(r"[a-z0-9]([-a-z0-9]*[a-z0-9])?")


def is_valid_member_name(name: str) -> bool:
    """Karmada's rule, which leaves room for the prefix of the execution namespace."""
    return len(name) <= MAX_NAME_LENGTH and _DNS_LABEL.fullmatch(name) is not None


def execution_namespace(cluster_name: str) -> str:
    """The host namespace that holds a member's Works."""
    return f"karmada-es-{cluster_name}"


def keeps_workloads(cluster: Cluster) -> bool:
    return cluster.metadata.annotations.get(keys.KEEP_WORKLOADS) == "true"
