"""Reads the files that `interpret` is given. An object in them may be a fragment, such as a kind and a status."""

from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import ValidationError

from karmada_py.api.base import Json
from karmada_py.api.binding import AggregatedStatusItem
from karmada_py.api.errors import Problem, problems_of
from karmada_py.cli.inputs.files import file_names, read_source
from karmada_py.cli.inputs.objects import unpack
from karmada_py.cli.inputs.source import Origin, bad_input
from karmada_py.cli.reports.terminal import warn
from karmada_py.cli.settings import load_config
from karmada_py.workloads.interpreter.chain import Interpreter


def documents(paths: Sequence[str], *, recursive: bool = False) -> Iterator[tuple[Any, Origin]]:
    notes: list[str] = []
    for name in file_names(paths, recursive, notes):
        source = read_source(name)
        for number, document in enumerate(source.parse()):
            yield from unpack(document, Origin(source, (number,)))
    for note in notes:
        warn(note, "Note")


def inside(origin: Origin, *path: str | int) -> Origin:
    return Origin(origin.source, (*origin.path, *path))


def checked_object(raw: Any, origin: Origin) -> Json:
    if not isinstance(raw, dict):
        raise origin.refuse(Problem((), "expected a Kubernetes object, with apiVersion and kind"))
    for name in ("apiVersion", "kind"):
        if not raw.get(name) or not isinstance(raw[name], str):
            raise origin.refuse(Problem((name,), "must be a string" if raw.get(name) else "is required"))
    if not isinstance(raw.get("metadata", {}), dict):
        raise origin.refuse(Problem(("metadata",), "must be an object"))
    return raw


def checked_item(raw: Any, origin: Origin) -> Json:
    """An entry of a binding's `aggregatedStatus`."""
    try:
        AggregatedStatusItem.model_validate(raw, by_name=False)
    except ValidationError as error:
        raise origin.refuse(*problems_of(error)) from None
    return dict(raw)


def read_object(path: str | None) -> Json | None:
    if path is None:
        return None
    found = list(documents([path]))
    if len(found) != 1:
        raise bad_input(f"{path}: expected one object, but found {len(found)}")
    return checked_object(*found[0])


def read_items(path: str | None) -> list[Json]:
    return [] if path is None else [checked_item(*each) for each in documents([path])]


def read_interpreter(paths: Sequence[str], config: str | None, *, recursive: bool) -> Interpreter:
    """The chain that the operator would have, with this config and these objects on its host."""
    interpreter = Interpreter(load_config(config).custom_kinds)
    for raw, origin in documents(paths, recursive=recursive):
        if checked_object(raw, origin)["kind"] != "CustomResourceDefinition":
            raise origin.refuse(Problem(("kind",), "must be CustomResourceDefinition"))
        interpreter.learn(raw)
    return interpreter
