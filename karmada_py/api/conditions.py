"""What a binding's status says about its scheduling."""

from karmada_py.api.binding import Binding
from karmada_py.api.meta import find_condition

SCHEDULED = "Scheduled"
"""The type of the condition in which the scheduler gives its last result."""
FULLY_APPLIED = "FullyApplied"
"""The type of the condition that says whether every cluster has the present template."""


def is_observed_by_scheduler(binding: Binding) -> bool:
    """Whether the scheduler has seen this generation of the binding."""
    return binding.status.scheduler_observed_generation == binding.metadata.generation


def is_scheduled(binding: Binding) -> bool:
    """Whether this generation of the binding has a complete placement."""
    condition = find_condition(binding.status.conditions, SCHEDULED)
    return condition is not None and condition.status == "True" and is_observed_by_scheduler(binding)
