"""The success Events of a template whose policy has been applied."""

from karmada_py.api.binding import Binding
from karmada_py.engine.detector import claim_of
from karmada_py.engine.model.binding_state import BindingState
from karmada_py.informers.bindings import BindingInformer, template_of, template_subject
from karmada_py.informers.policies import PolicyInformer
from karmada_py.informers.templates import TemplateInformer
from karmada_py.kube.events import EventRecorder
from karmada_py.kube.resource import Key

_NOT_THE_DETECTORS = frozenset({"clusters", "required_by", "graceful_eviction_tasks", "reschedule_triggered_at"})


class PolicyEvents:
    """Tells each template when the detector has brought its binding up to date with it and its policy."""

    def __init__(
        self, events: EventRecorder, bindings: BindingInformer, templates: TemplateInformer, policies: PolicyInformer
    ) -> None:
        self._events, self._templates, self._policies = events, templates, policies
        self._is_leading = False
        bindings.subscribe(self._on_binding)

    async def run(self) -> None:
        self._is_leading = True

    def _on_binding(self, _: Key, old: Binding | None, new: Binding | None) -> None:
        if not self._is_leading or new is None or (claim := claim_of(new)) is None:
            return
        template = self._templates.get(template_of(new), new.spec.resource.api_version)
        if template is None or BindingState.of(new).template_revision != template.revision:
            return  # a quota holds the edit back, or there is a newer one
        if old and _detectors_part(old) == _detectors_part(new):
            policy = self._policies.get(Key(claim.namespace, claim.name))
            if claim == claim_of(old) or policy is None or policy.spec.activation_preference == "Lazy":
                return
        subject, version = template_subject(new), new.metadata.resource_version
        self._events.success(subject, "ApplyPolicySucceed", f"{claim} is applied", version=version)
        if self._templates.interpreter.rule_of(template).revise_replicas or template.requirements or template.replicas:
            self._events.success(subject, "GetReplicasSucceed", f"Replicas: {template.replicas}", version=version)


def _detectors_part(binding: Binding) -> object:
    spec = {name: value for name, value in binding.spec if name not in _NOT_THE_DETECTORS}
    return spec, BindingState.of(binding).template_revision
