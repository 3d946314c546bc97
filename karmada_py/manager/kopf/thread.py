"""A thread and an event loop for kopf, which takes every task of its loop for its own."""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator, Callable, Coroutine
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any

log = logging.getLogger(__name__)

_CANCEL_AGAIN_SECONDS = 0.2

Work = Callable[[], Coroutine[Any, Any, None]]
Resources = Callable[[], AbstractAsyncContextManager[object]]


@asynccontextmanager
async def on_own_thread(work: Work, resources: Resources) -> AsyncIterator[asyncio.Future[None]]:
    """Runs `work` on a new event loop for the length of the block, and gives its outcome.

    `resources` is entered on that loop, and left when none of the tasks that `work` started is running.
    """
    stop, ended = Future[None](), Future[None]()

    def run() -> None:
        try:
            asyncio.run(_run_until(stop, work, resources))
        except BaseException as error:
            ended.set_exception(error)
        else:
            ended.set_result(None)

    outcome = asyncio.wrap_future(ended)
    outcome.add_done_callback(asyncio.Future.exception)  # or asyncio would log an error that no longer matters
    threading.Thread(target=run, name="kopf", daemon=True).start()
    try:
        yield outcome
    finally:
        stop.set_result(None)
        await asyncio.wait([outcome])


async def _run_until(stop: Future[None], work: Work, resources: Resources) -> None:
    # A kopf that is cancelled abandons tasks and generators, and asyncio would log a traceback for each.
    asyncio.get_running_loop().set_exception_handler(lambda _, context: log.debug("kopf: %s", context["message"]))
    async with resources():
        task = asyncio.create_task(work())
        await asyncio.wait([task, asyncio.wrap_future(stop)], return_when=asyncio.FIRST_COMPLETED)
        task.cancel()
        await asyncio.wait([task])
        while others := asyncio.all_tasks() - {asyncio.current_task()}:
            for other in others:
                other.cancel()  # more than once if need be: kopf swallows a cancellation at some points
            await asyncio.wait(others, timeout=_CANCEL_AGAIN_SECONDS)
    if not task.cancelled():
        task.result()
