"""Knows which bindings a change to the fleet could help or break, and queues just those."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from karmada_py.api.binding import Binding
from karmada_py.api.conditions import SCHEDULED
from karmada_py.api.meta import find_condition
from karmada_py.controllers.placement.queue import SchedulingQueue
from karmada_py.engine.model.member import Member
from karmada_py.engine.model.placed import BindingKey
from karmada_py.engine.model.request import Strategy, key_of
from karmada_py.engine.plugins import BUILT_IN
from karmada_py.engine.scheduler.decision import Decision
from karmada_py.informers.bindings import BindingInformer
from karmada_py.informers.scheduler_cache import SchedulerCache
from karmada_py.kube.debouncer import Debouncer
from karmada_py.kube.resource import Key
from karmada_py.manager.context import ControllerContext

# With these pauses a busy fleet spends only a small share of our time, and of our writes, on work that waits.
_RETRY_PAUSE_PER_WAITING = 0.005
_REWORD_PAUSE_PER_WAITING = 0.1
_RECHECK_PAUSE = 0.1


class UnschedulableQueue:
    def __init__(
        self,
        context: ControllerContext,
        bindings: BindingInformer,
        cache: SchedulerCache,
        queue: SchedulingQueue,
        on_woken: Callable[[], None],
    ) -> None:
        self._queue, self._on_woken = queue, on_woken
        self._bindings, fleet = bindings, cache
        self._snapshot = fleet.snapshot
        self._refused_at: dict[BindingKey, float] = {}
        """The waiting bindings, and when their refusal was last put into words."""
        self._short_of_room: set[BindingKey] = set()
        self._unwritten: dict[BindingKey, Binding] = {}
        """Those being created. The fleet can change between their decision and their arrival in the cache."""
        self._changed_clusters: set[str] = set()
        self._recheck = Debouncer(self._recheck_placements, lambda: _RECHECK_PAUSE)
        retry = Debouncer(self._retry_short_of_room, lambda: _RETRY_PAUSE_PER_WAITING * len(self._short_of_room))
        fleet.on_room, fleet.on_cluster_changed = retry.request, self._on_cluster_changed
        fleet.on_quotas_changed = Debouncer(self._recheck_quotas, lambda: _RECHECK_PAUSE).request
        self._bindings.subscribe(self._on_binding)
        filters = [each for profile in self._snapshot.profiles.values() for each in profile.filters]
        self._reads_annotations = any(type(each.plugin) not in BUILT_IN.values() for each in filters)

    def __len__(self) -> int:
        return len(self._refused_at)

    def note(self, decision: Decision) -> None:
        key = decision.request.key
        if decision.is_placed:
            self.forget(key)
            return
        self._refused_at.setdefault(key, time.monotonic())
        (self._short_of_room.add if decision.depends_on_room else self._short_of_room.discard)(key)

    @contextmanager
    def writing(self, binding: Binding) -> Iterator[None]:
        self._unwritten[key := key_of(binding)] = binding
        try:
            yield
        finally:
            self._unwritten.pop(key, None)
            if self._bindings.get(key) is None:
                self.forget(key)

    def forget(self, key: BindingKey) -> None:
        self._refused_at.pop(key, None)
        self._short_of_room.discard(key)

    def postpones(self, decision: Decision) -> bool:
        """Whether the decision only rewords a refusal that was written a moment ago. If so, it is made again later."""
        key, binding = decision.request.key, decision.request.binding
        said = find_condition(binding.status.conditions, SCHEDULED)
        if decision.is_placed or not said or said.reason != decision.reason or said.message == decision.message:
            return False
        left = self._refused_at[key] + _REWORD_PAUSE_PER_WAITING * len(self) - time.monotonic()
        if left > 0:
            self._queue.add_after(binding, left)
        else:
            self._refused_at[key] = time.monotonic()
        return left > 0

    def _on_binding(self, key: Key, _: Binding | None, new: Binding | None) -> None:
        if new is None:
            self.forget(BindingKey(*key))

    def _on_cluster_changed(self, old: Member | None, new: Member | None) -> None:
        if old and new and not self._reads_annotations and replace(old, annotations=new.annotations) == new:
            return
        if self._queue.is_open:
            self._changed_clusters.update(member.name for member in (old, new) if member)
            self._recheck.request()

    def _retry_short_of_room(self) -> None:
        self._wake(self._queue.add_binding, sorted(self._short_of_room))

    def _recheck_placements(self) -> None:
        changed, self._changed_clusters = self._changed_clusters, set()
        urgent, routine = set(self._refused_at), []
        for key, placed in self._snapshot.placements.items():
            if not changed.isdisjoint(placed.clusters):
                urgent.add(key)
            elif (binding := self._binding(key)) and _minds_other_clusters(binding):
                routine.append(key)
        self._wake(self._queue.add_binding, sorted(urgent))
        self._wake(self._queue.add_routine, routine)

    def _recheck_quotas(self) -> None:
        """Also has the grant noted on work that has just come under a quota, which a failover will rely on."""
        if not self._queue.is_open:
            return
        self._retry_short_of_room()
        is_covered, placements = self._snapshot.is_under_quota, self._snapshot.placements.items()
        unnoted = [key for key, placed in placements if is_covered(key.namespace) and not placed.unusual_claim]
        self._wake(self._queue.add_routine, unnoted)

    def _binding(self, key: BindingKey) -> Binding | None:
        return self._bindings.get(key) or self._unwritten.get(key)

    def _wake(self, add: Callable[[Binding], None], keys: Iterable[BindingKey]) -> None:
        for key in keys:
            binding = self._binding(key)
            if binding and self._snapshot.profile_for(binding):
                self._on_woken()
                add(binding)


def _minds_other_clusters(binding: Binding) -> bool:
    """A placement by capacity stays sound whatever happens to the clusters that it does not use."""
    placement = binding.spec.placement
    by_capacity = placement is not None and Strategy.of(placement) in (Strategy.DYNAMIC_WEIGHT, Strategy.AGGREGATED)
    return not (by_capacity and binding.spec.replicas)
