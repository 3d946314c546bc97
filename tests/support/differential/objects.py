"""Builds the drawn objects, and reduces a stored one to what must be the same on every cluster."""

import copy
import json

from tests.support.differential.kinds import KINDS, METADATA

_OF_ONE_CLUSTER = (
    "karmada",
    "last-applied-configuration",
    "deployment.kubernetes.io/",
    "template.generation",
    "controller-uid",
)


def variations(kind):
    return METADATA | KINDS[kind].variations


def draw(random, kind, name, namespace):
    document = {"apiVersion": KINDS[kind].api_version, "kind": kind, "metadata": {"name": name, "namespace": namespace}}
    document |= copy.deepcopy(KINDS[kind].base)
    for path, values in variations(kind).items():
        document = changed(document, path, random.choice(values))
    return document


def changed(document, path, value):
    """A copy with the value at the dotted path, or without that field if the value is None."""
    document = holder = copy.deepcopy(document)
    *parents, last = path.split(".")
    for step in parents:
        holder = holder[int(step)] if step.isdecimal() else holder.setdefault(step, {})
    holder.pop(last, None)
    if value is not None:
        holder[last] = value
    # Each workload selects only its own pods.
    return json.loads(json.dumps(document).replace('"NAME"', json.dumps(document["metadata"]["name"])))


def comparable(stored):
    if stored is None or "deletionTimestamp" in stored["metadata"]:
        return stored and "being deleted"
    marks = {section: stored["metadata"].get(section, {}) for section in ("labels", "annotations")}
    return _without_local_values(stored | {"metadata": marks, "status": None})


def _without_local_values(value):
    if isinstance(value, list):
        return [_without_local_values(item) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {name: item for name, item in value.items() if not any(part in name for part in _OF_ONE_CLUSTER)}
    for name in kept.keys() & {"clusterIP", "clusterIPs", "nodePort"}:
        kept[name] = "headless" if "None" in str(kept[name]) else "allocated"
    return {name: _without_local_values(item) for name, item in kept.items()}
