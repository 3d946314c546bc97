"""The child process. It reads one JSON request from each line of its input, and answers each with a line.

The kernel ends a call that overruns, which nothing inside Lua could do during a pattern match. The calls are therefore
served by a fork of this process, and the next fork is ready in a millisecond.
"""

import os
import resource
import signal
import sys
from typing import Any

import orjson

from karmada_py.lua.machine import Machine, OutOfMemory, ScriptError

_CPU_SECONDS = 0.25
_OUT_OF_MEMORY = 3


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    machine = Machine()
    machine.call("function f(p) kube.accuratePodRequirements(p) end", "f", [{"spec": {"nodeSelector": {"a": "b"}}}])
    _answer({})  # the call above has built the models, so no script pays for that
    while True:
        if (child := os.fork()) == 0:
            os._exit(_serve(machine))
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if code == -signal.SIGPROF:
            _answer({"error": f"stopped after {_CPU_SECONDS} s of CPU time", "overran": True})
        elif code == _OUT_OF_MEMORY:
            _answer({"error": str(OutOfMemory()), "overran": True})
        else:
            return


def _serve(machine: Machine) -> int:
    """Returns the exit code: when the input ends, or when the Lua state is full."""
    for line in sys.stdin.buffer:
        source, function, arguments = orjson.loads(line)
        signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS)
        try:
            reply: dict[str, Any] = {"results": machine.call(source, function, arguments)}
        except OutOfMemory:
            return _OUT_OF_MEMORY
        except ScriptError as error:
            reply = {"error": str(error)}
        signal.setitimer(signal.ITIMER_PROF, 0)
        _answer(reply)
    return 0


def _answer(reply: dict[str, Any]) -> None:
    sys.stdout.buffer.write(orjson.dumps(reply, option=orjson.OPT_APPEND_NEWLINE))
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
