"""Whether a policy's `resourceSelectors` select a template, and how closely. Both families of policy rank by this."""

from collections.abc import Iterable
from enum import IntEnum

from karmada_py.api.policy import ResourceSelector
from karmada_py.workloads.template import Template
from karmada_py.workloads.wildcard import covers, is_wildcard, why_left_on_host


class SelectorSpecificity(IntEnum):
    """How closely a resource selector names a template: Karmada's implicit priority. NONE is false.

    A wildcard ranks just below the same selector with the kind spelled out.
    """

    NONE = 0
    WILDCARD = 1
    KIND = 2
    WILDCARD_AND_LABELS = 3
    LABELS = 4
    WILDCARD_AND_NAME = 5
    NAME = 6

    @property
    def is_wildcard(self) -> bool:
        return self.name.startswith("WILDCARD")

    def __str__(self) -> str:
        return self.name.lower().replace("_", " ")


def specificity(selectors: Iterable[ResourceSelector], template: Template) -> SelectorSpecificity:
    """That of the best selector."""
    return max((_specificity(selector, template) for selector in selectors), default=SelectorSpecificity.NONE)


def _specificity(selector: ResourceSelector, template: Template) -> SelectorSpecificity:
    pattern, api = (selector.api_version, selector.kind), (template.api_version, template.key.kind)
    if pattern == api:
        return _by_metadata(selector, template)
    if is_wildcard(pattern) and covers(pattern, api, is_namespaced=bool(template.key.namespace)):
        how = SelectorSpecificity.NONE if why_left_on_host(template) else _by_metadata(selector, template)
        return how and SelectorSpecificity(how - 1)
    return SelectorSpecificity.NONE


def _by_metadata(selector: ResourceSelector, template: Template) -> SelectorSpecificity:
    key = template.key
    if selector.namespace not in ("", key.namespace):
        return SelectorSpecificity.NONE
    if selector.name:
        return SelectorSpecificity.NAME if selector.name == key.name else SelectorSpecificity.NONE
    if selector.label_selector is not None:
        return (
            SelectorSpecificity.LABELS if selector.label_selector.matches(template.labels) else SelectorSpecificity.NONE
        )
    return SelectorSpecificity.KIND
