"""The few commands of a simulated container. They are imitations: nothing is ever run on this machine."""

import json
from collections.abc import Iterator, Sequence

from karmada_py.sandbox.client import Json
from karmada_py.sandbox.kubelet.spdy import Streams

_COMMANDS = "cat, echo, exit, false, hostname, sh, stty and true"
_END_OF_INPUT, _ERASE = b"\x04", b"\x7f"
_NOT_FOUND = 127


class Shell:
    """Carries out one `exec`."""

    def __init__(self, pod: Json, streams: Streams, has_terminal: bool) -> None:
        self._pod, self._streams, self._has_terminal = pod, streams, has_terminal
        self._input = self._typed_lines() if has_terminal else self._piped_lines()

    def run(self, words: Sequence[str]) -> int:
        """Returns the exit status."""
        match words:
            case [] | ["true"] | ["exit"]:
                pass
            case ["false"]:
                return 1
            case ["exit", status] if status.isdecimal():
                return int(status) % 256
            case ["echo", *said]:
                self._print(f"{' '.join(said)}\n".encode())
            case ["hostname"]:
                self._print(f"{self._pod['metadata']['name']}\n".encode())
            case ["cat"]:
                for line in self._input:
                    self._print(line)
            case ["stty", "size"] if self._has_terminal:
                size = json.loads(self._streams.read("resize").splitlines()[-1])
                self._print(f"{size['Height']} {size['Width']}\n".encode())
            case ["sh" | "/bin/sh", "-c", script]:
                return self._run_script(iter(script.encode().split(b";")))
            case ["sh" | "/bin/sh"]:
                return self._run_script(self._prompted())
            case _:
                self._print(f"{' '.join(words)}: a simulated container has only {_COMMANDS}\n".encode(), "stderr")
                return _NOT_FOUND
        return 0

    def _run_script(self, lines: Iterator[bytes]) -> int:
        status = 0
        for words in (line.decode(errors="replace").split() for line in lines):
            status = self.run(words)
            if words[:1] == ["exit"]:
                break
        return status

    def _prompted(self) -> Iterator[bytes]:
        prompt = b"$ " * self._has_terminal
        self._print(prompt)
        for line in self._input:
            yield line
            self._print(prompt)

    def _print(self, data: bytes, stream: str = "stdout") -> None:
        if self._has_terminal:
            data, stream = data.replace(b"\n", b"\r\n"), "stdout"
        self._streams.write(stream, data)

    def _piped_lines(self) -> Iterator[bytes]:
        rest = b""
        while data := self._streams.read("stdin"):
            *lines, rest = (rest + data).split(b"\n")
            yield from (line + b"\n" for line in lines)
        yield rest

    def _typed_lines(self) -> Iterator[bytes]:
        """Echoes the keys, as a terminal does."""
        line = b""
        while data := self._streams.read("stdin"):
            for key in (bytes([code]) for code in data.replace(b"\r", b"\n")):
                if key == _END_OF_INPUT:
                    return
                self._print(b"\b \b" * bool(line) if key == _ERASE else key)
                line = line[:-1] if key == _ERASE else line + key
                if key == b"\n":
                    yield line
                    line = b""
