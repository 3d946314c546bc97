"""The file that holds a backup of the hub, and a folder of them.

A backup has the hub's keys and values, and none of etcd's own state, so any etcd can take it in while it runs. The file
is gzip over lines of JSON: a header, one line for each key, and a last line with their number.
"""

import base64
import gzip
import io
import os
import zlib
from collections.abc import AsyncIterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

import orjson

from karmada_py.api.base import format_time
from karmada_py.hub.errors import HubError
from karmada_py.hub.etcd import Entry

_FORMAT = "karmada-py.io/hub-backup/v1"
_FILE_NAME = "hub-%Y%m%dT%H%M%SZ.backup"
_LEASES = b"leases/"


async def write_backup(entries: AsyncIterable[Entry], output: BinaryIO, now: datetime) -> int:
    """Returns the number of keys. Events and Leases are left out: they would speak of processes that have ended."""
    count = 0
    with gzip.GzipFile("", "wb", 6, output) as file:
        file.write(orjson.dumps({"format": _FORMAT, "takenAt": format_time(now)}) + b"\n")
        async for entry in entries:
            if not entry.expires and not entry.key.startswith(_LEASES):
                key, value = (base64.b64encode(each).decode() for each in (entry.key, entry.value))
                file.write(orjson.dumps({"key": key, "value": value}) + b"\n")
                count += 1
        if not count:
            raise HubError("etcd holds nothing under the hub's prefix, so there is nothing to back up")
        file.write(orjson.dumps({"keys": count}) + b"\n")
    return count


class Backup:
    """A backup that has been read to its end and found whole. It stays compressed in memory."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        try:
            with self._open() as file:
                header = orjson.loads(file.readline(1000))
            if header["format"] != _FORMAT:
                raise HubError(f"its format is {header['format']!r}, and this version reads {_FORMAT}")
            self.taken_at = datetime.fromisoformat(header["takenAt"])
        except (OSError, EOFError, zlib.error, ValueError, KeyError, TypeError):
            raise HubError("it is not a backup from `karmada-py hub backup`") from None
        try:
            self.count = sum(1 for _ in self.entries())
        except (OSError, EOFError, zlib.error, ValueError, KeyError, TypeError):
            raise HubError("it is damaged or cut short") from None

    def entries(self) -> Iterator[Entry]:
        with self._open() as file:
            file.readline()
            for count, record in enumerate(map(orjson.loads, file)):
                if count and record == {"keys": count} and not file.read(1):
                    return
                yield Entry(base64.b64decode(record["key"]), base64.b64decode(record["value"]))
        raise EOFError

    def _open(self) -> gzip.GzipFile:
        return gzip.GzipFile(fileobj=io.BytesIO(self._content))


class BackupFolder:
    """A folder of backups that are named for their time. Other files in it are left alone."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def latest(self) -> datetime | None:
        return max(self._backups(), default=None)

    async def add(self, entries: AsyncIterable[Entry], now: datetime, keep: int) -> Path:
        """Older backups are deleted only once the new one is whole and on disk."""
        path, partial = self._path / now.strftime(_FILE_NAME), self._path / ".partial"
        try:
            partial.touch(0o600)
            with partial.open("wb") as file:
                await write_backup(entries, file, now)
                file.flush()
                os.fsync(file.fileno())
            partial.rename(path)
        finally:
            partial.unlink(missing_ok=True)
        for _, old in sorted(self._backups().items())[:-keep]:
            old.unlink()
        return path

    def _backups(self) -> dict[datetime, Path]:
        found = {}
        for path in self._path.iterdir():
            try:
                found[datetime.strptime(path.name, _FILE_NAME).replace(tzinfo=UTC)] = path
            except ValueError:
                continue
        return found
