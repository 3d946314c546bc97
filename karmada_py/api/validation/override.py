"""Karmada's rules for an override policy."""

from karmada_py.api.base import Model
from karmada_py.api.names import is_label_key, is_label_value
from karmada_py.api.override import (
    FieldOverrider,
    ImageOverrider,
    ImagePredicate,
    Overriders,
    OverrideSpec,
    PatchOperation,
    RuleWithCluster,
)
from karmada_py.api.validation.rule import Rule, field_selector_rule, filled

_OVERRIDERS = {name: field.alias for name, field in Overriders.model_fields.items()}


def _pointer_rule(model: type[Model], field: str) -> Rule:
    return Rule(
        model,
        field,
        "must be a JSON pointer, which starts with '/'",
        cel="self == '' || self.startsWith('/')",
        holds=lambda pointer: pointer == "" or pointer.startswith("/"),
    )


RULES = (
    Rule(
        OverrideSpec,
        "",
        "overrideRules cannot be mixed with the older targetCluster and overriders",
        cel=f"!{filled('self.overrideRules')} || !(has(self.targetCluster) || (has(self.overriders) && ("
        + " || ".join(filled(f"self.overriders.{alias}") for alias in _OVERRIDERS.values())
        + ")))",
        holds=lambda spec: (
            not spec.override_rules
            or not (spec.target_cluster or any(getattr(spec.overriders, name) for name in _OVERRIDERS))
        ),
    ),
    field_selector_rule(OverrideSpec, "target_cluster"),
    field_selector_rule(RuleWithCluster, "target_cluster"),
    Rule(
        ImageOverrider,
        "",
        "includeInitContainers cannot be mixed with a predicate, which picks one image",
        cel="!(has(self.predicate) && has(self.includeInitContainers) && self.includeInitContainers)",
        holds=lambda overrider: not (overrider.predicate and overrider.include_init_containers),
    ),
    _pointer_rule(ImagePredicate, "path"),
    _pointer_rule(FieldOverrider, "field_path"),
    _pointer_rule(PatchOperation, "sub_path"),
    Rule(
        FieldOverrider,
        "",
        "exactly one of json and yaml must be set",
        cel=f"{filled('self.json')} != {filled('self.yaml')}",
        holds=lambda overrider: bool(overrider.json_patch) != bool(overrider.yaml_patch),
    ),
    # CEL cannot see a field that has no type.
    Rule(
        PatchOperation,
        "",
        "add and replace need a value, and remove takes none",
        cel=None,
        holds=lambda patch: (patch.operator == "remove") == (patch.value is None),
    ),
    # Maps in lists in lists fit CEL's cost budget only under bounds that real policies would hit.
    Rule(
        Overriders,
        "labels_overrider",
        "holds a key or a value that a label cannot have",
        cel=None,
        holds=lambda changes: all(
            is_label_key(key) and is_label_value(value) for change in changes for key, value in change.value.items()
        ),
    ),
    Rule(
        Overriders,
        "annotations_overrider",
        "holds a key that an annotation cannot have",
        cel=None,
        holds=lambda changes: all(is_label_key(key.lower()) for change in changes for key in change.value),
    ),
)
