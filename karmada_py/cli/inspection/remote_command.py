"""`exec`: one command in one of a workload's pods, over Kubernetes' WebSocket protocol for remote commands.

The first byte of each message names its channel.
"""

import asyncio
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, aclosing, contextmanager, suppress
from dataclasses import dataclass

import aiohttp
import click
import orjson

from karmada_py.cli.inputs.source import bad_input
from karmada_py.cli.inspection.access import Right
from karmada_py.cli.inspection.options import Reach
from karmada_py.cli.inspection.session import MemberPod, Session, open_session
from karmada_py.cli.inspection.streams import exec_socket
from karmada_py.cli.reports.terminal import warn
from karmada_py.kube.errors import KubeError
from karmada_py.workloads.fields import dig, objects_at
from karmada_py.workloads.pods import (
    container_names,
    container_statuses,
    default_container,
    is_ready,
    is_terminating,
    status_word,
)

_STDIN, _STDOUT, _STDERR, _STATUS, _RESIZE, _CLOSE = (bytes([channel]) for channel in (0, 1, 2, 3, 4, 255))
_CAN_CLOSE_STDIN = "v5.channel.k8s.io"
_PROTOCOLS = (_CAN_CLOSE_STDIN, "v4.channel.k8s.io")
_CHUNK = 32 * 1024

_Socket = aiohttp.ClientWebSocketResponse[bool]


@dataclass(frozen=True, slots=True)
class RemoteCommand:
    """The arguments of `exec`."""

    words: Sequence[str]
    container: str | None
    stdin: bool
    tty: bool
    quiet: bool


async def execute(reach: Reach, reference: str, namespace: str | None, command: RemoteCommand) -> None:
    """Exits with the command's status."""
    async with open_session(reach, reference, namespace, Right("create", "pods", "exec")) as session:
        pod = await _choose_pod(session, command.container)
        container = command.container or default_container(pod.raw)
        tty = command.tty and command.stdin and sys.stdin.isatty()
        if not command.quiet:
            warn(f"{pod}/{container}", "Running in")
            if command.tty and not tty:
                warn("-t needs -i, and a terminal as standard input, so the command gets no terminal", "Note")
        channels = {"stdin": command.stdin, "stdout": True, "stderr": not tty, "tty": tty}
        async with exec_socket(
            pod, {"container": container, "command": command.words, **channels}, _PROTOCOLS
        ) as socket:
            with ExitStack() as stack:
                if tty:
                    await _send_size(socket)
                    stack.enter_context(_raw_terminal(socket))
                if command.stdin:
                    loop = asyncio.get_running_loop()
                    threading.Thread(target=_send_stdin, args=(socket, loop), name="stdin", daemon=True).start()
                status = await _relay_output(socket)
        raise click.exceptions.Exit(exit_code(status))


async def _choose_pod(session: Session, container: str | None) -> MemberPod:
    """A ready pod if there is one. A member that is slow to answer is waited for only if no other has a running pod."""
    seen: list[MemberPod] = []
    async with aclosing(session.ask_all(session.pods_on)) as answers:
        async for pods in answers:
            seen += pods
            running = [pod for pod in pods if _is_running(pod, container or default_container(pod.raw))]
            if session.subject.pod and len(seen) > 1:
                choices = " or ".join(pod.member.name for pod in seen)
                raise bad_input(f"{session.subject.name} is on several members; choose {choices} with --cluster")
            if running:
                for cluster in session.awaited:
                    warn(f"cluster {cluster} has not answered yet, and is passed over", "Note")
                return min(running, key=lambda pod: (is_terminating(pod.raw), not is_ready(pod.raw)))
    if not seen:
        raise KubeError(session.no_pods())
    names = sorted({name for pod in seen for name in container_names(pod.raw)})
    if container and container not in names:
        raise bad_input(f"{session.subject.name} has no container {container!r}; choose from {', '.join(names)}")
    raise KubeError(f"no pod of {session.subject.name} is running: {seen[0]} is {status_word(seen[0].raw)}")


def _is_running(pod: MemberPod, container: str) -> bool:
    if state := dig(container_statuses(pod.raw), container, "state"):
        return "running" in state
    return container in container_names(pod.raw) and dig(pod.raw, "status", "phase") == "Running"


async def _relay_output(socket: _Socket) -> bytes:
    """Returns what came on the status channel."""
    status = b""
    async for message in socket:
        if message.type is not aiohttp.WSMsgType.BINARY:
            continue
        channel, data = message.data[:1], message.data[1:]
        if channel == _STATUS:
            status += data
        elif data and channel in (_STDOUT, _STDERR):
            await asyncio.to_thread(click.echo, data, nl=False, err=channel == _STDERR)
    return status


def exit_code(status: bytes) -> int:
    """Raises a KubeError unless the member has said how the command ended."""
    try:
        said = orjson.loads(status)
    except orjson.JSONDecodeError:
        raise KubeError("the connection ended before the command did, so it may still be running") from None
    if dig(said, "status") == "Success":
        return 0
    for cause in objects_at(said, "details", "causes"):
        if cause.get("reason") == "ExitCode" and str(cause.get("message")).isdecimal():
            return min(int(cause["message"]), 255)
    raise KubeError(str(dig(said, "message") or "the command failed"))


def _send_stdin(socket: _Socket, loop: asyncio.AbstractEventLoop) -> None:
    """In a thread, because an event loop cannot wait for a file. It reads no faster than the member does."""
    # Unbuffered, or a read that is still waiting would hold a lock that Python needs in order to exit.
    stdin = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
    with suppress(aiohttp.ClientError, ConnectionError, CancelledError, RuntimeError):  # the command has ended
        while data := stdin.read(_CHUNK):
            asyncio.run_coroutine_threadsafe(socket.send_bytes(_STDIN + data), loop).result()
        if socket.protocol == _CAN_CLOSE_STDIN:
            asyncio.run_coroutine_threadsafe(socket.send_bytes(_CLOSE + _STDIN), loop).result()
        else:
            warn("a member before Kubernetes 1.30 cannot be told that the input has ended", "Note")


async def _send_size(socket: _Socket) -> None:
    with suppress(aiohttp.ClientError, OSError):
        size = os.get_terminal_size(sys.stdin.fileno())
        await socket.send_bytes(_RESIZE + orjson.dumps({"Width": size.columns, "Height": size.lines}))


@contextmanager
def _raw_terminal(socket: _Socket) -> Iterator[None]:
    """Hands every key, Ctrl-C included, and every change of size to the pod's terminal."""
    import termios  # Windows has neither module, and needs them only for -t
    import tty

    loop, terminal, task = asyncio.get_running_loop(), sys.stdin.fileno(), asyncio.current_task()
    assert task is not None
    before = termios.tcgetattr(terminal)
    loop.add_signal_handler(signal.SIGWINCH, lambda: loop.create_task(_send_size(socket)))
    loop.add_signal_handler(signal.SIGTERM, task.cancel)  # so that the terminal is restored
    tty.setraw(terminal, termios.TCSANOW)
    try:
        yield
    finally:
        termios.tcsetattr(terminal, termios.TCSADRAIN, before)
        loop.remove_signal_handler(signal.SIGWINCH)
        loop.remove_signal_handler(signal.SIGTERM)
