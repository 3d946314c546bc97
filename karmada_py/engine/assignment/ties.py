"""Who wins among equal clusters. The answer depends on the workload, so that equals share the load."""

from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from karmada_py.engine.cache.topology import Topology
from karmada_py.engine.framework.candidates import Candidates
from karmada_py.engine.model.arrays import Counts
from karmada_py.engine.model.request import Request


def tie_orders(request: Request, candidates: Candidates, uniform: bool) -> tuple[Counts, Counts]:
    """The order for choosing clusters and the order for giving out replicas. Lower wins."""
    uid = request.binding.spec.resource.uid
    if uniform:
        # Rendezvous hashing: a cluster that joins or leaves does not reorder the others.
        mixed = candidates.cached("name hashes", _name_hashes) ^ np.uint64(_hash(uid or str(request.key)))
        for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
            mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(multiplier)
        order = (mixed >> np.uint64(1)).astype(np.int64)
        return order, order
    return candidates.rows, -candidates.rows if reverses_names(uid) else candidates.rows


def reverses_names(uid: str) -> bool:
    """Whether the UID's FNV-1a hash is odd. The hash starts odd and is multiplied by an odd number at each step."""
    return bool(uid) and sum(uid.encode()) % 2 == 0


def _hash(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest())


def _name_hashes(topology: Topology) -> NDArray[np.uint64]:
    return np.array([_hash(name) for name in topology.names], dtype=np.uint64)
