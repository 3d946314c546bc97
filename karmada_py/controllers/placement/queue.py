"""The templates that need a reconcile: by `schedulePriority`, then oldest first, and routine checks last."""

import math
from collections.abc import Awaitable, Callable
from datetime import datetime

from karmada_py.api.binding import Binding
from karmada_py.informers.bindings import template_of
from karmada_py.kube.workqueue import WorkQueue
from karmada_py.workloads.template import TemplateKey

_WORKERS = 16


class SchedulingQueue:
    """Closed until we lead and every cache has synced: no rank is known before, and the first pass takes everything."""

    def __init__(self) -> None:
        self.is_open = False
        self.created: Callable[[TemplateKey], datetime | None] = lambda key: None
        """When a template was created, if templates are being watched."""
        self._queue = WorkQueue[TemplateKey]("placement")
        self.idle = self._queue.idle
        self.retry = self._queue.retry
        self.stepping_aside = self._queue.stepping_aside

    @property
    def depth(self) -> int:
        return self._queue.depth

    @property
    def delayed(self) -> int:
        return self._queue.delayed

    def add(self, key: TemplateKey, priority: int, created: datetime | None) -> None:
        if self.is_open:
            self._queue.add(key, priority=priority, created=_seconds(created))

    def add_binding(self, binding: Binding) -> None:
        self.add(template_of(binding), priority_of(binding), self._age(binding))

    def add_routine(self, binding: Binding) -> None:
        """For a check that will most likely find nothing to do, and so must not hold up new work."""
        if self.is_open:
            self._queue.add(template_of(binding), priority=priority_of(binding), created=math.inf)

    def add_after(self, binding: Binding, seconds: float) -> None:
        created = _seconds(self._age(binding))
        self._queue.add_after(template_of(binding), seconds, priority=priority_of(binding), created=created)

    async def run(self, reconcile: Callable[[TemplateKey], Awaitable[None]]) -> None:
        await self._queue.run(reconcile, _WORKERS)

    def _age(self, binding: Binding) -> datetime | None:
        return self.created(template_of(binding)) or binding.metadata.creation_timestamp


def priority_of(binding: Binding) -> int:
    return binding.spec.schedule_priority.priority if binding.spec.schedule_priority else 0


def _seconds(created: datetime | None) -> float:
    return created.timestamp() if created else 0
