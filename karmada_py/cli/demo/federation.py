"""The demo's processes: a host, its members, the operator and a collector of traces."""

import asyncio
import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from karmada_py.api.cluster import Cluster
from karmada_py.api.crds import definitions
from karmada_py.cli.membership.clusters import connect, run
from karmada_py.cli.membership.join import Description, join
from karmada_py.cli.membership.options import Target
from karmada_py.cli.overview import ClusterRow, WorkloadRow, read_clusters, read_workloads
from karmada_py.engine.model.member import Member as Measured
from karmada_py.engine.model.resources import spell
from karmada_py.sandbox.collector import Collector
from karmada_py.sandbox.errors import SandboxError
from karmada_py.sandbox.member import Member
from karmada_py.sandbox.operator import Operator
from karmada_py.sandbox.plane import ControlPlane, running
from karmada_py.sandbox.process import clean_environment

NAMESPACE = "default"
PATIENCE_SECONDS = 180  # only a demo that has gone wrong waits this long
FAILURE_THRESHOLD_SECONDS = 3
_NODES = 2
_CONFIG = {
    "members": {
        "probePeriodSeconds": 1,
        "failureThresholdSeconds": FAILURE_THRESHOLD_SECONDS,
        "successThresholdSeconds": 0,
        "statusIntervalSeconds": 0.5,
    }
}


@dataclass(frozen=True, slots=True)
class View:
    """The fleet at one moment, as `get` would show it."""

    clusters: list[ClusterRow]
    workloads: list[WorkloadRow]


@dataclass(frozen=True, slots=True)
class Federation:
    """The running processes of one demo."""

    host: ControlPlane
    members: dict[str, Member]
    operator: Operator
    collector: Collector

    @classmethod
    @contextmanager
    def running(cls, shapes: Sequence[Cluster]) -> Iterator[Self]:
        """The members are shaped like the given Clusters, and have not joined yet."""
        host, members = ControlPlane(), {shape.metadata.name: _member_like(shape) for shape in shapes}
        with ExitStack() as stack:
            stack.enter_context(running(host, *members.values()))
            os.environ.update(clean_environment())  # so that no proxy comes between `join` and loopback
            host.install_crds(definitions())
            collector = stack.enter_context(Collector())
            operator = stack.enter_context(Operator(host.kubeconfig, config=_CONFIG, env=collector.env))
            yield cls(host, members, operator, collector)

    def join(self, shape: Cluster) -> None:
        name, spec = shape.metadata.name, shape.spec
        wanted = Description(name, shape.metadata.labels, spec.provider, spec.region, spec.zones)
        run(join(wanted, _target(self.host), _target(self.members[name]), PATIENCE_SECONDS))

    def view(self) -> View:
        async def read() -> View:
            async with await connect(_target(self.host)) as host:
                clusters = await read_clusters(host)
                return View(clusters, await read_workloads(host, NAMESPACE, clusters))

        return asyncio.run(read())

    def wait_until(self, what: str, holds: Callable[[View], object]) -> View:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not holds(view := self.view()):
            if self.operator.process.exit_code is not None or time.monotonic() > deadline:
                tail = "\n".join(self.operator.log().splitlines()[-20:])
                raise SandboxError(f"gave up waiting until {what}. The operator's log ends:\n{tail}")
            time.sleep(0.25)
        return view

    def write_kubeconfig(self) -> Path:
        """One file, with a context for each cluster. The host's is the current one."""
        configs = [json.loads(plane.kubeconfig.read_text()) for plane in (self.host, *self.members.values())]
        lists = {name: [each for one in configs for each in one[name]] for name in ("clusters", "users", "contexts")}
        path = self.host.folder / "federation.kubeconfig"
        path.touch(mode=0o600)
        path.write_text(json.dumps(configs[0] | lists, indent=2))
        return path


def _member_like(shape: Cluster) -> Member:
    allocatable = Measured.of(shape).supply.allocatable
    capacity = {name: spell(name, amount // _NODES) for name, amount in allocatable.items()}
    return Member(shape.metadata.name, nodes=_NODES, capacity=capacity)


def _target(plane: ControlPlane) -> Target:
    return Target(str(plane.kubeconfig), None)
