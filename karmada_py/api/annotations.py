"""Typed access to annotations, from which `BindingState`, `WorkState` and `MemberObjectState` are built."""

from collections.abc import Callable, Mapping, Set
from typing import Any, Generic, Self, TypeVar, overload

T = TypeVar("T")


class StoredState:
    """The state that one object keeps in its annotations. A subclass declares an `Annotation` for each key.

    A field is parsed when it is read and formatted when it is assigned, so the others cost nothing and keep their
    spelling. An assignment never changes the object that the state was read from.
    """

    __slots__ = ("annotations",)

    def __init__(self, annotations: Mapping[str, str]) -> None:
        self.annotations = annotations
        """All of the object's annotations, with the assignments so far."""

    def has(self, field: "Annotation[Any]") -> bool:
        """Whether the annotation is there, even if its value cannot be read."""
        return field.key in self.annotations

    def _put(self, key: str, text: str | None) -> None:
        if self.annotations.get(key) != text:
            annotations = {**self.annotations, key: text or ""}
            if text is None:
                del annotations[key]
            self.annotations = annotations


class Annotation(Generic[T]):
    """One field of a `StoredState`: an annotation's key, and how its value is parsed and formatted.

    Anyone may edit an annotation, so a value that cannot be parsed reads as `absent`. Assigning `absent` removes it.
    """

    __slots__ = ("_absent", "_format", "_parse", "key")

    def __init__(self, key: str, parse: Callable[[str], T], format_: Callable[[Any], str], *, absent: T) -> None:
        self.key, self._parse, self._format, self._absent = key, parse, format_, absent

    @overload
    def __get__(self, state: None, owner: type) -> Self: ...
    @overload
    def __get__(self, state: StoredState, owner: type) -> T: ...
    def __get__(self, state: StoredState | None, owner: type) -> Self | T:
        if state is None:
            return self
        if (stored := state.annotations.get(self.key)) is None:
            return self._absent
        try:
            return self._parse(stored)
        except ValueError:
            return self._absent

    def __set__(self, state: StoredState, value: T) -> None:
        state._put(self.key, None if value == self._absent else self._format(value))


def text(key: str) -> Annotation[str]:
    return Annotation(key, str, str, absent="")


def optional_text(key: str) -> Annotation[str | None]:
    """For an annotation whose presence matters, even when it is empty."""
    return Annotation[str | None](key, str, str, absent=None)


def flag(key: str) -> Annotation[bool]:
    """It is written as `true`, and any value counts."""
    return Annotation(key, lambda _: True, lambda _: "true", absent=False)


def name_set(key: str) -> Annotation[Set[str]]:
    """Names, separated by commas."""
    return Annotation[Set[str]](
        key, lambda stored: set(stored.split(",")) - {""}, lambda names: ",".join(sorted(names)), absent=frozenset()
    )


def count(key: str) -> Annotation[int | None]:
    return Annotation[int | None](key, _parse_count, str, absent=None)


def _parse_count(stored: str) -> int | None:
    digits = str(stored)  # nothing has validated the manifest inside a Work
    return int(digits) if digits.isascii() and digits.isdecimal() and len(digits) < 20 else None
