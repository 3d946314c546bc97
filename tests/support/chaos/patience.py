"""Waiting on conditions while the API server may be down."""

import time
from collections.abc import Callable
from typing import TypeVar

from karmada_py.sandbox.errors import ApiError, SandboxError

T = TypeVar("T")

PATIENCE_SECONDS = 120  # only a run that has gone wrong waits this long


def wait_for(what: str, probe: Callable[[], T | None]) -> T:
    """Calls `probe` until it returns something truthy. A refusal or an outage counts as "not yet"."""
    deadline, pause = time.monotonic() + PATIENCE_SECONDS, 0.02
    while True:
        cause = None
        try:
            if found := probe():
                return found
        except (ApiError, ConnectionError) as error:
            cause = error
        if time.monotonic() > deadline:
            raise SandboxError(f"gave up waiting for {what}" + (f": {cause}" if cause else "")) from cause
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)


def insist(request: Callable[[], object]) -> None:
    """Repeats an idempotent request until the server accepts it."""
    wait_for("the API server to accept a request", lambda: [request()])
