"""Lists in which Kubernetes lets a key repeat, such as an `env` name given twice. Server-side apply refuses them."""

from typing import Any

from karmada_py.api.base import Json

_KEYS = {
    "env": ("name",),
    "hostAliases": ("ip",),
    "imagePullSecrets": ("name",),
    "ports": ("containerPort", "protocol"),
    "secrets": ("name",),
}
_DEFAULTS = {"protocol": "TCP"}


def without_repeats(value: Any, field: str = "") -> Any:
    """A copy with only the first item of each key. It equals `value` if server-side apply takes that as it is."""
    if isinstance(value, dict):
        return {name: without_repeats(item, name) for name, item in value.items()}
    if not isinstance(value, list):
        return value
    first: dict[object, Any] = {}
    for position, item in enumerate(value):
        first.setdefault(_key(field, item) or position, item)
    return [without_repeats(item) for item in first.values()]


def with_repeats(applied: Any, stated: Any, field: str = "") -> Any:
    """`applied`, the result of applying `without_repeats(stated)`, with the lists that lost items made whole again."""
    if isinstance(applied, dict) and isinstance(stated, dict):
        return {name: with_repeats(item, stated.get(name), name) for name, item in applied.items()}
    if not (isinstance(applied, list) and isinstance(stated, list)):
        return applied
    if has_repeats(field, stated):
        stated_keys = {_key(field, item) for item in stated} - {None}
        return stated + [item for item in applied if _key(field, item) not in stated_keys]
    # The way to such a list leads through containers, and the member may have added some.
    by_name = {str(item["name"]): item for item in stated if isinstance(item, dict) and "name" in item}
    return [
        with_repeats(item, by_name.get(str(item.get("name")))) if isinstance(item, dict) else item for item in applied
    ]


def has_repeats(field: str, value: Any) -> bool:
    """Whether `value` is a list that repeats a key."""
    keys = [key for item in value if (key := _key(field, item))] if isinstance(value, list) else []
    return len(set(keys)) < len(keys)


def without_repeating_lists(value: Any) -> Any:
    """A copy that leaves out, whole, each list that repeats a key."""
    if isinstance(value, dict):
        return {name: without_repeating_lists(item) for name, item in value.items() if not has_repeats(name, item)}
    return [without_repeating_lists(item) for item in value] if isinstance(value, list) else value


def _key(field: str, item: Json) -> tuple[str, ...] | None:
    names = _KEYS.get(field)
    if names is None or not isinstance(item, dict) or names[0] not in item:
        return None
    return tuple(str(item.get(name, _DEFAULTS.get(name))) for name in names)
