"""For tests that run our client in their own event loop: waiting, and a proxy that breaks things on request."""

import asyncio
from contextlib import suppress

from tests.integration.harness import PATIENCE
from tests.support.proxy import FaultyProxy as FaultyProxy
from tests.support.proxy import refusal as refusal


async def until(probe, expected=True):
    __tracebackhide__ = True
    with suppress(TimeoutError):
        async with asyncio.timeout(PATIENCE):
            while probe() != expected:  # noqa: ASYNC110
                await asyncio.sleep(0.01)
            return
    assert probe() == expected
