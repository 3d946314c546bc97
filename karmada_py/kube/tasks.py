"""Background tasks whose failure is never silent."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from contextvars import Context
from typing import Any

_running: set[asyncio.Task[None]] = set()
"""The event loop holds its tasks only weakly."""

_MAX_CRASHES_IN_A_ROW = 7
_RECOVERED_SECONDS = 60.0


class CrashLoop(Exception):
    """A task crashes whenever it is started again. The last crash is the cause."""


class RestartLimit:
    """Counts the crashes of a task that is started again after each. An API server's outage is not a crash."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._crashes = 0

    def count(self, error: BaseException, ran_for: float) -> None:
        """Raises `CrashLoop` at the seventh crash in a row, unless the task has run for a minute in between."""
        self._crashes = 1 if ran_for >= _RECOVERED_SECONDS else self._crashes + 1
        if self._crashes >= _MAX_CRASHES_IN_A_ROW:
            raise CrashLoop(f"{self._name} has crashed {self._crashes} times in a row: {error!r}") from error


def start_task(work: Coroutine[Any, Any, None], name: str) -> asyncio.Task[None]:
    """For a task that no TaskGroup can own. If it raises, the event loop's exception handler hears of it at once."""
    # In a context of its own, or its log lines would for ever carry the trace of whoever started it.
    task = asyncio.create_task(work, name=name, context=Context())
    _running.add(task)
    task.add_done_callback(_on_end)
    return task


@contextmanager
def supervising(on_end: Callable[[asyncio.Task[None]], None]) -> Iterator[None]:
    """For the length of the block, `on_end` gets each task from `start_task` that raises."""
    loop = asyncio.get_running_loop()
    outer = loop.get_exception_handler()

    def handle(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        if task := context.get("supervised_task"):
            on_end(task)
        elif outer:
            outer(loop, context)
        else:
            loop.default_exception_handler(context)

    loop.set_exception_handler(handle)
    try:
        yield
    finally:
        loop.set_exception_handler(outer)


def _on_end(task: asyncio.Task[None]) -> None:
    _running.discard(task)
    if not task.cancelled() and (error := task.exception()):
        task.get_loop().call_exception_handler(
            {"message": f"{task.get_name()} crashed", "exception": error, "supervised_task": task}
        )
