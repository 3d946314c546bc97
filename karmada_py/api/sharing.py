"""Keeps one copy of the values that many objects have alike, such as a policy's placement in its bindings."""

from abc import ABC, abstractmethod
from collections import OrderedDict
from collections.abc import Callable
from functools import lru_cache
from hashlib import blake2b
from typing import Annotated, Any
from weakref import WeakValueDictionary

import orjson
from pydantic import AfterValidator, GetCoreSchemaHandler
from pydantic_core import CoreSchema, core_schema

_LONGEST_SHARED_TEXT = 1024


@lru_cache(maxsize=8192)
def _first_copy(text: str) -> str:
    """Unlike `sys.intern` in Python 3.12, it lets go of a text that is no longer seen."""
    return text


def _shared_text(text: str) -> str:
    return text if len(text) > _LONGEST_SHARED_TEXT else _first_copy(text)


SharedText = Annotated[str, AfterValidator(_shared_text)]
"""For a field that tends to repeat from object to object, such as a kind, a namespace or a label's value."""


class _Sharing(ABC):
    """A field's annotation: JSON equal to that of a value at hand is not parsed again. Models are frozen."""

    @abstractmethod
    def _find(self, key: bytes, parse: Callable[[], Any]) -> Any: ...

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_wrap_validator_function(self._validate, handler(source))

    def _validate(self, raw: object, parse: Callable[[object], Any]) -> Any:
        try:
            key = blake2b(orjson.dumps(raw), digest_size=16).digest() if isinstance(raw, dict | list) else None
        except orjson.JSONEncodeError:
            key = None
        return parse(raw) if key is None else self._find(key, lambda: parse(raw))


class SharedWhileUsed(_Sharing):
    """For a large model that users write, of which there are ever new ones. It goes with its last user."""

    def __init__(self) -> None:
        self._parsed = WeakValueDictionary[bytes, Any]()

    def _find(self, key: bytes, parse: Callable[[], Any]) -> Any:
        if (value := self._parsed.get(key)) is None and (value := parse()) is not None:
            self._parsed[key] = value
        return value


class Shared(_Sharing):
    """For a tuple, or a model too small to be worth a weak reference. The `most` recent values are kept."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._parsed = OrderedDict[bytes, Any]()

    def _find(self, key: bytes, parse: Callable[[], Any]) -> Any:
        value = self._parsed.pop(key, None) or parse()
        self._parsed[key] = value
        if len(self._parsed) > self._most:
            self._parsed.popitem(last=False)
        return value
