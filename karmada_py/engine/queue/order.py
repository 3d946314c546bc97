"""The order in which workloads are scheduled: by `schedulePriority`, then oldest first, and routine checks last."""

import math
from datetime import datetime
from typing import NamedTuple

from karmada_py.api.binding import Binding


class QueueKey(NamedTuple):
    """A workload's place in the scheduling queue. The smallest goes first."""

    negated_priority: int
    created: float


def queue_key(priority: int, created: datetime | None, *, is_routine: bool = False) -> QueueKey:
    """A template that is not created yet is the newest. A routine check will most likely find nothing to do."""
    return QueueKey(-priority, math.inf if is_routine or created is None else created.timestamp())


def priority_of(binding: Binding | None) -> int:
    return binding.spec.schedule_priority.priority if binding and binding.spec.schedule_priority else 0
