"""The logs of simulated containers."""

import io
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from karmada_py.sandbox.client import Json


@dataclass(frozen=True, slots=True)
class Line:
    """One line of a log, with its line break if it has one."""

    time: datetime
    text: bytes


class Logs:
    """One log for each run of each container. A log opens with a line that says what it is."""

    def __init__(self) -> None:
        self._logs: dict[tuple[str, str, int], list[Line]] = {}
        self._written = threading.Condition()

    def write(self, pod: Json, container: str, text: bytes, *, run: int = 0, at: datetime | None = None) -> None:
        """`run` is the container's restart count at the time."""
        with self._written:
            lines = (Line(at or datetime.now(UTC), line) for line in io.BytesIO(text))
            self._log(pod, container, run).extend(lines)
            self._written.notify_all()

    def read(self, pod: Json, container: str, run: int, *, after: int = 0, patience: float = 0) -> Sequence[Line]:
        """All but the first `after` lines. If there are none, it waits for one for `patience` seconds."""
        with self._written:
            log = self._log(pod, container, run)
            self._written.wait_for(lambda: len(log) > after, patience)
            return log[after:]

    def _log(self, pod: Json, container: str, run: int) -> list[Line]:
        opening = f"run {run + 1} of the simulated container {container} started on {pod['spec']['nodeName']}\n"
        created = datetime.fromisoformat(pod["metadata"]["creationTimestamp"])
        return self._logs.setdefault((pod["metadata"]["uid"], container, run), [Line(created, opening.encode())])
