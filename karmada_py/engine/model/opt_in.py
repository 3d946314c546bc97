"""Which effects of a popular kind's built-in rule apply to a workload. One from before the rule waits for an edit.

The binding records the effects that apply, not those that wait, so none can act before the detector has seen it.
"""

from enum import StrEnum

from karmada_py.api.binding import Binding
from karmada_py.engine.model.binding_state import BindingState
from karmada_py.workloads.fields import group_of
from karmada_py.workloads.interpreter.built_in import is_project_kind
from karmada_py.workloads.template import Template


class Effect(StrEnum):
    """What a rule does that could disturb a running workload."""

    DEPENDENCIES = "dependencies"
    """The objects that the rule says it needs are delivered with it, and may overwrite a member's own."""
    FAILOVER = "failover"
    """Application failover acts on its health."""
    QUOTA = "quota"
    """Its size is the one that the rule reads, and counts in its quotas."""


def awaits_opt_in(binding: Binding, effect: Effect) -> bool:
    resource = binding.spec.resource
    if not is_project_kind(group_of(resource.api_version), resource.kind):
        return False
    state = BindingState.of(binding)
    return state.template_revision is not None and effect not in state.opted_in


def effects_for(template: Template, existing: Binding | None) -> set[str]:
    """What the detector records for a popular kind."""
    if existing is None or not existing.spec.clusters + existing.spec.graceful_eviction_tasks:
        return set(Effect)  # nothing runs yet
    state = BindingState.of(existing)
    if state.template_revision != template.revision and not state.is_template_held:
        return set(Effect)
    return {*state.opted_in, Effect.FAILOVER} if template.is_health_declared else set(state.opted_in)
