import asyncio
import gc
import weakref
from types import SimpleNamespace

import pytest

from karmada_py.manager import garbage


class Connection:
    def __init__(self):
        self.protocol = self


async def test_an_old_cycle_is_freed_and_a_slow_collection_puts_off_the_next(monkeypatch):
    connection = Connection()
    gc.collect()  # it is in the oldest generation now
    is_alive, pauses = weakref.ref(connection), []
    del connection

    async def sleep(seconds):
        pauses.append((seconds, is_alive() is not None))
        if len(pauses) == 2:
            raise asyncio.CancelledError

    monkeypatch.setattr(garbage, "asyncio", SimpleNamespace(sleep=sleep))
    monkeypatch.setattr(garbage, "time", SimpleNamespace(thread_time=iter([10.0, 12.0]).__next__))
    with pytest.raises(asyncio.CancelledError):
        await garbage.collect_garbage()

    assert pauses == [(30, True), (1000, False)]
