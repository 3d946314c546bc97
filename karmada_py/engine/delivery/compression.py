"""Stores a manifest that would make its Work too large for etcd. It does no I/O.

A ConfigMap of 1 MiB fits the host as protobuf. In a Work it is JSON, in which the API server spends six bytes on each
of `<`, `>` and `&`.
"""

import base64
import zlib

import orjson

from karmada_py.api.base import Json
from karmada_py.workloads.fields import UnreadableObject

# A kind of its own, so that an agent that cannot read it reports an error, and does not apply an empty object.
_COMPRESSED = {"apiVersion": "scheduling.karmada-py.io/v1alpha1", "kind": "CompressedManifest"}
_LARGEST_PLAIN = 1280 * 1024
"""etcd takes 1.5 MiB. The rest is for the Work's annotations and status."""
_LARGEST_EXPANDED = 16 * 1024 * 1024
_ESCAPED = ("<", ">", "&", "\u2028", "\u2029")


def compressed(manifest: Json) -> Json:
    """The manifest itself, unless it is too large and compressing helps."""
    plain = orjson.dumps(manifest)
    stored_size = len(plain) + 5 * sum(plain.count(character.encode()) for character in _ESCAPED)
    if stored_size <= _LARGEST_PLAIN or len(data := base64.b64encode(zlib.compress(plain))) >= stored_size:
        return manifest
    identity = {name: value for name in ("namespace", "name") if (value := manifest["metadata"].get(name))}
    return _COMPRESSED | {"metadata": identity, "data": data.decode()}


def expanded(stored: Json) -> Json:
    """Raises UnreadableObject."""
    if not _COMPRESSED.items() <= stored.items():
        return stored
    try:
        manifest = orjson.loads(zlib.decompressobj().decompress(base64.b64decode(stored["data"]), _LARGEST_EXPANDED))
    except (KeyError, TypeError, ValueError, zlib.error):
        manifest = None
    if not isinstance(manifest, dict):
        raise UnreadableObject("spec.workload.manifests", "has a CompressedManifest that cannot be read")
    return manifest
