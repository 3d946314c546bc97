"""Frees the cycles that Python's collector would leave for hours, such as those of closed connections."""

import asyncio
import ctypes
import gc
import time

_LEAST_SECONDS = 30.0
_SHARE_OF_TIME = 0.002


async def collect_garbage() -> None:
    """Python looks at old objects only once there are a quarter more of them, whatever buffers they hold.

    A collection stops the event loop, so the longer one takes, the later the next one comes.
    """
    trim = getattr(ctypes.CDLL(None), "malloc_trim", None)  # glibc keeps the pages that a burst has freed
    took = 0.0
    while True:
        await asyncio.sleep(max(_LEAST_SECONDS, took / _SHARE_OF_TIME))
        started = time.thread_time()
        gc.collect()
        if trim:
            trim(0)
        took = time.thread_time() - started
