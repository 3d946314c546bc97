"""Override policies of both kinds."""

from typing import NamedTuple

from karmada_py.api.override import ClusterOverridePolicy, OverridePolicy
from karmada_py.kube.informer import Informer


class OverrideInformers(NamedTuple):
    """The informers of OverridePolicies and of ClusterOverridePolicies."""

    namespaced: Informer[OverridePolicy]
    cluster_wide: Informer[ClusterOverridePolicy]
