"""Maps that a manifest now states as `{}`, such as `nodeSelector: {}`, and whose entries we applied before.

Server-side apply turns such a map into null, which a CRD's schema refuses. So those entries are removed beforehand.
"""

from typing import Any

import orjson

from karmada_py.api.base import Json
from karmada_py.workloads.fields import objects_at


def may_have_emptied_map(live: Any, stated: Any) -> bool:
    """A quick test that needs no `managedFields`."""
    if isinstance(live, dict) and isinstance(stated, dict):
        shared = live.keys() & stated.keys()
        return any(may_have_emptied_map(live[name], stated[name]) for name in shared) if stated else bool(live)
    if isinstance(live, list) and isinstance(stated, list):
        return any(may_have_emptied_map(old, new) for new in stated if isinstance(new, dict) for old in live)
    return False


def with_maps_emptied(live: Json, manifest: Json, manager: str) -> Json:
    """`live` without the entries that `manager` applied to the maps which the manifest states as empty."""
    for entry in objects_at(live, "metadata", "managedFields"):
        if (entry.get("manager"), entry.get("operation")) == (manager, "Apply") and not entry.get("subresource"):
            live = _emptied(live, manifest, entry.get("fieldsV1") or {})
    return live


def _emptied(live: Any, stated: Any, owned: Json) -> Any:
    if isinstance(live, dict) and stated == {}:
        return _without_owned(live, owned)
    if isinstance(live, dict) and isinstance(stated, dict):
        return {name: _emptied(item, stated.get(name), owned.get(f"f:{name}", {})) for name, item in live.items()}
    if isinstance(live, list) and isinstance(stated, list):
        for step, fields in owned.items():
            if step.startswith("k:"):
                key = orjson.loads(step[2:])
                wanted = next((item for item in stated if _has_key(item, key)), None)
                live = [_emptied(item, wanted, fields) if _has_key(item, key) else item for item in live]
    return live


def _without_owned(live: Json, owned: Json) -> Json:
    kept = {}
    for name, item in live.items():
        if (fields := owned.get(f"f:{name}")) is None:
            kept[name] = item
        elif fields and isinstance(item, dict) and (rest := _without_owned(item, fields)):
            kept[name] = rest
    return kept


def _has_key(item: Any, key: Json) -> bool:
    """A manifest may leave out a part of the key that has a default."""
    return isinstance(item, dict) and all(item.get(name, value) == value for name, value in key.items())
