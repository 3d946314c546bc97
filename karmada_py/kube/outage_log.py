"""Keeps an API server's outage to a few lines of log, however many requests fail in it."""

import logging
import re
from dataclasses import dataclass

from karmada_py.kube.errors import ServerError, TooManyRequests, Unreachable

_QUIET_SECONDS = 30.0
_SERVER = re.compile(r"no answer from \S+")


@dataclass(slots=True)
class _Cause:
    """When one cause of failure was last logged, and how many repeats were left out since."""

    logged_at: float
    left_out: int = 0


class OutageFilter(logging.Filter):
    """Of the warnings that have one cause, lets one through every 30 s, with the number that were left out.

    Add it to a handler, so that metrics still count every failure.
    """

    def __init__(self) -> None:
        super().__init__()
        self._causes: dict[str, _Cause] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno != logging.WARNING or (name := _cause_of(record)) is None:
            return True
        if (last := self._causes.get(name)) and 0 <= record.created - last.logged_at < _QUIET_SECONDS:
            last.left_out += 1
            return False
        if last and last.left_out:
            record.msg = f"{record.msg} ({last.left_out} more with this cause were not logged)"
        recent = record.created - 2 * _QUIET_SECONDS
        self._causes = {other: cause for other, cause in self._causes.items() if cause.logged_at > recent}
        self._causes[name] = _Cause(record.created)
        return True


def _cause_of(record: logging.LogRecord) -> str | None:
    """What went wrong, without the request that it happened to."""
    for detail in record.args or ():
        if isinstance(detail, Unreachable) and (server := _SERVER.search(str(detail))):
            return server[0]
        if isinstance(detail, ServerError | TooManyRequests):
            return f"{detail.code} {detail.status.get('message', '')}"
    return None
