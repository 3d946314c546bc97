"""What a binding forgets when its template was deleted and created again, and the binding outlived that."""

from datetime import timedelta

from karmada_py.api import keys
from karmada_py.api.binding import Binding
from karmada_py.engine.model.binding_state import BindingState
from karmada_py.engine.model.indexed_jobs import is_in_parts
from karmada_py.engine.model.request import Mobility, mobility_of
from karmada_py.workloads.template import Template

_CREATION_TAKES = timedelta(seconds=5)


def inherited(template: Template, binding: Binding) -> Binding:
    """The binding, without its placement if that was an earlier object's and cannot serve this one.

    Finished work holds no quota and is exempt from failover, so its place says nothing of where new work may run.
    """
    if not _succeeds(template, binding):
        return binding
    if mobility_of(binding) is not Mobility.FINISHED and not (template.is_indexed and is_in_parts(binding)):
        return binding
    state = BindingState.of(binding)
    state.forget_placement()
    return state.written_to(binding).replace(
        spec=binding.spec.replace(clusters=(), graceful_eviction_tasks=()),
        status=binding.status.replace(scheduler_observing_affinity_name=""),
    )


def _succeeds(template: Template, binding: Binding) -> bool:
    """A restore from a backup gives a template a new UID too, and must move nothing. In doubt, it was that."""
    old_uid = binding.spec.resource.uid
    if (
        not (old_uid and template.uid)
        or old_uid == template.uid
        or template.finished
        or keys.VELERO_RESTORE in template.labels
    ):
        return False
    # A restored binding has lost its owner or its status, or has a status that is older than itself.
    is_owned = any(owner.uid == old_uid for owner in binding.metadata.owner_references)
    created, scheduled = binding.metadata.creation_timestamp, binding.status.last_scheduled_time
    return is_owned and scheduled is not None and (created is None or created <= scheduled + _CREATION_TAKES)
