"""Carries state across a failover: `statePreservation` turns fields of the old object's status into labels."""

import re

from karmada_py.api.base import Json
from karmada_py.api.failover import StatePreservation
from karmada_py.api.jsonpath import as_text, parse_path
from karmada_py.api.names import is_label_value

_EXPRESSION = re.compile(r"\{[^{}]*\}")


class StateNotPreserved(ValueError):
    """A rule gives no label. Failing over regardless would start the workload without its state."""


def preserved_labels(preservation: StatePreservation, status: Json | None) -> dict[str, str]:
    """Paths start at the status, as in `{.jobStatus.id}`."""
    labels = {}
    for rule in preservation.rules:
        try:
            labels[rule.alias_label_name] = _render(rule.json_path, status)
        except ValueError as error:
            raise StateNotPreserved(f"cannot preserve {rule.alias_label_name}: {error}") from None
    return labels


def _render(template: str, status: Json | None) -> str:
    def value_of(path: str) -> str:
        found = parse_path(path).find(status)
        if len(found) != 1:
            raise ValueError(f"{path} matches {len(found)} fields of the status, not one")
        return as_text(found[0])

    text = _EXPRESSION.sub(lambda found: value_of(found[0]), template) if "{" in template else value_of(template)
    if not is_label_value(text):
        raise ValueError(f"{template} does not give a valid label value")
    return text
