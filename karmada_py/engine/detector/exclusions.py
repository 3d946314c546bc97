"""The objects that no policy may select, however wide its selectors are."""

import re

from karmada_py.api import keys
from karmada_py.api.config import DetectorSettings
from karmada_py.workloads.fields import group_of
from karmada_py.workloads.interpreter.traits import is_built_in
from karmada_py.workloads.template import Template, TemplateKey

_RESERVED_NAMESPACES = re.compile(r"karmada-system|karmada-cluster|karmada-es-.*")
_AUTHENTICATION = TemplateKey("", "ConfigMap", "kube-system", "extension-apiserver-authentication")
_KARMADA_GROUPS = ("cluster", "policy", "work", "config", "networking", "autoscaling", "remedy", "apps")
_CONTROL_GROUPS = frozenset({"scheduling.karmada-py.io", *(f"{name}.karmada.io" for name in _KARMADA_GROUPS)})
_LOCAL_APIS = "v1/Event;events.k8s.io;coordination.k8s.io"

_VERSION = re.compile(r"v\d+(?:(?:alpha|beta)\d+)?")
_API_ENTRY = re.compile(
    rf"(?:(?P<core>v1)|(?P<group>[a-z0-9][a-z0-9.-]*)(?:/(?P<version>{_VERSION.pattern}))?)"
    r"(?:/(?P<kinds>[A-Z]\w*(?:\s*,\s*[A-Z]\w*)*))?"
)

_Api = tuple[str, str | None, str | None]
"""A group, a version and a kind. None stands for all."""


class Exclusions:
    """The namespaces, kinds and objects that are never propagated."""

    def __init__(self, settings: DetectorSettings | None = None) -> None:
        """Raises ValueError, naming the entry, if a skipped namespace or API cannot be read."""
        settings = settings or DetectorSettings()
        self._namespaces = tuple(map(_compile, settings.skipped_namespaces))
        self._skipped_apis = _parse_apis(settings.skipped_apis)
        self._local_apis = _parse_apis(_LOCAL_APIS)

    def namespace_reason(self, namespace: str) -> str | None:
        if _RESERVED_NAMESPACES.fullmatch(namespace):
            return f"the namespace {namespace} is reserved for the control plane"
        for pattern in self._namespaces:
            if namespace and pattern.fullmatch(namespace):
                return f"the namespace {namespace} matches {pattern.pattern} in --skipped-propagating-namespaces"
        return None

    def kind_reason(self, api_version: str, kind: str) -> str | None:
        """Why the kind is never propagated, and so need not be watched."""
        group, _, version = api_version.rpartition("/")
        spellings = ((group, None, None), (group, version, None), (group, version, kind))
        if group in _CONTROL_GROUPS:
            return f"{api_version} {kind} belongs to the control plane"
        if not self._local_apis.isdisjoint(spellings):
            return f"{api_version} {kind} has meaning only in the cluster that made it"
        if not self._skipped_apis.isdisjoint(spellings):
            return f"{api_version} {kind} is in --skipped-propagating-apis"
        return None

    def reason(self, template: Template) -> str | None:
        """Why the template is never propagated, or None if a policy may select it."""
        key, owner = template.key, template.owner
        namespace = key.name if (key.group, key.kind) == ("", "Namespace") else key.namespace
        if reason := self.kind_reason(template.api_version, key.kind) or self.namespace_reason(namespace):
            return reason
        if key == _AUTHENTICATION:
            return "it holds the host's own authentication settings"
        if claimant := template.labels.get(keys.CLAIMED_BY):
            return f"its label {keys.CLAIMED_BY} gives it to {claimant}"
        if owner and is_built_in(group_of(owner.api_version)):
            return f"it was made by {owner.kind} {owner.name}, which makes its own on each member"
        return None


def _compile(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise ValueError(
            f"--skipped-propagating-namespaces or detector.skippedNamespaces: {pattern!r} is no regular expression: "
            f"{error}"
        ) from None


def _parse_apis(text: str) -> frozenset[_Api]:
    apis: set[_Api] = set()
    for entry in filter(None, map(str.strip, text.split(";"))):
        found = _API_ENTRY.fullmatch(entry)
        if found is None or (found["kinds"] and not (found["core"] or found["version"])):
            raise ValueError(
                f"--skipped-propagating-apis or detector.skippedApis: cannot read {entry!r}; separate entries with "
                "semicolons and write each as group, group/version, group/version/Kind1,Kind2 or v1/Kind"
            )
        kinds = [kind.strip() for kind in found["kinds"].split(",")] if found["kinds"] else [None]
        apis.update((found["group"] or "", found["core"] or found["version"], kind) for kind in kinds)
    return frozenset(apis)
