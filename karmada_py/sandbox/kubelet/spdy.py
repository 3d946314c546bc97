"""As much of SPDY/3.1 as a remote command needs. An API server speaks it to a kubelet, whatever its client speaks."""

import io
import struct
import zlib
from collections.abc import Sequence

_CONTROL = 0x8003_0000
"""The first word of a control frame of version 3, less its type."""
_SYN_STREAM, _SYN_REPLY, _RST_STREAM, _PING = 1, 2, 3, 6
_FIN = 1


class Streams:
    """The server's end of the named streams of one connection.

    A client opens the streams in a fixed order, so their compressed headers need not be read.
    """

    def __init__(self, reader: io.BufferedIOBase, writer: io.BufferedIOBase, names: Sequence[str]) -> None:
        self._reader, self._writer, self._names = reader, writer, names
        self._headers = zlib.compressobj()
        self._ids: dict[str, int] = {}
        self._received: dict[int, bytes] = {}
        self._ended: set[int] = set()
        while len(self._ids) < len(names):
            self._take_frame()

    def read(self, name: str) -> bytes:
        """What has come on the stream, after a wait if need be. Empty once it has ended, or if it is not open."""
        if (stream := self._ids.get(name)) is None:
            return b""
        while not self._received.get(stream) and stream not in self._ended:
            self._take_frame()
        return self._received.pop(stream, b"")

    def write(self, name: str, data: bytes) -> None:
        if name in self._ids and data:
            self._send(self._ids[name], 0, data)

    def finish(self) -> None:
        """Ends every stream, and waits for the client to hang up, lest a reset discard what it has yet to read."""
        for stream in self._ids.values():
            self._send(stream, _FIN, b"")
        while self._reader.read1():
            pass

    def _take_frame(self) -> None:
        head = self._reader.read(8)
        if len(head) < 8:
            raise ConnectionResetError("the client has gone")
        word, size = struct.unpack(">II", head)
        body = self._reader.read(size & 0xFFFFFF)
        if word < _CONTROL:
            self._received[word] = self._received.get(word, b"") + body
            if size >> 24 & _FIN:
                self._ended.add(word)
        elif word == _CONTROL | _SYN_STREAM:
            self._ids[self._names[len(self._ids)]] = int.from_bytes(body[:4])
            no_headers = self._headers.compress(bytes(4)) + self._headers.flush(zlib.Z_SYNC_FLUSH)
            self._send(_CONTROL | _SYN_REPLY, 0, body[:4] + no_headers)
        elif word == _CONTROL | _RST_STREAM:
            self._ended.add(int.from_bytes(body[:4]))
        elif word == _CONTROL | _PING:
            self._send(word, 0, body)

    def _send(self, word: int, flags: int, body: bytes) -> None:
        self._writer.write(struct.pack(">II", word, flags << 24 | len(body)) + body)
