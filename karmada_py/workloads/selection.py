"""Whether a policy's `resourceSelectors` select a template, and how closely. Both families of policy rank by this."""

from collections.abc import Iterable
from enum import IntEnum

from karmada_py.api.policy import ResourceSelector
from karmada_py.workloads.template import Template


class SelectorSpecificity(IntEnum):
    """How closely a resource selector names a template: Karmada's implicit priority. NONE is false."""

    NONE = 0
    KIND = 1
    LABELS = 2
    NAME = 3


def specificity(selectors: Iterable[ResourceSelector], template: Template) -> SelectorSpecificity:
    """That of the best selector."""
    return max((_specificity(selector, template) for selector in selectors), default=SelectorSpecificity.NONE)


def _specificity(selector: ResourceSelector, template: Template) -> SelectorSpecificity:
    key = template.key
    if selector.kind != key.kind or selector.api_version != template.api_version:
        return SelectorSpecificity.NONE
    if selector.namespace not in ("", key.namespace):
        return SelectorSpecificity.NONE
    if selector.name:
        return SelectorSpecificity.NAME if selector.name == key.name else SelectorSpecificity.NONE
    if selector.label_selector is not None:
        return (
            SelectorSpecificity.LABELS if selector.label_selector.matches(template.labels) else SelectorSpecificity.NONE
        )
    return SelectorSpecificity.KIND
