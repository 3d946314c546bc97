"""Calls scripts in the child process, and keeps a runaway script from taking more than its share of time."""

import os
import selectors
import signal
import subprocess
import sys
import time
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import orjson

from karmada_py.workloads.interpreter.scripts import Script, ScriptFailed

_START_SECONDS = 60.0
_SILENCE_SECONDS = 5.0
"""The child limits a call's CPU time itself. This is for a child that gets no CPU."""
_OVERRUNS_BEFORE_PAUSE = 2
_PAUSE_SECONDS = 60.0
_MOST_REMEMBERED = 4096


@dataclass(slots=True)
class _Overruns:
    """The calls of one script that had to be stopped."""

    message: str = ""
    requests: set[int] = field(default_factory=set)
    in_a_row: int = 0
    paused_until: float = 0.0


class LuaRunner:
    """A `ScriptRunner` for one thread. Its process starts with the first call, and ends with the runner.

    A call blocks, since it usually takes less time than a turn of an event loop. A script that overruns is not run
    again on the same input, and after two overruns in a row it is tried only once a minute.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._child: _Child | None = None
        self._overruns: dict[Script, _Overruns] = {}
        self._last = b"", b""

    def start(self) -> None:
        """Starts the process ahead of the first call. Raises OSError."""
        if self._child is None or not self._child.is_alive():
            self._child = _Child()

    def close(self) -> None:
        if self._child is not None:
            self._child.end()
            self._child = None

    def run(self, script: Script, arguments: Sequence[Any] | None) -> list[Any]:
        request = orjson.dumps([script.source, script.operation.function, arguments], option=orjson.OPT_NON_STR_KEYS)
        past = self._overruns.get(script)
        if past and (hash(request) in past.requests or self._clock() < past.paused_until):
            raise ScriptFailed(script, past.message)
        # The count and the requirements, for example, are asked for one after the other and come from one call.
        if request != self._last[0]:
            self._last = request, self._exchange(script, request)
        reply = orjson.loads(self._last[1])
        if reply.get("overran"):
            self._remember(script, request, reply["error"])
        elif past and arguments is not None:
            past.in_a_row = 0
        if "error" in reply:
            raise ScriptFailed(script, reply["error"])
        return list(reply["results"])

    def _exchange(self, script: Script, request: bytes) -> bytes:
        try:
            self.start()
            assert self._child is not None
            return self._child.exchange(request)
        except OSError as error:
            self.close()
            message = f"the Lua process has failed: {error}"
            self._overruns[script] = _Overruns(message, paused_until=self._clock() + _PAUSE_SECONDS)
            raise ScriptFailed(script, message) from None

    def _remember(self, script: Script, request: bytes, message: str) -> None:
        past = self._overruns.setdefault(script, _Overruns())
        if len(past.requests) >= _MOST_REMEMBERED:
            past.requests.clear()
        past.requests.add(hash(request))
        past.message, past.in_a_row = message, past.in_a_row + 1
        if past.in_a_row >= _OVERRUNS_BEFORE_PAUSE:
            past.paused_until = self._clock() + _PAUSE_SECONDS


class _Child:
    """The process of `worker.py`. It has none of the operator's environment, which may hold credentials."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "karmada_py.lua.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env={"TZ": "UTC", "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
            | {name: os.environ[name] for name in ("LD_LIBRARY_PATH", "PYTHONHOME") if name in os.environ},
            start_new_session=True,
        )
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        self._input, self._output = self._process.stdin.fileno(), self._process.stdout.fileno()
        self.end = weakref.finalize(self, _end, self._process)
        os.set_blocking(self._input, False)
        self._read_line(_START_SECONDS)

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def exchange(self, request: bytes) -> bytes:
        unsent = memoryview(request + b"\n")
        while unsent:
            try:
                unsent = unsent[os.write(self._input, unsent) :]
            except BlockingIOError:
                _wait(self._input, selectors.EVENT_WRITE, _SILENCE_SECONDS)
        return self._read_line(_SILENCE_SECONDS)

    def _read_line(self, seconds: float) -> bytes:
        parts = [b""]
        while not parts[-1].endswith(b"\n"):
            _wait(self._output, selectors.EVENT_READ, seconds)
            parts.append(os.read(self._output, 2**16))
            if not parts[-1]:
                raise OSError("it has ended")
        return b"".join(parts)


def _wait(descriptor: int, event: int, seconds: float) -> None:
    with selectors.PollSelector() as selector:
        selector.register(descriptor, event)
        if not selector.select(seconds):
            raise TimeoutError(f"it has not answered in {seconds:.0f} s")


def _end(process: subprocess.Popen[bytes]) -> None:
    with process, suppress(ProcessLookupError):
        if process.returncode is None:  # or its id may be another process's by now
            os.killpg(process.pid, signal.SIGKILL)
