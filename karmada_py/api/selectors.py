"""Selecting objects by their labels, and clusters by their provider, region and zones."""

from collections.abc import Collection, Mapping
from typing import Annotated

from pydantic import ConfigDict, Field

from karmada_py.api.base import InCrd, Model
from karmada_py.api.names import is_label_key, is_label_value


class _Requirement(Model):
    """One requirement of a label selector."""

    key: str
    """The label or field to look at."""
    operator: str
    """In, NotIn, Exists or DoesNotExist."""
    values: tuple[str, ...] = ()
    """What In and NotIn compare with."""

    @property
    def is_well_formed(self) -> bool:
        return self.operator in (("In", "NotIn") if self.values else ("Exists", "DoesNotExist"))

    def holds_for(self, actual: Collection[str]) -> bool:
        """`actual` is what the object has under the key: nothing, one value, or several zones."""
        match self.operator:
            case "In":
                return any(value in self.values for value in actual)
            case "NotIn":
                return not any(value in self.values for value in actual)
            case "Exists":
                return bool(actual)
            case "DoesNotExist":
                return not actual
        return False


class LabelSelectorRequirement(_Requirement):
    """A test of one label."""


class NodeSelectorRequirement(_Requirement):
    """A test of one label or field."""


class LabelSelector(Model):
    """Selects the objects that pass all of its tests. With no tests, it selects everything."""

    # Server-side apply replaces a selector whole: a merge of two would select what neither author meant.
    model_config = ConfigDict(json_schema_extra={"x-kubernetes-map-type": "atomic"})

    match_labels: dict[str, str] = Field(default_factory=dict)
    """Labels that must be present with these values."""
    match_expressions: tuple[LabelSelectorRequirement, ...] = ()
    """Further tests of labels."""

    @property
    def is_valid(self) -> bool:
        """Whether Kubernetes could parse it."""
        return all(is_label_key(key) and is_label_value(value) for key, value in self.match_labels.items()) and all(
            test.is_well_formed and is_label_key(test.key) and all(map(is_label_value, test.values))
            for test in self.match_expressions
        )

    def matches(self, labels: Mapping[str, str]) -> bool:
        """A selector that is not valid matches nothing."""
        return (
            self.match_labels.items() <= labels.items()
            and all(test.holds_for([labels[test.key]] if test.key in labels else []) for test in self.match_expressions)
            and self.is_valid
        )


class FieldSelector(Model):
    """Selects clusters by where they are."""

    match_expressions: Annotated[tuple[NodeSelectorRequirement, ...], InCrd(maxItems=32)] = ()
    """Tests of `provider`, `region` or `zone`, with In or NotIn. All must pass."""
