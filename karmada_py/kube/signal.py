"""A list of callbacks, so that any number of subscribers can hear of one kind of event."""

import logging
from collections.abc import Callable
from typing import Generic, ParamSpec

log = logging.getLogger(__name__)

P = ParamSpec("P")


class Signal(Generic[P]):
    """An event that calls its subscribers in the order in which they subscribed. One that fails stops no other."""

    def __init__(self) -> None:
        self._subscribers: list[Callable[P, object]] = []

    def subscribe(self, callback: Callable[P, object]) -> None:
        self._subscribers.append(callback)

    def emit(self, *args: P.args, **kwargs: P.kwargs) -> None:
        for callback in self._subscribers:
            try:
                callback(*args, **kwargs)
            except Exception:
                log.exception("The subscriber %s failed", getattr(callback, "__qualname__", "of an event"))
