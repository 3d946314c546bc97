"""Which override policies apply to a template, in what order, and the record of what they did."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

import orjson

from karmada_py.api import keys
from karmada_py.api.base import Json
from karmada_py.api.override import Override, Overriders
from karmada_py.api.placement import ClusterAffinity
from karmada_py.workloads.fields import copy_of, dig, group_kind
from karmada_py.workloads.interpreter.chain import Interpreter
from karmada_py.workloads.interpreter.traits import SECRET
from karmada_py.workloads.member_state import ORIGIN_ANNOTATIONS
from karmada_py.workloads.overrides.overriders import Editor
from karmada_py.workloads.overrides.patching import CannotOverride, patched, text_at
from karmada_py.workloads.selection import SelectorSpecificity, specificity
from karmada_py.workloads.template import Template

# All the annotations of an object may take 256 KiB together.
_LARGEST_RECORD = 64 * 1024


class OverrideFailed(Exception):
    """An override cannot be applied. The message names the policy, rule and overrider, and holds no value."""


@dataclass(frozen=True, slots=True)
class Overridden:
    """A manifest after its overrides, with the record of which ones applied."""

    manifest: Json = field(repr=False)
    annotations: dict[str, str]
    """For the Work: the policies that applied, with their overriders unless the object is a Secret."""
    warnings: tuple[str, ...] = ()
    """A sentence for each init container that a Registry override leaves behind."""


def applicable_overrides(template: Template, policies: Iterable[Override]) -> list[Override]:
    """The policies that select the template, in the order in which they apply, so that a later one wins."""
    ranked = [(how, policy) for policy in policies if (how := _specificity(policy, template))]
    ranked.sort(key=lambda each: (each[1].KIND.namespaced, each[0], each[1].metadata.name))
    return [policy for _, policy in ranked]


def apply_overrides(
    manifest: Json,
    policies: Iterable[Override],
    selects_cluster: Callable[[ClusterAffinity], bool],
    interpreter: Interpreter,
    delivered: Json | None = None,
) -> Overridden:
    """Applies what `applicable_overrides` gave to a copy of one member's manifest. Raises OverrideFailed.

    `delivered` is the manifest that the member has now, if any.
    """
    rules = [
        (policy, index, rule.overriders)
        for policy in policies
        for index, rule in enumerate(policy.spec.rules)
        if rule.target_cluster is None or selects_cluster(rule.target_cluster)
    ]
    if not rules:
        return Overridden(manifest, {})
    editor = _edited(manifest, rules, interpreter)
    # A YAML document that was delivered with needless quotes keeps them until it changes, since new text restarts pods.
    documents = {each.field_path for *_, overriders in rules for each in overriders.field_overrider if each.yaml_patch}
    if delivered and (changed := [at for at in documents if _text(delivered, at) != _text(editor.manifest, at)]):
        quoted = _edited(manifest, rules, interpreter, quotes_freely=True).manifest
        for pointer in changed:
            if (text := _text(delivered, pointer)) == _text(quoted, pointer):
                editor.manifest = patched(editor.manifest, "replace", pointer, text)
    # An override may replace all the annotations, but status collection relies on these.
    origin = {key: value for key in ORIGIN_ANNOTATIONS if (value := dig(manifest, "metadata", "annotations", key))}
    editor.manifest["metadata"]["annotations"] |= origin
    applied = [(policy, overriders) for policy, _, overriders in rules]
    record = _record(applied, secret=group_kind(manifest) == SECRET)
    return Overridden(editor.manifest, record, editor.init_images.warnings())


def recorded_policies(annotations: Mapping[str, str]) -> list[str]:
    """The kind and name of each policy in a Work's record. Anyone may edit that, so one that is malformed is empty."""
    kinds = {keys.APPLIED_CLUSTER_OVERRIDES: "ClusterOverridePolicy", keys.APPLIED_OVERRIDES: "OverridePolicy"}
    try:
        records = {kind: orjson.loads(annotations.get(key, "[]")) for key, kind in kinds.items()}
        return list(dict.fromkeys(f"{kind} {item['policyName']}" for kind, items in records.items() for item in items))
    except (ValueError, TypeError, LookupError):
        return []


def _edited(
    manifest: Json,
    rules: Iterable[tuple[Override, int, Overriders]],
    interpreter: Interpreter,
    *,
    quotes_freely: bool = False,
) -> Editor:
    editor = Editor(copy_of(manifest), interpreter.rule_for(manifest).pod_spec, quotes_freely=quotes_freely)
    for policy, index, overriders in rules:
        name = f"{policy.KIND.kind} {'/'.join(filter(None, (policy.metadata.namespace, policy.metadata.name)))}"
        try:
            editor.apply(overriders, name)
        except CannotOverride as error:
            rule = f"overrideRules[{index}]" if policy.spec.override_rules else "overriders"
            raise OverrideFailed(f"{name}, {rule}, {error}") from None
    return editor


def _text(manifest: Json, pointer: str) -> str | None:
    try:
        return text_at(manifest, pointer)
    except CannotOverride:
        return None


def _specificity(policy: Override, template: Template) -> SelectorSpecificity:
    if policy.metadata.deletion_timestamp:
        return SelectorSpecificity.NONE
    if policy.KIND.namespaced and not (template.key.namespace and template.key.namespace == policy.metadata.namespace):
        return SelectorSpecificity.NONE
    return (
        specificity(policy.spec.resource_selectors, template)
        if policy.spec.resource_selectors
        else SelectorSpecificity.KIND
    )


def _record(applied: list[tuple[Override, Overriders]], *, secret: bool) -> dict[str, str]:
    annotations = {}
    for key, namespaced in ((keys.APPLIED_CLUSTER_OVERRIDES, False), (keys.APPLIED_OVERRIDES, True)):
        items = [
            {"policyName": policy.metadata.name, "overriders": overriders.to_json()}
            for policy, overriders in applied
            if policy.KIND.namespaced == namespaced
        ]
        if secret or len(orjson.dumps(items)) > _LARGEST_RECORD:
            items = [item | {"overriders": {}} for item in items]
        if items:
            annotations[key] = orjson.dumps(items, option=orjson.OPT_SORT_KEYS).decode()
    return annotations
