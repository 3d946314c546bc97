"""An Indexed Job is divided only if its policy opts in, since each part counts its indexes from 0."""

from karmada_py.api.binding import Binding
from karmada_py.engine.model.binding_state import BindingState

INDEXED_JOB_DIVIDED = "IndexedJobDivided"
"""The condition, and the Event, of one that is divided all the same."""


def stays_whole(binding: Binding) -> bool:
    """A Job's `completions` cannot change, so parts that exist already cannot be put together."""
    return _lacks_offsets(binding) and not is_in_parts(binding)


def division_warning(binding: Binding) -> str:
    """Empty unless this is an Indexed Job in parts that have no offsets."""
    if not _lacks_offsets(binding) or not is_in_parts(binding):
        return ""
    return (
        "This Indexed Job is divided among clusters, and each part counts its indexes from 0, so some indexes run more "
        "than once and others never. Delete it and create it again to have it run whole on one cluster."
    )


def is_in_parts(binding: Binding) -> bool:
    """Whether several clusters each have a part of the workload, counting a part that is failing over."""
    spec = binding.spec
    holders = [each for each in spec.clusters if each.replicas] or spec.clusters
    is_part_moving = any(
        len(task.clusters_before_failover) > 1 and 0 < (task.replicas or 0) < spec.replicas
        for task in spec.graceful_eviction_tasks
    )
    return (len(holders) > 1 or is_part_moving) and _was_divided(binding)


def _lacks_offsets(binding: Binding) -> bool:
    state = BindingState.of(binding)
    return state.is_indexed and not state.divides_indexes


def _was_divided(binding: Binding) -> bool:
    """By the placement that was last carried out, since the policy may have been edited since."""
    if (applied := BindingState.of(binding).applied_placement) is None:
        return any(each.replicas != binding.spec.replicas for each in binding.spec.clusters)
    scheduling = applied.replica_scheduling
    return scheduling is not None and scheduling.replica_scheduling_type == "Divided"
