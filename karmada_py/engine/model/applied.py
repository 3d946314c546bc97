"""The `applied-placement` annotation, which tells an edited policy from one that has been carried out."""

import weakref
from functools import lru_cache, partial

import orjson
from pydantic import ValidationError

from karmada_py.api.placement import Placement

_texts: dict[int, tuple[str, weakref.ref[Placement]]] = {}
"""By id, since a policy's bindings share one placement. An entry goes with it, before its id can be used again."""


def canonical(placement: Placement) -> str:
    if (key := id(placement)) not in _texts:
        text = orjson.dumps(placement.to_json(), option=orjson.OPT_SORT_KEYS).decode()
        _texts[key] = text, weakref.ref(placement, partial(_texts.pop, key))
    return _texts[key][0]


@lru_cache(maxsize=1024)
def was_applied(wanted: str, applied: str, term_name: str) -> bool:
    """Whether two placements, as JSON, ask the same of a workload that is placed under the term of that name."""
    try:
        return wanted == applied or _in_force(wanted, term_name) == _in_force(applied, term_name)
    except ValidationError:
        return False


def _in_force(text: str, term_name: str) -> str:
    placement = Placement.model_validate_json(text)
    in_use = tuple(term for term in placement.cluster_affinities if term.affinity_name == term_name)
    return canonical(placement.replace(cluster_affinities=in_use or placement.cluster_affinities))
