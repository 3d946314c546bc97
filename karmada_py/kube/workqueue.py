"""The keys that need reconciling, most urgent first, each in the hands of at most one worker."""

import asyncio
import heapq
import itertools
import logging
import time
from collections.abc import Awaitable, Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Generic, TypeVar

from karmada_py.kube.backoff import Backoff
from karmada_py.kube.errors import Conflict, KubeError, NotLeader
from karmada_py.kube.pending import Awaited, Pending, holding

log = logging.getLogger(__name__)

K = TypeVar("K", bound=Hashable)
_Rank = tuple[int, float]  # minus the priority, then the creation time: the smallest goes first

DEFAULT_BACKOFF = Backoff(first=0.1, longest=30)
_CONFLICT_BACKOFF = Backoff(first=0.005, longest=5)
_SLOW_SECONDS = 0.05
_REST_PER_SECOND = 0.6
_FEWEST_TO_PRUNE = 16


class WorkQueue(Generic[K]):
    """A rate-limited work queue with priorities, like client-go's."""

    def __init__(self, name: str, backoff: Backoff = DEFAULT_BACKOFF) -> None:
        self.name = name
        self.idle = asyncio.Event()
        """Set while nothing is waiting or being worked on. Keys that are delayed or stand aside do not count."""
        self.idle.set()
        self._backoff = backoff
        self._heap: list[tuple[_Rank, int, K]] = []
        self._arrivals = itertools.count()
        self._waiting: dict[K, tuple[_Rank, int, K]] = {}  # a heap entry that is not here has been superseded
        self._available = asyncio.Semaphore(0)
        self._active: dict[K, _Rank] = {}
        self._again: dict[K, _Rank] = {}
        self._timers: dict[K, asyncio.TimerHandle] = {}
        self._failures: dict[K, int] = {}
        self._awaited: dict[K, Awaited] = {}
        self._hire: Callable[[], object] = lambda: None
        self._aside = 0
        self._surplus_workers = 0
        self._rests_until = 0.0
        self._prune: Callable[[], None] | None = None
        self._prune_at = _FEWEST_TO_PRUNE

    @property
    def depth(self) -> int:
        """Keys that are due and that no worker has taken."""
        return len(self._waiting) + len(self._again)

    @property
    def delayed(self) -> int:
        return len(self._timers)

    def busy(self) -> bool:
        return not self.idle.is_set()

    def add(self, key: K, *, priority: int = 0, created: float = 0) -> None:
        """Higher priorities go first, then the earlier `created`, then the earlier call. A repeat can only promote."""
        self._add(key, (-priority, created))

    def add_after(self, key: K, seconds: float, *, priority: int = 0, created: float = 0) -> None:
        """Of two delays for one key, the one that ends first holds."""
        self._add_after(key, seconds, (-priority, created))

    def retry(self, key: K) -> None:
        """Called while reconciling `key`: runs it again after its back-off, as an exception would, but quietly."""
        self._retry(key, self._backoff)

    def drop_until_run(self, is_gone: Callable[[K], bool], forget: Callable[[K], None] = lambda _: None) -> None:
        """For a queue that a standby fills for months. `is_gone` says that no cached object is behind a key.

        A replica that had only just started would not know such a key either. `forget` is told of each that is dropped.
        """
        self._prune = partial(self._drop_gone, is_gone, forget)

    @contextmanager
    def stepping_aside(self) -> Iterator[None]:
        """Used while reconciling, around a wait for something slow: another worker takes this one's place."""
        self._hire()
        self._aside += 1
        self._note_if_idle()
        try:
            yield
        finally:
            self._aside -= 1
            self._surplus_workers += 1
            self.idle.clear()

    @contextmanager
    def resting_after(self) -> Iterator[None]:
        """Used while reconciling, around a computation that may be slow: if it is, no key is taken for a while.

        A renewal of the Lease takes several rounds of the event loop, and every worker could compute in each.
        """
        started = time.monotonic()
        try:
            yield
        finally:
            if (seconds := time.monotonic() - started) > _SLOW_SECONDS:
                self._rests_until = time.monotonic() + seconds * _REST_PER_SECOND

    async def run(self, reconcile: Callable[[K], Awaitable[None]], workers: int = 1) -> None:
        """Works until cancelled."""
        self._prune = None
        try:
            async with asyncio.TaskGroup() as group:
                self._hire = lambda: group.create_task(self._work(reconcile), name=f"{self.name} worker")
                for _ in range(workers):
                    self._hire()
        finally:
            while self._timers:
                self._timers.popitem()[1].cancel()

    def _add(self, key: K, rank: _Rank) -> None:
        if key in self._active:
            self._again[key] = min(rank, self._again.get(key, rank))
            return
        queued = self._waiting.get(key)
        if queued is not None and queued[0] <= rank:
            return
        self._waiting[key] = entry = (rank, next(self._arrivals), key)
        heapq.heappush(self._heap, entry)
        if queued is None:
            self.idle.clear()
            self._available.release()
            if self._prune and len(self._waiting) >= self._prune_at:
                # Later, since a subscriber may run ahead of the index that would show its object.
                self._prune_at = 2 * len(self._waiting)
                asyncio.get_running_loop().call_soon(lambda: self._prune and self._prune())

    def _drop_gone(self, is_gone: Callable[[K], bool], forget: Callable[[K], None]) -> None:
        for key in list(filter(is_gone, self._waiting)):
            del self._waiting[key]
            forget(key)
        self._heap = sorted(self._waiting.values())
        self._available = asyncio.Semaphore(len(self._waiting))
        self._prune_at = max(2 * len(self._waiting), _FEWEST_TO_PRUNE)
        self._note_if_idle()

    def _add_after(self, key: K, seconds: float, rank: _Rank) -> None:
        loop = asyncio.get_running_loop()
        due = loop.time() + seconds
        if timer := self._timers.get(key):
            if timer.when() <= due:
                return
            timer.cancel()
        self._timers[key] = loop.call_at(due, self._come_due, key, rank)

    def _come_due(self, key: K, rank: _Rank) -> None:
        del self._timers[key]
        self._add(key, rank)

    def _retry(self, key: K, backoff: Backoff) -> None:
        self._failures[key] = failures = self._failures.get(key, 0) + 1
        self._add_after(key, backoff.delay(failures), self._active.get(key, (0, 0)))

    def _take(self) -> K:
        while True:
            rank, _, key = entry = heapq.heappop(self._heap)
            if self._waiting.get(key) is entry:
                del self._waiting[key]
                self._active[key] = rank
                return key

    async def _work(self, reconcile: Callable[[K], Awaitable[None]]) -> None:
        while not self._surplus_workers:
            await self._available.acquire()
            while (rest := self._rests_until - time.monotonic()) > 0:  # noqa: ASYNC110
                await asyncio.sleep(rest)
            key = self._take()
            try:
                await self._attempt(reconcile, key)
            finally:
                del self._active[key]
                if key in self._again:
                    self._add(key, self._again.pop(key))
                self._note_if_idle()
            await asyncio.sleep(0)  # a reconcile with nothing to write never yields, and the lease must be renewed
        self._surplus_workers -= 1

    def _note_if_idle(self) -> None:
        if not self._waiting and len(self._active) == self._aside:
            self.idle.set()

    async def _attempt(self, reconcile: Callable[[K], Awaitable[None]], key: K) -> None:
        failures, awaited = self._failures.get(key), self._awaited.pop(key, {})
        try:
            with holding(awaited):
                await reconcile(key)
        except Pending as pending:
            self._awaited[key] = {**awaited, **pending.awaited}
            pending.then(partial(self._add, key, self._active[key]))
        except (Conflict, NotLeader) as error:
            log.debug("%s: %s", self.name, error)
            self._retry(key, _CONFLICT_BACKOFF)
        except KubeError as error:
            log.warning("%s: %s; retrying", self.name, error)
            self.retry(key)
        except Exception:
            log.exception("%s: failed on %s; retrying", self.name, key)
            self.retry(key)
        else:
            if failures is not None and self._failures[key] == failures:
                del self._failures[key]
