"""Background tasks whose failure is never silent."""

import asyncio
from collections.abc import Coroutine
from contextvars import Context
from typing import Any

_running: set[asyncio.Task[None]] = set()
"""The event loop holds its tasks only weakly."""


def start_task(work: Coroutine[Any, Any, None], name: str) -> asyncio.Task[None]:
    """For a task that no TaskGroup can own. If it raises, the event loop's exception handler hears of it at once."""
    # In a context of its own, or its log lines would for ever carry the trace of whoever started it.
    task = asyncio.create_task(work, name=name, context=Context())
    _running.add(task)
    task.add_done_callback(_on_end)
    return task


def _on_end(task: asyncio.Task[None]) -> None:
    _running.discard(task)
    if not task.cancelled() and (error := task.exception()):
        task.get_loop().call_exception_handler(
            {"message": f"{task.get_name()} crashed", "exception": error, "supervised_task": task}
        )
