"""Finds on the host the bindings that a command's argument means, and so the members to ask."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from karmada_py.api.binding import Binding, ClusterResourceBinding, ResourceBinding
from karmada_py.cli.errors import BadInput
from karmada_py.cli.inputs.source import bad_input
from karmada_py.cli.overview import read_all
from karmada_py.cli.simulation.references import find_workload
from karmada_py.kube.client import Client
from karmada_py.kube.errors import Forbidden
from karmada_py.workloads.pods import RUN_PODS
from karmada_py.workloads.template import TemplateKey

_POD_SPELLINGS = ("po", "pod", "pods")


@dataclass(frozen=True, slots=True)
class Workload:
    """A template, as its binding describes it."""

    key: TemplateKey
    binding: Binding
    clusters: frozenset[str]
    """Every member that may hold it, those that it is leaving included."""

    @classmethod
    def of(cls, binding: Binding) -> Self:
        spec = binding.spec
        clusters = {target.name for target in spec.clusters}
        clusters |= {target.name for user in spec.required_by for target in user.clusters}
        clusters |= {task.from_cluster for task in spec.graceful_eviction_tasks}
        clusters |= {item.cluster_name for item in binding.status.aggregated_status}
        # A binding speaks only for its own namespace, whatever its spec says.
        key = TemplateKey.of(spec.resource)._replace(namespace=binding.metadata.namespace)
        return cls(key, binding, frozenset(clusters))

    @property
    def runs_pods(self) -> bool:
        spec = self.binding.spec
        return self.key[:2] in RUN_PODS or bool(spec.replicas or spec.replica_requirements or spec.components)

    def __str__(self) -> str:
        return f"{self.key.kind.lower()}/{self.key.name}"


@dataclass(frozen=True, slots=True)
class Subject:
    """What a command was asked about: one template, one pod, or everything in a namespace."""

    workloads: tuple[Workload, ...]
    name: str
    """For messages."""
    pod: str = ""
    """The name of the one pod that is meant, among those of the workloads."""


async def find_subject(host: Client, reference: str, namespace: str) -> Subject:
    """`reference` is KIND/NAME, a pod's name, or empty for all. An empty `namespace` is every one."""
    workloads = list(map(Workload.of, await read_all(host, ResourceBinding, namespace)))
    with_pods = tuple(each for each in workloads if each.runs_pods)
    if not reference:
        return Subject(with_pods, f"the namespace {namespace}" if namespace else "any namespace")
    kind, slash, name = reference.rpartition("/")
    is_template = any(each.key[:2] == ("", "Pod") and each.key.name == name for each in workloads)
    if name and (not slash or kind.lower() in _POD_SPELLINGS):
        named = tuple(each for each in with_pods if not is_template or each.key[1::2] == ("Pod", name))
        return Subject(named, f"pod/{name}", name)
    try:
        return _one_of(workloads, reference, namespace)
    except BadInput as error:
        with suppress(Forbidden, BadInput):
            return _one_of(list(map(Workload.of, await read_all(host, ClusterResourceBinding))), reference, namespace)
        if not kind or not name:
            raise
        hint = f"Only a template that a policy selects has a binding. See `karmada-py get workloads -n {namespace}`."
        raise bad_input(error.message, hint) from None


def _one_of(workloads: list[Workload], reference: str, namespace: str) -> Subject:
    by_key = {each.key: each for each in workloads if each.key == TemplateKey.of(each.binding.spec.resource)}
    found = by_key[find_workload(reference, namespace, by_key, [each.binding for each in by_key.values()])]
    return Subject((found,), str(found))
