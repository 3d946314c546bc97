"""Whether a member's object still says what we applied, so that nothing is sent while it does."""

import hashlib
from typing import Any

import orjson

from karmada_py.api.base import Json
from karmada_py.workloads.fields import dig


def covers(live: Any, stated: Any) -> bool:
    """Whether `live` has every value in `stated`. It may have more fields, and may leave out empty ones."""
    if live is None:
        return not stated or (isinstance(stated, dict) and all(covers(None, value) for value in stated.values()))
    if isinstance(stated, dict):
        return isinstance(live, dict) and all(covers(live.get(name), value) for name, value in stated.items())
    if isinstance(stated, list):
        return isinstance(live, list) and len(live) == len(stated) and all(map(covers, live, stated))
    return bool(live == stated)


def fields_digest(manifest: Json) -> str:
    """Changes when a field is added or removed, which `covers` can miss. No value goes into it, so no secret does."""
    return _digest(_fields(manifest))


def fingerprint(manifest: Json, live: Json) -> str:
    """Changes with the manifest, and with any part of the member's object that applying the manifest could change."""
    stated = [
        [dig(live, "metadata", section, key) for key in dig(manifest, "metadata", section) or ()]
        for section in ("labels", "annotations")
    ]
    return _digest([manifest, {**live, "metadata": stated, "status": None}])


def without_nulls(value: Any) -> Any:
    """The API server drops some nulls and keeps others, so a manifest with any might never equal its stored form."""
    if isinstance(value, dict):
        return {name: without_nulls(item) for name, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


def _fields(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _fields(item) for name, item in value.items()}
    return [_fields(item) for item in value] if isinstance(value, list) else 0


def _digest(value: Any) -> str:
    return hashlib.blake2b(orjson.dumps(value, option=orjson.OPT_SORT_KEYS), digest_size=8).hexdigest()
