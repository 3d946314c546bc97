"""Lets an extender write a placement, and checks that it did."""

import logging
from collections.abc import Sequence

from karmada_py.api.binding import Binding
from karmada_py.api.conditions import SCHEDULED
from karmada_py.api.config.extenders import Extender
from karmada_py.api.meta import find_condition, set_condition
from karmada_py.controllers.placement.extenders.client import ExtenderFailed
from karmada_py.controllers.placement.extenders.clients import ExtenderClients
from karmada_py.engine.model.request import targets_of
from karmada_py.informers.bindings import BindingInformer
from karmada_py.kube.errors import Conflict

log = logging.getLogger(__name__)


async def bind_through(
    binders: Sequence[Extender], extenders: ExtenderClients, bindings: BindingInformer, before: Binding, wanted: Binding
) -> tuple[Binding, Binding]:
    """Returns the binding as it is now stored, and as it should be once our own annotations are on it.

    Raises ExtenderFailed. Only if every binder is ignorable and fails is the placement left for the caller to write.
    """
    stored, clusters = before, targets_of(wanted)
    for binder in binders:
        try:
            try:
                await extenders.client(binder).bind(stored, clusters)
            finally:
                stored = await bindings.refresh(before)
            if targets_of(stored) != clusters:
                raise ExtenderFailed(
                    binder, "bind", "it reported success, but the binding does not have that placement"
                )
            break
        except ExtenderFailed as error:
            if not binder.ignorable:
                raise
            log.warning("%s; carrying on without it", error)
    if stored.spec.replace(clusters=()) != before.spec.replace(clusters=()):
        raise Conflict(f"{before.metadata.name} was edited while it was being bound", 409, {})
    return stored, _rebased(wanted, before, stored)


def _rebased(wanted: Binding, before: Binding, stored: Binding) -> Binding:
    """Our changes from `before` to `wanted`, on top of what the binder and others have written since."""
    old, new = before.metadata.annotations, wanted.metadata.annotations
    kept = {key: text for key, text in stored.metadata.annotations.items() if key in new or key not in old}
    annotations = kept | dict(new.items() - old.items())
    conditions = stored.status.conditions
    if scheduled := find_condition(wanted.status.conditions, SCHEDULED):
        conditions = set_condition(conditions, scheduled)
    return stored.replace(
        metadata=stored.metadata.replace(annotations=annotations),
        spec=stored.spec if targets_of(stored) == targets_of(wanted) else wanted.spec,
        status=wanted.status.replace(conditions=conditions, aggregated_status=stored.status.aggregated_status),
    )
