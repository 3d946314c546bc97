"""Makes us the owner of the fields that somebody else wrote on a member's object.

Server-side apply removes only the fields that we alone own. So before a template can decide what an existing object
holds, its earlier author's entries in `managedFields` become ours. Those of the member's controllers stay as they are.
"""

from collections.abc import Callable, Iterator
from typing import Any

import orjson

from karmada_py.api import keys
from karmada_py.api.base import Json
from karmada_py.workloads.fields import Path, copy_of, dig, drop, group_kind, objects_at, put
from karmada_py.workloads.interpreter.traits import CHOSEN_IF_UNSET
from karmada_py.workloads.ownership import user_entries
from karmada_py.workloads.repeated_keys import has_repeats, with_repeats

UNKNOWN_AUTHOR = "before-first-apply"
"""The API server's own name for whoever wrote the fields that it finds without a manager."""

_DEPLOYMENT_TOOLS = (
    UNKNOWN_AUTHOR,
    "argocd",
    "hashicorp",
    "helm",
    "kapp",
    "kubectl",
    "kustomize-controller",
    "pulumi",
    "terraform",
)
# Controllers write these although the template states them too, so writing one does not make a manager the author.
_SHARED: tuple[Path, ...] = (
    ("f:metadata",),
    ("f:imagePullSecrets",),
    ("f:spec", "f:replicas"),
    ("f:spec", "f:suspend"),
)
# No template carries these, and losing `restartedAt` would restart the pods.
_NEVER_TAKEN: tuple[Path, ...] = (
    ("f:metadata", "f:finalizers"),
    ("f:metadata", "f:ownerReferences"),
    ("f:spec", "f:template", "f:metadata", "f:annotations", "f:kubectl.kubernetes.io/restartedAt"),
)

_Test = Callable[[Json], bool]


def authors(live: Json, manifest: Json) -> list[Json]:
    """The entries of those who deployed an object that is not ours yet: known tools, and writers of what we state."""
    entries = [entry for entry in user_entries(live) if not entry.get("subresource")]
    found = [entry for entry in entries if _is_tool(entry) or _overlaps(entry, manifest)]
    return found or sorted(entries, key=lambda entry: str(entry.get("time")))[:1]


def co_authors(live: Json, manifest: Json) -> list[Json]:
    """The entries of the deployment tools that still share fields with us, on an object that is already ours."""
    entries = (entry for entry in user_entries(live) if not entry.get("subresource"))
    return [entry for entry in entries if _is_tool(entry) and _overlaps(entry, manifest)]


def own_updates(live: Json, field_manager: str) -> list[Json]:
    """The entries of our writes that were not applies. The API server counts them as another manager's."""
    return _entries(live, lambda entry: (entry.get("manager"), entry.get("operation")) == (field_manager, "Update"))


def transferring_patch(live: Json, taken: list[Json], field_manager: str) -> Json:
    """A merge patch that changes no field, and gives the fields of the `taken` entries to our applies."""
    applied = _entries(live, lambda entry: (entry.get("manager"), entry.get("operation")) == (field_manager, "Apply"))
    taken = [entry for entry in taken if entry not in applied]
    kept = _entries(live, lambda entry: entry not in applied and entry not in taken)
    chosen = [("f:spec", f"f:{name}") for name in CHOSEN_IF_UNSET.get(group_kind(live), ())]
    moved = []
    for entry in map(copy_of, taken):
        left: Json = {}
        for path in (*_NEVER_TAKEN, *chosen):
            if (fields := dig(entry, "fieldsV1", *path)) is not None:
                put(left, path, fields)
                _drop_field(entry["fieldsV1"], path)
        moved.append(entry)
        if left:
            kept.append(entry | {"fieldsV1": left})
    return {"metadata": {"managedFields": [*kept, _merged([*applied, *moved], field_manager, "Apply")]}}


def sparing_patch(live: Json, manifest: Json, field_manager: str) -> Json | None:
    """A merge patch that changes no field, after which an apply can leave out the lists that repeat a key.

    They pass to our updates, from which the next write takes them back. None if the manifest changes one of them.
    """
    applied = _entries(live, lambda entry: (entry.get("manager"), entry.get("operation")) == (field_manager, "Apply"))
    if not applied or with_repeats(live, manifest) != live:
        return None
    entry, spared = copy_of(applied[0]), dict[str, Any]()
    for path, stated in list(_repeating_lists(entry["fieldsV1"], manifest)):
        owned = dig(entry, "fieldsV1", *path)
        if any(_child(stated, step) is None for step in owned if step.startswith("k:")):
            return None
        put(spared, path, owned)
        _drop_field(entry["fieldsV1"], path)
    updates = own_updates(live, field_manager)
    others = _entries(live, lambda each: each not in applied and each not in updates)
    updated = _merged([entry | {"fieldsV1": spared}, *updates], field_manager, "Update")
    return {"metadata": {"managedFields": [*others, entry, updated]}}


def _repeating_lists(fields: Json, stated: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    for step, owned in fields.items():
        child = _child(stated, step)
        if has_repeats(step.removeprefix("f:"), child):
            yield (*path, step), child
        elif child is not None:
            yield from _repeating_lists(owned, child, (*path, step))


def disowned(live: Json, field_manager: str) -> list[Json]:
    """The object's entries with our name taken off. Fields left with no manager could never be taken over again."""
    ours = _entries(live, lambda entry: entry.get("manager") in (field_manager, UNKNOWN_AUTHOR))
    others = _entries(live, lambda entry: entry not in ours)
    return [*others, _merged(ours, UNKNOWN_AUTHOR, "Update")] if ours else others


def is_inherited(live: Json) -> bool:
    """Whether Karmada, which writes with updates, is still a joint owner of every field."""
    return bool(_entries(live, _is_karmadas))


def inheriting_patch(applied: Json) -> Json:
    """A merge patch that changes no field. For after our first apply, which makes us the remaining owner."""
    return {"metadata": {"managedFields": _entries(applied, lambda entry: not _is_karmadas(entry))}}


def _entries(live: Json, test: _Test) -> list[Json]:
    return [entry for entry in objects_at(live, "metadata", "managedFields") if test(entry)]


def _is_karmadas(entry: Json) -> bool:
    """Told by an annotation that only it writes, since its name is that of its program file."""
    owned = dig(entry, "fieldsV1", "f:metadata", "f:annotations", f"f:{keys.MANAGED_ANNOTATIONS}")
    return entry.get("operation") == "Update" and owned is not None


def _is_tool(entry: Json) -> bool:
    return str(entry.get("manager")).lower().startswith(_DEPLOYMENT_TOOLS)


def _overlaps(entry: Json, manifest: Json) -> bool:
    """Whether the entry owns a value that the manifest states, or made one of its top-level sections."""
    fields = copy_of(entry.get("fieldsV1") or {})
    for path in _SHARED:
        _drop_field(fields, path)
    made_a_section = any("." in owned and name.removeprefix("f:") in manifest for name, owned in fields.items())
    return made_a_section or (bool(fields) and _states_any(manifest, fields))


def _states_any(value: Any, fields: Json) -> bool:
    if value is None or not fields:
        return value is not None
    return any(_states_any(_child(value, step), owned) for step, owned in fields.items())


def _child(value: Any, step: str) -> Any:
    """What one step of a field set names: `f:` a field, and `k:` the item of a list that has these keys."""
    form, _, name = step.partition(":")
    if form == "k" and isinstance(value, list):
        key = orjson.loads(name).items()
        return next((item for item in value if isinstance(item, dict) and key <= item.items()), None)
    return dig(value, name) if form == "f" else None


def _drop_field(fields: Json, path: Path) -> None:
    """Parents that it leaves empty go too, since an empty set means that the parent itself is owned."""
    if dig(fields, *path) is not None:
        drop(fields, *path)
        if len(path) > 1 and not dig(fields, *path[:-1]):
            _drop_field(fields, path[:-1])


def _merged(entries: list[Json], manager: str, operation: str) -> Json:
    fields: Json = {}
    for entry in entries:
        _add_fields(fields, copy_of(entry.get("fieldsV1") or {}))
    return entries[0] | {"manager": manager, "operation": operation, "fieldsV1": fields}


def _add_fields(fields: Json, more: Json) -> None:
    for step, owned in more.items():
        if step not in fields:
            fields[step] = owned
        elif (known := fields[step]) != owned:
            if not (known and owned):
                known["."] = {}  # one of the two owns the parent itself
            _add_fields(known, owned)
