"""Tells a template that was deleted and created again from one that was restored. Both have a new UID.

The Work tells which. If it has been on the host all along, and so has the template's CRD, then somebody deleted that
one template. It does no I/O.
"""

from karmada_py.api import keys
from karmada_py.engine.delivery.tracked_work import TrackedWork
from karmada_py.workloads.fields import dig
from karmada_py.workloads.interpreter.crd import Definition
from karmada_py.workloads.template import Template


def has_lost_its_crd(tracked: TrackedWork, definition: Definition | None) -> bool:
    """Whether the kind's CRD has been installed anew since the Work's template was last seen."""
    if definition is None:
        return False
    if recorded := tracked.state.crd_uid:
        return recorded != definition.uid
    created = tracked.work.metadata.creation_timestamp
    return created is None or created < definition.created


def is_replaced(tracked: TrackedWork, template: Template, definition: Definition | None) -> bool:
    """Whether the Work holds an earlier template of this name, which a user deleted."""
    if tracked.is_of(template.uid) or tracked.is_restored or has_lost_its_crd(tracked, definition):
        return False
    # Velero can restore one namespace into a host that still has its Works.
    return template.labels.get(keys.VELERO_RESTORE) in (
        None,
        dig(tracked.manifest, "metadata", "labels", keys.VELERO_RESTORE),
    )
