"""The clusters that a plugin is asked about, all at once."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from karmada_py.api.placement import ClusterAffinity
from karmada_py.engine.cache.fleet import Fleet
from karmada_py.engine.cache.topology import Topology
from karmada_py.engine.model.arrays import Counts, Mask, Rows
from karmada_py.engine.model.member import Member
from karmada_py.engine.model.resources import Amounts

T = TypeVar("T", bound=np.generic)


class Candidates:
    """The clusters that a plugin is asked about.

    Every method answers with a vector that has one entry a candidate, in the order of iteration.
    """

    def __init__(self, fleet: Fleet, rows: Rows | None = None) -> None:
        self.fleet = fleet
        self.topology = fleet.topology
        self.rows: Rows = np.arange(len(self.topology), dtype=np.int64) if rows is None else rows

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Member]:
        return map(self.topology.members.__getitem__, self.rows.tolist())

    def __getitem__(self, which: Mask | Rows) -> "Candidates":
        return Candidates(self.fleet, self.rows[which])

    @property
    def names(self) -> list[str]:
        """The clusters' names."""
        return [self.topology.names[row] for row in self.rows.tolist()]

    def named(self, names: Iterable[str]) -> Mask:
        """Whether each candidate is one of these."""
        return self.topology.named(names)[self.rows]

    def counts(self, by_name: Mapping[str, int]) -> Counts:
        """The number given for each candidate, else 0."""
        counts, row_of = np.zeros(len(self.topology), dtype=np.int64), self.topology.row_of
        for name, count in by_name.items():
            if name in row_of:
                counts[row_of[name]] = count
        return counts[self.rows]

    def matching(self, affinity: ClusterAffinity) -> Mask:
        """Whether the affinity selects each candidate."""
        return self.topology.matching(affinity)[self.rows]

    def cached(self, key: Hashable, compute: Callable[[Topology], NDArray[T]]) -> NDArray[T]:
        """Runs `compute` for the whole fleet, and again only once a cluster changes in more than its capacity."""
        return self.topology.cached(key, lambda: compute(self.topology))[self.rows]

    def allocatable(self, resource: str) -> Counts:
        """Millicores for CPU, units for everything else."""
        return self.fleet.capacity.allocatable(resource, self.topology.slots[self.rows])

    def free(self, resource: str) -> Counts:
        """What is neither in use nor reserved."""
        return self.fleet.capacity.free(resource, self.topology.slots[self.rows])

    def spare(self, each: Amounts) -> Counts:
        """How many more replicas fit, if one takes `each`."""
        return self.fleet.capacity.spare(each, self.topology.slots[self.rows])
