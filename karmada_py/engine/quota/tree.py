"""The quotas as they were written, turned into a tree and a list of caps. A faulty quota spoils no other."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

from karmada_py.api.names import is_dns_label
from karmada_py.api.quantity import Quantity
from karmada_py.api.quota import ElasticQuota, FederatedResourceQuota, Quota
from karmada_py.engine.model.resources import CPU, MEMORY, PODS, Amounts, amounts_of, spell

_NEVER = datetime.max.replace(tzinfo=UTC)


class QuotaError(NamedTuple):
    """A mistake in a quota's spec: the reason and message of its `Ready` condition."""

    reason: str
    message: str


@dataclass(eq=False, slots=True)
class Node:
    """An ElasticQuota."""

    name: str
    min: dict[str, int]
    max: Amounts
    weight: Amounts
    """In thousandths of an amount, so that a weight of 0.5 GPUs is not rounded."""
    lends: bool
    errors: list[QuotaError]
    parent: "Node | None" = None
    children: list["Node"] = field(default_factory=list)
    """By name."""
    namespaces: list[str] = field(default_factory=list)
    resources: frozenset[str] = frozenset()
    """Those that any quota under the same top one names. All of these quotas share them out."""

    def path(self) -> Iterator["Node"]:
        """Itself, then its ancestors."""
        node: Node | None = self
        while node is not None:
            yield node
            node = node.parent


@dataclass(frozen=True, slots=True)
class Cap:
    """A FederatedResourceQuota."""

    namespace: str
    name: str
    max: Amounts
    errors: list[QuotaError]

    @classmethod
    def of(cls, quota: FederatedResourceQuota) -> "Cap":
        spec, errors = quota.spec, assignment_errors(quota)
        assigned = {key for each in spec.static_assignments for key in each.hard}
        limited = {key: limit for key, limit in spec.overall.items() if resource_of(key) or key not in assigned}
        return cls(quota.metadata.namespace, quota.metadata.name, amounts_of(_read("overall", limited, errors)), errors)


class Tree:
    """The hierarchy of ElasticQuotas, and the FederatedResourceQuotas of each namespace."""

    def __init__(self, quotas: Iterable[Quota]) -> None:
        oldest_first = sorted(quotas, key=lambda each: (each.metadata.creation_timestamp or _NEVER, each.metadata.name))
        elastic = [each for each in oldest_first if isinstance(each, ElasticQuota)]
        self.caps: dict[str, list[Cap]] = {}
        """By namespace."""
        for cap in (Cap.of(each) for each in oldest_first if isinstance(each, FederatedResourceQuota)):
            self.caps.setdefault(cap.namespace, []).append(cap)
        self._nodes = {each.metadata.name: _node(each) for each in elastic}
        self._link({each.metadata.name: each.spec.parent for each in elastic})
        self.tops = [node for _, node in sorted(self._nodes.items()) if node.parent is None]
        self.nodes = [node for top in self.tops for node in _below(top)]
        """Depth first, so a parent comes before its children."""
        self.owners: dict[str, Node] = {}
        """By namespace."""
        for quota in elastic:
            self._assign(self._nodes[quota.metadata.name], quota.spec.namespaces)
        for node in reversed(self.nodes):
            _settle_guarantees(node)
        for node in self.nodes:
            if node.parent is not None:
                node.resources = node.parent.resources
            elif any(error.reason in ("ParentNotFound", "Cycle") for error in node.errors):
                node.min = {}  # its guarantee was a part of its parent's, and must not come out of the others'

    def covers(self, namespace: str) -> bool:
        return namespace in self.owners or namespace in self.caps

    def _link(self, parents: Mapping[str, str]) -> None:
        """A quota that cannot have its parent goes to the top, where its `max` still holds."""
        in_cycles = _in_cycles(parents)
        for name, parent in sorted(parents.items()):
            node = self._nodes[name]
            if name in in_cycles:
                node.errors.append(QuotaError("Cycle", f"it is its own ancestor, through its parent {parent}"))
            elif parent in self._nodes:
                node.parent = self._nodes[parent]
                node.parent.children.append(node)
            elif parent:
                node.errors.append(QuotaError("ParentNotFound", f"its parent {parent} does not exist"))

    def _assign(self, node: Node, namespaces: Iterable[str]) -> None:
        for namespace in dict.fromkeys(namespaces):
            if not is_dns_label(namespace):
                node.errors.append(QuotaError("InvalidNamespace", f"{namespace[:80]!r} is not a namespace name"))
            elif (owner := self.owners.setdefault(namespace, node)) is node:
                node.namespaces.append(namespace)
            else:
                node.errors.append(QuotaError("NamespaceTaken", f"the namespace {namespace} belongs to {owner.name}"))
        if node.namespaces and node.children:
            node.errors.append(
                QuotaError("NotALeaf", "it has both namespaces and children; give the namespaces to a child")
            )


def resource_of(key: str) -> str | None:
    """What a quota's key stands for among a replica's requests. None for limits, storage and counts of objects."""
    name = key.removeprefix("requests.")
    is_extended = "/" in name and not name.startswith(("count/", "limits.")) and ".storage.k8s.io/" not in name
    is_requested = name in (CPU, MEMORY, PODS, "ephemeral-storage") or name.startswith("hugepages-") or is_extended
    return name if is_requested else None


def assignment_errors(quota: FederatedResourceQuota) -> list[QuotaError]:
    """What Karmada's webhook would refuse in `staticAssignments`."""
    spec, sums = quota.spec, Counter[str]()
    clusters = Counter(each.cluster_name for each in spec.static_assignments)
    faults = [f"name the cluster {name} twice" for name, count in clusters.items() if count > 1]
    for each in spec.static_assignments:
        sums.update({key: limit.nano_value for key, limit in each.hard.items()})
        faults += [f"give {each.cluster_name} a negative {key}" for key, q in each.hard.items() if q.nano_value < 0]
    for key, total in sums.items():
        if key not in spec.overall:
            faults.append(f"name {key}, which overall does not")
        elif total > spec.overall[key].nano_value:
            faults.append(f"add up to more {key} than the {spec.overall[key]} of overall")
    return [QuotaError("InvalidAssignments", f"staticAssignments {fault}") for fault in faults]


def _node(quota: ElasticQuota) -> Node:
    spec, errors = quota.spec, list[QuotaError]()
    least, most = amounts_of(_read("min", spec.min, errors)), amounts_of(_read("max", spec.max, errors))
    weights = _read("weight", spec.weight, errors)
    for name, amount in least.items():
        if amount > most.get(name, amount):
            message = f"its min of {spell(name, amount)} {name} is above its max of {spell(name, most[name])}"
            errors.append(QuotaError("MinAboveMax", message))
            least[name] = most[name]
    weight = {name: 1000 * amount for name, amount in most.items()} | {
        name: max(each.milli_value, 0) * (1000 if name == CPU else 1) for name, each in weights.items()
    }
    return Node(quota.metadata.name, least, most, weight, spec.lend, errors)


def _read(part: str, limits: Mapping[str, Quantity], errors: list[QuotaError]) -> dict[str, Quantity]:
    """By resource. Of `cpu` and `requests.cpu`, the lower holds."""
    read: dict[str, Quantity] = {}
    for key, limit in limits.items():
        if (name := resource_of(key)) is None:
            errors.append(
                QuotaError("UnknownResource", f"{key} in {part} has no effect: only replicas' requests are counted")
            )
            continue
        if limit.nano_value < 0:
            errors.append(QuotaError("NegativeAmount", f"{key} in {part} is negative, and counts as 0"))
        read[name] = min(limit, read.get(name, limit))
    return read


def _settle_guarantees(node: Node) -> None:
    """Its children are settled already."""
    promised = sum((Counter(child.min) for child in node.children), Counter[str]())
    for name, amount in promised.items():
        own = node.min.setdefault(name, min(amount, node.max.get(name, amount)))
        if amount > own:
            message = f"its children's mins add up to {spell(name, amount)} {name}, above its own {spell(name, own)}"
            node.errors.append(QuotaError("Overpromised", message))
    node.resources = frozenset({*node.min, *node.weight}).union(*(child.resources for child in node.children))


def _below(top: Node) -> Iterator[Node]:
    pending = [top]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.children)


def _in_cycles(parents: Mapping[str, str]) -> set[str]:
    found, seen = set[str](), set[str]()
    for name in parents:
        trail = []
        while name in parents and name not in seen:
            seen.add(name)
            trail.append(name)
            name = parents[name]
        if name in trail:
            found.update(trail[trail.index(name) :])
    return found
