"""From the names on the command line to text: files, folders and standard input, in any Unicode encoding."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from karmada_py.cli.inputs.limits import MAX_FILE_BYTES, MIB
from karmada_py.cli.inputs.source import Source, bad_input, needing_memory

STDIN = "-"
_SUFFIXES = (".yaml", ".yml", ".json")
_TOO_LARGE = f"larger than the limit of {MAX_FILE_BYTES // MIB} MiB"


def file_names(sources: Sequence[str], recursive: bool, notes: list[str]) -> list[str]:
    """The files to read, each once however often it was named."""
    names: dict[str, str] = {}
    for source in (part for given in sources for part in _split(given)):
        try:
            is_folder = source not in (STDIN, "") and Path(source).is_dir()
            found = list(_in_folder(Path(source), recursive, notes)) if is_folder else [source]
        except OSError as error:
            raise bad_input(f"{error.filename}: {error.strerror}") from None
        if not found:
            raise bad_input(f"{source}: this folder has no .yaml, .yml or .json file")
        for name in found:
            names.setdefault(name if name == STDIN else os.path.realpath(name), name)
    return list(names.values())


def _split(source: str) -> list[str]:
    """Like kubectl, `-f` takes a list with commas. A name that has one is still found."""
    return [source] if os.path.lexists(source) else source.split(",")


def _in_folder(folder: Path, recursive: bool, notes: list[str]) -> Iterator[str]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if not path.is_dir():
            if path.suffix.lower() in _SUFFIXES:
                yield str(path)
        elif recursive and not path.is_symlink():
            yield from _in_folder(path, recursive, notes)
        else:
            notes.append(f"{path}: this subfolder was not read")


def read_source(name: str) -> Source:
    if not name:
        raise bad_input("a file name is empty")
    label = "<stdin>" if name == STDIN else name
    with needing_memory(label):
        text = _decode(_content(name, label), label)
    # A pipeline hides the exit status of the command that fed it, and a plan for nothing would look like a success.
    if (not text or text.isspace()) and (name == STDIN or Path(name).is_fifo()):
        raise bad_input(f"{label}: no objects found: the input is empty; did the command that writes it fail?")
    return Source(label, text)


def _content(name: str, label: str) -> bytes:
    try:
        if name == STDIN:
            return _read(sys.stdin.buffer, label)
        if Path(name).stat().st_size > MAX_FILE_BYTES:
            raise bad_input(f"{label}: {_TOO_LARGE}")
        with Path(name).open("rb") as stream:
            return _read(stream, label)
    except OSError as error:
        raise bad_input(f"{label}: {error.strerror}") from None


def _read(stream: BinaryIO, label: str) -> bytes:
    # A pipe has no size to check beforehand.
    chunks, size = [], 0
    while chunk := stream.read(MIB):
        chunks.append(chunk)
        size += len(chunk)
        if size > MAX_FILE_BYTES:
            raise bad_input(f"{label}: {_TOO_LARGE}")
    return b"".join(chunks)


def _decode(data: bytes, label: str) -> str:
    encoding = json.detect_encoding(data)  # by the byte-order mark, or else by the pattern of zero bytes
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(encoding, errors="replace").count("\n") + 1
        name = encoding.upper().removesuffix("-SIG")
        raise bad_input(f"{label}:{line}: not valid {name} text; save the file as UTF-8") from None
    # Files that were joined with `cat` each bring their own byte-order mark.
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\n\ufeff", "\n").lstrip("\ufeff")
