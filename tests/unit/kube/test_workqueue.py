import asyncio
import logging

import pytest

from karmada_py.kube.backoff import Backoff
from karmada_py.kube.errors import Conflict
from karmada_py.kube.workqueue import WorkQueue


@pytest.fixture
def queue():
    return WorkQueue("test", Backoff(first=0.001, longest=0.01))


async def work_off(queue, reconcile=None, workers=1):
    """Runs until nothing is due or delayed, and returns the keys in the order they were taken."""
    taken = []

    async def record(key):
        taken.append(key)
        if reconcile:
            await reconcile(key, taken.count(key))

    task = asyncio.create_task(queue.run(record, workers))
    while queue.busy() or queue.delayed:  # noqa: ASYNC110
        await asyncio.sleep(0.001)
    task.cancel()
    return taken


async def test_keys_go_by_priority_then_age_then_arrival(queue):
    queue.add("young", created=2)
    queue.add("old", created=1)
    queue.add("also old", created=1)
    queue.add("urgent", priority=1, created=3)
    assert await work_off(queue) == ["urgent", "old", "also old", "young"]


async def test_until_it_runs_it_drops_the_keys_that_are_gone_and_keeps_the_order_of_the_rest(queue):
    forgotten = []
    queue.drop_until_run(lambda key: key % 100 != 0, forgotten.append)
    for key in range(1000):
        queue.add(key, priority=key == 500)
        await asyncio.sleep(0)
    assert queue.depth < 25

    async def add_more(key, _):
        for more in range(1001, 1100) if key == 0 else ():
            queue.add(more)

    taken = await work_off(queue, add_more)
    assert [key for key in taken if key % 100 == 0] == [500, 0, 100, 200, 300, 400, 600, 700, 800, 900]
    assert sorted(taken + forgotten) == [*range(1000), *range(1001, 1100)]


async def test_a_repeat_is_merged_and_can_only_promote(queue):
    for key, priority in [("a", 0), ("b", 0), ("c", 0), ("a", -1), ("c", 1), ("b", 0)]:
        queue.add(key, priority=priority)
    assert queue.depth == 3
    assert await work_off(queue) == ["c", "a", "b"]


async def test_a_key_added_while_it_is_worked_on_runs_again_afterwards(queue):
    steps = []

    async def reconcile(key, attempt):
        steps.append("start")
        if attempt == 1:
            queue.add(key)
            queue.add(key)
        await asyncio.sleep(0.005)
        steps.append("end")

    queue.add("a")
    await work_off(queue, reconcile, workers=4)
    assert steps == ["start", "end", "start", "end"]


async def test_failures_are_retried_and_only_conflicts_quietly(queue, caplog):
    async def reconcile(key, attempt):
        if attempt == 1:
            raise Conflict("stale", 409, {})
        if attempt == 2:
            raise ZeroDivisionError
        if attempt == 3:
            queue.retry(key)

    queue.add("a")
    with caplog.at_level(logging.INFO):
        assert await work_off(queue, reconcile) == ["a"] * 4
    assert caplog.messages == ["test: failed on a; retrying"]


async def test_the_back_off_grows_until_a_success():
    counts = []

    class Counting:
        def delay(self, failures):
            counts.append(failures)
            return 0

    queue = WorkQueue("test", Counting())

    async def reconcile(key, attempt):
        if attempt in (1, 2, 4):
            queue.retry(key)
        elif attempt == 3:
            queue.add(key)

    queue.add("a")
    await work_off(queue, reconcile)
    assert counts == [1, 2, 1]


async def test_of_two_delays_the_shorter_holds(queue):
    for seconds in (3600, 0.001, 3600):
        queue.add_after("a", seconds)
    assert (queue.busy(), queue.delayed) == (False, 1)
    assert await work_off(queue) == ["a"]


async def test_a_backlog_that_never_awaits_still_lets_other_tasks_run(queue):
    for key in range(100):
        queue.add(key)
    task = asyncio.create_task(work_off(queue))
    while queue.depth == 100:  # noqa: ASYNC110
        await asyncio.sleep(0)
    assert queue.depth > 90
    await task


def test_delays_double_up_to_a_limit():
    backoff = Backoff(first=1, longest=30)
    for failures, most in [(1, 1), (2, 2), (4, 8), (10_000, 30)]:
        assert 0.8 * most <= backoff.delay(failures) <= most
