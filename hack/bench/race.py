"""From Deployments and policies to scheduled bindings, on a real API server that is new for each run."""

import math
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import yaml

from hack.bench import mix, sightings
from hack.bench.contenders import Contender, KarmadaFiles, contender, cpu_seconds
from hack.bench.results import Figures
from tests.support.sandbox.plane import ControlPlane

_CRDS = Path(__file__).parents[2] / "crds"


@dataclass(frozen=True)
class Size:
    clusters: int
    workloads: int
    timeout: float
    arrivals: int = 100
    few_apis: bool = False


def install_crds(host: ControlPlane, karmada: KarmadaFiles | None) -> None:
    host.install_crds(karmada.crds if karmada else _CRDS)
    if karmada:  # it serves Clusters from an API server of its own, and so has no CRD for them
        host.install_crds([yaml.safe_load((_CRDS / "cluster.karmada.io_clusters.yaml").read_text())])


class Course:
    """A host on which a backlog waits, and the stages that are timed on it."""

    def __init__(self, host: ControlPlane, size: Size) -> None:
        self.host, self.size = host, size
        self.placed_at = sightings.placements(host)
        self._created = size.workloads
        self._writes, self._server_cpu = host.writes(), cpu_seconds(host.apiserver)
        self._start = time.monotonic()

    def backlog(self, runner: Contender) -> Figures:
        """The clock starts when the course is made, so it counts the contender's start."""
        self.wait_for_backlog(runner)
        seconds = max(self.placed_at.values()) - self._start
        runner.settle()
        return {
            "backlog_s": seconds,
            "per_s": self.size.workloads / seconds,
            "cpu_s": runner.cpu_seconds(),
            "apiserver_cpu_s": cpu_seconds(self.host.apiserver) - self._server_cpu,
            "writes_each": (self.host.writes() - self._writes) / self.size.workloads,
            "backlog_peak_mib": runner.peak_mib(),
        }

    def wait_for_backlog(self, runner: Contender) -> None:
        runner.wait_for("the backlog to be placed", lambda: len(self.placed_at) >= self._created)

    def latency(self, runner: Contender) -> Figures:
        """Deployments arrive one at a time, some 100 ms apart. Each is timed from before its create call."""
        creates, delays = [], []
        for _ in range(self.size.arrivals):
            start = time.monotonic()
            name = self.arrive()
            creates.append((time.monotonic() - start) * 1e3)
            delays.append((self.when_placed(runner, name) - start) * 1e3)
        return {"p50_ms": statistics.median(delays), "p95_ms": _p95(delays), "create_p95_ms": _p95(creates)}

    def restart(self, runner: Contender) -> Figures:
        """The contender is killed, one Deployment arrives, and the clock runs from the new start to its placement."""
        runner.settle()
        runner.kill()
        name = self.arrive()
        writes, start = self.host.writes(), time.monotonic()
        runner.start()
        seconds = self.when_placed(runner, name) - start
        runner.settle()
        return {"restart_s": seconds, "restart_writes": self.host.writes() - writes}

    def arrive(self, **labels: str) -> str:
        """Creates the next Deployment, and returns its name."""
        number, self._created = self._created, self._created + 1
        deployment = mix.workload(number)
        deployment["metadata"]["labels"] |= labels
        self.host.create(deployment)
        return mix.app(number)

    def when_placed(self, runner: Contender, name: str) -> float:
        runner.wait_for(f"{name} to be placed", lambda: name in self.placed_at)
        return self.placed_at[name]


def _p95(values: list[float]) -> float:
    return sorted(values)[math.ceil(len(values) * 95 / 100) - 1]


@contextmanager
def loaded_host(size: Size, karmada: KarmadaFiles | None = None) -> Iterator[ControlPlane]:
    with ControlPlane() as host:
        install_crds(host, karmada)
        host.create_all(mix.namespaces())
        host.create_all(mix.cluster(number, few_apis=size.few_apis) for number in range(size.clusters))
        host.create_all(mix.shared_policies(size.clusters))
        host.create_all(map(mix.workload, range(size.workloads)))
        yield host


def measure(size: Size, karmada: KarmadaFiles | None) -> Figures:
    with loaded_host(size, karmada) as host:
        course = Course(host, size)
        with contender(host, size.timeout, karmada) as runner:
            figures = course.backlog(runner) | course.latency(runner)
            return figures | {"peak_mib": runner.peak_mib()} | course.restart(runner)
