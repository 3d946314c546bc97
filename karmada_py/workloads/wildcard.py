"""What a resource selector with "*" for its apiVersion or kind stands for, and what it leaves on the host."""

from collections.abc import Iterable

from karmada_py.api.policy import WILDCARD
from karmada_py.workloads.fields import group_of
from karmada_py.workloads.template import Api, Template

_HOST_KINDS = frozenset(
    {
        ("", "Endpoints"),
        ("", "Event"),
        ("apps", "ControllerRevision"),
        ("argoproj.io", "AppProject"),
        ("argoproj.io", "Application"),
        ("argoproj.io", "ApplicationSet"),
        ("coordination.k8s.io", "Lease"),
        ("coordination.k8s.io", "LeaseCandidate"),
        ("discovery.k8s.io", "EndpointSlice"),
        ("events.k8s.io", "Event"),
        ("storage.k8s.io", "CSIStorageCapacity"),
    }
)
_HOST_GROUP_SUFFIXES = (".karmada.io", ".karmada-py.io", ".toolkit.fluxcd.io")
_HOST_OBJECTS = frozenset(
    {
        ("", "ConfigMap", "istio-ca-root-cert"),
        ("", "ConfigMap", "kube-root-ca.crt"),
        ("", "ConfigMap", "openshift-service-ca.crt"),
        ("", "ServiceAccount", "default"),
    }
)
_API_SERVER = ("", "Service", "default", "kubernetes")
_HELM_RELEASE_PREFIX = "sh.helm.release.v1."


def is_wildcard(api: Api) -> bool:
    return WILDCARD in api


def covers(pattern: Api, api: Api, *, is_namespaced: bool) -> bool:
    """Whether a wildcard selector's apiVersion and kind take in this kind."""
    if pattern[0] not in (WILDCARD, api[0]):
        return False
    if pattern[1] != WILDCARD:
        return pattern[1] == api[1]
    return is_namespaced and not _is_host_kind(group_of(api[0]), api[1])


def expand(patterns: Iterable[Api], served: Iterable[tuple[Api, bool]]) -> set[Api]:
    """The kinds that selectors name or cover, each covered kind in one version.

    `served` gives each kind that can be watched and whether it is namespaced, with a group's preferred version first.
    """
    apis, served = set[Api](), list(served)
    for pattern in set(patterns):
        if not is_wildcard(pattern):
            apis.add(pattern)
            continue
        covered = [api for api, is_namespaced in served if covers(pattern, api, is_namespaced=is_namespaced)]
        apis.update({(group_of(api[0]), api[1]): api for api in reversed(covered)}.values())
    return apis


def why_left_on_host(template: Template) -> str:
    """Why no wildcard selects this object, if none does. A selector that names its apiVersion and kind still can."""
    group, kind, _, name = key = template.key
    if template.owner:
        return f"it was made by {template.owner.kind} {template.owner.name}"
    if not group and kind in ("ConfigMap", "Secret") and name.startswith(_HELM_RELEASE_PREFIX):
        return "it is Helm's record of a release on the host"
    if (group, kind, name) in _HOST_OBJECTS or key == _API_SERVER:
        return "each cluster makes its own"
    return ""


def why_wildcards_skip(template: Template) -> str:
    """Why `{apiVersion: "*", kind: "*"}` does not select this object, if it does not."""
    if not template.key.namespace:
        return "it is cluster-scoped"
    return "its kind belongs to the host" if _is_host_kind(*template.key[:2]) else why_left_on_host(template)


def _is_host_kind(group: str, kind: str) -> bool:
    return (group, kind) in _HOST_KINDS or group.endswith(_HOST_GROUP_SUFFIXES)
