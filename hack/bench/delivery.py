"""From applying Deployments on the host to their being on each of three members.

The members are real API servers without controllers: running the pods would take the CPU, and add nothing to delivery.
"""

import time
from collections.abc import Sequence

from hack.bench import mix, sightings
from hack.bench.contenders import KarmadaFiles, contender
from hack.bench.errors import Spoiled
from hack.bench.race import install_crds
from hack.bench.results import Figures
from karmada_py.sandbox.client import Json, ref
from karmada_py.sandbox.plane import running
from tests.support.sandbox.member import Member
from tests.support.sandbox.plane import ControlPlane

MEMBERS = 3
_DEPLOYMENTS = ("apps/v1", "Deployment")
_ROOMY_NODE = {"cpu": "100000", "memory": "400000Gi", "pods": "1000000"}


def measure(workloads: int, timeout: float, karmada: KarmadaFiles | None) -> Figures:
    """The clock starts once the members have joined, one Deployment has reached them all, and the contender is idle."""
    host = ControlPlane()
    members = [Member(mix.member(each), nodes=1, capacity=_ROOMY_NODE, controllers=False) for each in range(MEMBERS)]
    with running(host, *members):
        install_crds(host, karmada)
        _prepare(host, members)
        arrivals = [sightings.follow(member, *_DEPLOYMENTS, _name) for member in members]
        with contender(host, timeout, karmada, delivers=True) as runner:
            runner.wait_for("the members to be ready", lambda: _are_ready(host))
            runner.settle()
            host.create(mix.workload(workloads))
            runner.wait_for("the first delivery", lambda: all(arrivals))
            runner.settle()
            deployments = [mix.workload(number) for number in range(workloads)]
            cpu, start = runner.cpu_seconds(), time.monotonic()
            host.create_all(deployments)
            applied = time.monotonic() - start
            runner.wait_for("all deliveries", lambda: all(len(seen) > workloads for seen in arrivals))
            seconds, cpu = max(max(seen.values()) for seen in arrivals) - start, runner.cpu_seconds() - cpu
            if any(len(member.list(*_DEPLOYMENTS)) <= workloads for member in members):
                raise Spoiled("some Deployments were delivered, and then taken away")
    return {"per_s": workloads / seconds, "delivery_s": seconds, "apply_s": applied, "cpu_s": cpu}


def _prepare(host: ControlPlane, members: Sequence[Member]) -> None:
    for plane in (host, *members):
        plane.create_all(mix.namespaces())
    host.create_all(ref("v1", "Namespace", name) for name in ("karmada-cluster", "karmada-system"))
    for member in members:
        for obj in member.registration():
            host.create(obj)
    names = [member.name for member in members]
    everywhere = {"clusterAffinity": {"clusterNames": names}, "replicaScheduling": mix.DUPLICATED}
    host.create_all(mix.policy("everywhere", mix.team(each), {}, everywhere) for each in range(mix.TEAMS))


def _name(obj: Json) -> str:
    return str(obj["metadata"]["name"])


def _are_ready(host: ControlPlane) -> bool:
    statuses = [cluster.get("status", {}) for cluster in host.list("cluster.karmada.io/v1alpha1", "Cluster")]
    return all(status.get("apiEnablements") and status.get("resourceSummary") for status in statuses)
