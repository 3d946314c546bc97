"""A workload with several pod templates. Its components are never divided: a cluster runs all of them or none."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from karmada_py.api.binding import Binding
from karmada_py.engine.model.binding_state import BindingState
from karmada_py.engine.model.placed import taken_by
from karmada_py.engine.model.resources import MOST, Amounts, amounts_of

Sizes = Mapping[str, Amounts]
"""By component, what all its pods take together on one cluster, their pod slots included."""


class PodSet(NamedTuple):
    """The pods of one component."""

    name: str
    replicas: int
    each: Amounts


def has_components(binding: Binding) -> bool:
    """Karmada may describe an ordinary workload both ways, and then its replicas count."""
    spec = binding.spec
    return len(spec.components) > (1 if spec.replicas else 0)


def is_periodic(binding: Binding) -> bool:
    """A CronJob has no pods between its runs, so it holds neither capacity nor quota."""
    resource = binding.spec.resource
    return resource.kind == "CronJob" and resource.api_version.startswith("batch/")


def pod_sets_of(binding: Binding, ignored_resources: Collection[str] = ()) -> tuple[PodSet, ...]:
    pod_sets = []
    for component in binding.spec.components if has_components(binding) else ():
        needs = component.replica_requirements
        amounts = amounts_of(needs.resource_request) if needs else {}
        each = {name: amount for name, amount in amounts.items() if amount and name not in ignored_resources}
        pod_sets.append(PodSet(component.name, max(component.replicas, 0), each))
    return tuple(pod_sets)


def sizes_of(pod_sets: Iterable[PodSet]) -> Sizes:
    return {each.name: taken_by(each.replicas, each.each) for each in pod_sets}


def total_of(sizes: Sizes) -> Counter[str]:
    total = sum(map(Counter, sizes.values()), Counter[str]())
    return Counter({name: min(amount, MOST) for name, amount in total.items()})


def granted_sizes(binding: Binding) -> Sizes:
    """What the scheduler has found room for. A workload that was placed without a record has what it asks for."""
    granted = BindingState.of(binding).granted_components
    return sizes_of(pod_sets_of(binding)) if granted is None else granted


def growth_of(binding: Binding) -> Counter[str]:
    """What the components ask for beyond what they were granted, on each cluster."""
    return total_of(sizes_of(pod_sets_of(binding))) - total_of(granted_sizes(binding))


def footprint_of(binding: Binding) -> Amounts:
    """What the components hold on each of their clusters."""
    return {} if is_periodic(binding) else dict(total_of(granted_sizes(binding)))
