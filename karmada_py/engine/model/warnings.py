"""What is wrong with a placement that stays all the same, since mending it would disturb what runs."""

from typing import NamedTuple

from karmada_py.api.binding import Binding
from karmada_py.engine.model.components import is_periodic
from karmada_py.engine.model.indexed_jobs import INDEXED_JOB_DIVIDED, division_warning
from karmada_py.engine.model.request import Request

SEVERAL_COPIES = "SeveralCopies"
WARNING_TYPES = frozenset((INDEXED_JOB_DIVIDED, SEVERAL_COPIES))


class PlacementWarning(NamedTuple):
    """A condition of the binding, which is an Event as well."""

    type: str
    reason: str
    message: str


def warning_of(binding: Binding) -> PlacementWarning | None:
    spec = binding.spec
    if spec.components and len(spec.clusters) > 1 and Request.of(binding).is_single:
        harm = "fires in each of them" if is_periodic(binding) else "runs whole in each of them"
        message = (
            f"Its policy is Divided, but this {spec.resource.kind} is already on {len(spec.clusters)} clusters, and"
            f" {harm}. Edit the policy's placement or request a reschedule to keep only one copy."
        )
        return PlacementWarning(SEVERAL_COPIES, "AlreadyCopied", message)
    message = division_warning(binding)
    return PlacementWarning(INDEXED_JOB_DIVIDED, "AlreadyDivided", message) if message else None
