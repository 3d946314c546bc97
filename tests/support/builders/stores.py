"""Feeds the cache of an informer that is never started."""

from itertools import count

from karmada_py.kube.resource import Key

_VERSIONS = count(1)


def put(store, *objects):
    for each in objects:
        raw = each if isinstance(each, dict) else each.to_json()
        store.put(raw | {"metadata": raw["metadata"] | {"resourceVersion": str(next(_VERSIONS))}})


def remove(store, raw):
    store.remove(Key.of(raw), next(_VERSIONS))
