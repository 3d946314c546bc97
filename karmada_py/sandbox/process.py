"""Child processes, ports and folders that do not outlive this process, however it ends."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Self

from karmada_py.sandbox.errors import SandboxError

LOOPBACK = "127.0.0.1"
START_SECONDS = 180  # generous: a loaded machine is slow, and a crash is noticed at once anyway
AMBIENT_PREFIXES = ("KUBECONFIG", "KUBERNETES_", "OTEL_", "ETCD_", "HELM_")


def clean_environment() -> dict[str, str]:
    """This process's environment, less whatever could point a child at a real cluster or collector."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(AMBIENT_PREFIXES)}
    return kept | {"KUBECONFIG": os.devnull, "NO_PROXY": LOOPBACK, "no_proxy": LOOPBACK}


class Service(ABC):
    """Runs for the length of a `with` block. A start that fails half-way is cleaned up too."""

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _Guard:
    """A shell that runs `script` when its input closes, which the kernel sees to even if we get SIGKILL.

    It leads a process group of its own, so Ctrl-C reaches only us and we choose the order of shutdown.
    """

    def __init__(self, script: str, *args: str) -> None:
        self._shell = subprocess.Popen(
            ["/bin/sh", "-c", f"read _; {script}", "sandbox-guard", *args],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        self.group = self._shell.pid

    def fire(self) -> None:
        if self._shell.returncode is None:
            self._shell.communicate(b"\n")


class Folder:
    """A private temporary folder."""

    def __init__(self, name: str) -> None:
        self.path = Path(tempfile.mkdtemp(prefix=f"karmada-py-{name}-"))
        # The second try is for files that a dying child wrote during the first.
        self._guard = _Guard('rm -rf "$1" || { sleep 1; rm -rf "$1"; }', str(self.path))

    def remove(self) -> None:
        self._guard.fire()


class Port:
    """A loopback port that stays ours while its server starts, or is down.

    Linux lets a server listen on a port that an idle SO_REUSEADDR socket holds, yet hands that port to no one else.
    """

    def __init__(self) -> None:
        self._holder = socket.socket()
        self._holder.bind((LOOPBACK, 0))
        self._holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.number: int = self._holder.getsockname()[1]
        self.address = f"{LOOPBACK}:{self.number}"
        if sys.platform != "linux":
            self.release()

    def is_listening(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, self.number)) == 0

    def release(self) -> None:
        self._holder.close()


class Process:
    """A running program whose output is appended to `log`."""

    def __init__(self, command: Sequence[str | Path], log: Path, env: Mapping[str, str] | None = None) -> None:
        self.log = log
        self._guard = _Guard("kill -s KILL 0")
        self._child = self._spawn(command, {**clean_environment(), **(env or {})})
        self.pid = self._child.pid

    def _spawn(self, command: Sequence[str | Path], env: Mapping[str, str]) -> subprocess.Popen[bytes]:
        with self.log.open("ab") as output:
            return subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=env,
                process_group=self._guard.group,
            )

    @property
    def exit_code(self) -> int | None:
        """None while it runs."""
        return self._child.poll()

    def wait(self, seconds: float = START_SECONDS) -> int:
        """Waits for it to end, and returns its exit code."""
        try:
            return self._child.wait(seconds)
        except subprocess.TimeoutExpired:
            raise self._failure(f"did not exit within {seconds:g} s") from None

    def wait_for_success(self) -> None:
        if self.wait():
            raise self._failure(f"exited with status {self.exit_code}")

    def stop(self, seconds: float = 60) -> int:
        """Asks it to end, and returns its exit code."""
        self._child.send_signal(signal.SIGTERM)
        try:
            return self.wait(seconds)
        finally:
            self.kill()

    def send_signal(self, number: signal.Signals) -> None:
        self._child.send_signal(number)

    def kill(self) -> None:
        self._guard.fire()
        self._child.wait()

    def wait_until(self, ready: Callable[[], bool], seconds: float = START_SECONDS) -> None:
        deadline = time.monotonic() + seconds
        while not ready():
            if self.exit_code is not None:
                raise self._failure(f"exited with status {self.exit_code}")
            if time.monotonic() > deadline:
                raise self._failure(f"was not ready within {seconds:g} s")
            time.sleep(0.05)

    def _failure(self, what: str) -> SandboxError:
        tail = "\n".join(self.log.read_text(errors="replace").splitlines()[-20:])
        return SandboxError(f"{self.log.stem} {what}. Its log ends:\n{tail}")
