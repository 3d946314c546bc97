"""Whether a cluster has room for all of a workload's components at once, and if not, which of them lacks what."""

from collections import Counter

import numpy as np

from karmada_py.engine.framework.candidates import Candidates
from karmada_py.engine.model.arrays import UNLIMITED, Counts, Mask
from karmada_py.engine.model.components import granted_sizes, growth_of, is_periodic, sizes_of, total_of
from karmada_py.engine.model.request import Request
from karmada_py.engine.model.resources import PODS, spell


def has_room(request: Request, candidates: Candidates) -> Mask:
    """A cluster that runs the workload already needs room for the increase alone."""
    fits = np.ones(len(candidates), dtype=np.bool_)
    if is_periodic(request.binding):
        for pods in request.components:
            for name, amount in pods.each.items():
                fits &= candidates.allocatable(name) >= amount
        fits |= candidates.allocatable(PODS) == 0  # nothing is known against one that reports no capacity
        return fits
    increase_fits, increase = fits.copy(), growth_of(request.binding)
    for name, amount in total_of(sizes_of(request.components)).items():
        free = candidates.free(name)
        fits &= free >= amount
        increase_fits &= free >= increase[name]
    for pods in request.components:  # this asks the resource models whether the nodes are large enough
        fits &= candidates.spare(pods.each) >= pods.replicas
    return np.where(candidates.named(request.current), increase_fits, fits)


def room_for_copies(request: Request, candidates: Candidates) -> Counts:
    """How many times all the components fit on each cluster, counting the copy that it runs."""
    room = np.full(len(candidates), UNLIMITED, dtype=np.int64)
    for name, amount in total_of(sizes_of(request.components)).items():
        np.minimum(room, candidates.free(name) // amount, out=room)
    return room + (candidates.named(request.current) & (not is_periodic(request.binding)))


def shortage(request: Request, one: Candidates) -> str:
    """For a cluster that has no room. Completes "cluster a ..."."""
    (cluster,) = one
    if not cluster.supply.allocatable:
        return "reports no capacity"
    if is_periodic(request.binding):
        return _beyond_allocatable(request, one)
    is_current = cluster.name in request.current
    wanted, held = sizes_of(request.components), granted_sizes(request.binding) if is_current else {}
    for name, amount in (total_of(wanted) - total_of(held)).items():
        if amount <= (free := int(one.free(name)[0])):
            continue
        needs = Counter({part: size.get(name, 0) - held.get(part, {}).get(name, 0) for part, size in wanted.items()})
        [(largest, most)] = needs.most_common(1)
        text = f"has {spell(name, free)} {name} free, and component {largest} needs {spell(name, most)}"
        text += " more" * is_current
        return text if most == amount else f"{text} ({spell(name, amount)} for all the components together)"
    pods = next(each for each in request.components if one.spare(each.each)[0] < each.replicas)
    return f"has nodes for {one.spare(pods.each)[0]} of the {pods.replicas} pods of component {pods.name}"


def _beyond_allocatable(request: Request, one: Candidates) -> str:
    return next(
        f"has {spell(name, has)} {name} in all, and a pod of its Jobs needs {spell(name, amount)}"
        for pods in request.components
        for name, amount in pods.each.items()
        if (has := int(one.allocatable(name)[0])) < amount
    )
