#!/usr/bin/env python3
"""Puts two replicas of the operator through batches of overlapping faults and random edits, on real servers.

Exits with 1 if an invariant breaks after a batch, if memory grows, or if time runs out. The seed fixes the faults and
the edits, but not how they interleave. Linux only. docs/design/availability.md describes the method.
"""

import argparse
import itertools
import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from pathlib import Path

from karmada_py.api.crds import definitions
from karmada_py.sandbox.client import ref
from karmada_py.sandbox.errors import SandboxError
from karmada_py.sandbox.plane import running
from tests.support.chaos import faults
from tests.support.chaos.rig import ENDLESS_LEASE, Rig, lease_of
from tests.support.chaos.workloads import Strategy, Workload
from tests.support.sandbox.member import Member
from tests.support.sandbox.plane import ControlPlane

MEMBERS = ("a", "b", "c")
WORKLOADS, NAMESPACES, MOST_REPLICAS = 30, 6, 4
BATCH = 8
STEADY_SHARE = 0.4  # the last part of the run, in which no replica ends, so that a leak has time to show
MOST_GROWTH_MIB, FEWEST_SAMPLES = 3, 12

Fault = Callable[..., AbstractContextManager[object]]
Edit = Callable[[], None]
# At most one of these in a batch.
ENDING: list[Fault] = [
    faults.leader_killed,
    faults.crash_between_writes,
    faults.leader_frozen,
    faults.leader_stopped,
    faults.stale_standby_takes_over,
    faults.api_server_restarted,
]
ENDING_CHANCE, RESTART_CHANCE = 0.7, 0.1
# Each with its chance of being in a batch. The slow ones are rare.
OCCASIONAL: dict[Fault, float] = {
    faults.connections_silent: 0.15,
    faults.binding_crd_removed: 0.15,
    faults.namespace_deleted: 0.3,
    faults.token_expired: 0.6,
}
FREQUENT: list[Fault] = [faults.watches_expired, faults.throttled, faults.server_errors, faults.rival_writer]


class Users:
    """Makes up edits, none of them to a workload that another edit of the same batch touches."""

    def __init__(self, rig: Rig, chance: random.Random) -> None:
        self._rig, self._chance = rig, chance
        self._numbers = itertools.count(1)
        self._namespaces = [self._new_namespace() for _ in range(NAMESPACES)]
        self._untouched: list[Workload] = []

    def begin_batch(self) -> None:
        self._untouched = [workload for _, workload in sorted(self._rig.workloads.items())]
        self._chance.shuffle(self._untouched)

    def abandon_namespace(self) -> str:
        oldest, *others = self._namespaces
        self._namespaces = [*others, self._new_namespace()]
        self._untouched = [workload for workload in self._untouched if workload.namespace != oldest]
        return oldest

    def create(self) -> Edit:
        namespace, strategy = self._chance.choice(self._namespaces), self._chance.choice(list(Strategy))
        new = Workload(namespace, f"app-{next(self._numbers)}", strategy, self._clusters(), self._replicas())
        return partial(self._rig.apply, new)

    def placing_edit(self) -> Edit:
        """One that is sure to call for a placement, which most faults need in order to strike."""
        if not self._untouched or self._chance.random() < (0.6 if len(self._rig.workloads) < WORKLOADS else 0.2):
            return self.create()
        workload = self._untouched.pop()
        return partial(self._rig.apply, replace(workload, replicas=self._replicas(but=workload.replicas)))

    def other_edit(self) -> Edit:
        if not self._untouched:
            return self.create()
        workload = self._untouched.pop()
        moved = partial(self._rig.apply, replace(workload, clusters=self._clusters()))
        released = partial(self._rig.apply, replace(workload, release=workload.release + 1))
        return self._chance.choices([moved, released, partial(self._rig.delete, workload)], [5, 2, 3])[0]

    def _clusters(self) -> tuple[str, ...]:
        return tuple(self._chance.sample(MEMBERS, self._chance.randint(1, len(MEMBERS))))

    def _replicas(self, but: int = 0) -> int:
        return self._chance.choice([count for count in range(1, MOST_REPLICAS + 1) if count != but])

    def _new_namespace(self) -> str:
        name = f"team-{next(self._numbers)}"
        self._rig.host.create(ref("v1", "Namespace", name))
        return name


class Soak:
    def __init__(self, rig: Rig, seed: int, minutes: float) -> None:
        self.injected = Counter[str]()
        self.batches = 0
        self._rig, self._chance = rig, random.Random(seed)
        self._users = Users(rig, self._chance)
        self._started, self._minutes = time.monotonic(), minutes

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def run(self, count: int) -> list[list[float]]:
        """Returns the memory of the leader and of the standby after each batch of the steady part."""
        for _ in range(WORKLOADS):
            self._users.create()()
        self._rig.check()
        while (left := round(count * (1 - STEADY_SHARE)) - self.injected.total()) > 0:
            self._batch(self._draw(ENDING, ENDING_CHANCE)[:left])
        for old in (self._rig.standby(), self._rig.leader()):
            self._rig.replace(old, *ENDLESS_LEASE)
        replicas, memory = (self._rig.leader(), self._rig.standby()), []
        while (left := count - self.injected.total()) > 0:
            self._batch(self._draw([faults.api_server_restarted], RESTART_CHANCE)[:left])
            if any(replica.restarts for replica in replicas):
                raise SandboxError("a replica exited under faults that it should ride out")
            memory.append([replica.resident_mib() for replica in replicas])
        return [list(samples) for samples in zip(*memory, strict=True)]

    def _draw(self, exclusive: list[Fault], chance: float) -> list[Fault]:
        drawn = [self._chance.choice(exclusive)] if self._chance.random() < chance else []
        drawn += [fault for fault, share in OCCASIONAL.items() if self._chance.random() < share]
        return drawn + self._chance.choices(FREQUENT, k=BATCH - len(drawn))

    def _batch(self, drawn: Sequence[Fault]) -> None:
        if self.seconds > 60 * self._minutes:
            raise SandboxError(f"out of time after {self._minutes:g} minutes")
        self.batches += 1
        names = [fault.__name__ for fault in drawn]
        print(f"{self.seconds:5.0f} s  batch {self.batches}: {' '.join(names)}", flush=True)
        self._rig.wait_until_ready()
        self._users.begin_batch()
        blocks = [fault(self._rig, *self._arguments(fault)) for fault in drawn]
        edits = [(self._users.placing_edit(), self._users.other_edit()) for _ in drawn]
        delays = [self._chance.uniform(0, 1) for _ in drawn]
        with ThreadPoolExecutor(BATCH) as pool:
            list(pool.map(_inject, delays, blocks, edits))
        self._rig.check()
        self.injected.update(names)

    def _arguments(self, fault: Fault) -> tuple[object, ...]:
        own_chance = random.Random(self._chance.random())
        if fault is faults.namespace_deleted:
            return self._users.abandon_namespace(), own_chance.sample(faults.NAMESPACED, len(faults.NAMESPACED))
        if fault is faults.leader_killed:
            return (own_chance.randint(1, 10),)
        return (own_chance,) if fault in (faults.throttled, faults.server_errors) else ()


def _inject(delay: float, fault: AbstractContextManager[object], edits: Sequence[Edit]) -> None:
    time.sleep(delay)
    with fault:
        for edit in edits:
            edit()


def is_flat(role: str, samples: Sequence[float]) -> bool:
    """The first quarter is left to warm up. The second is compared with the last."""
    quarter = len(samples) // 4
    early, late = statistics.median(samples[quarter : 2 * quarter]), statistics.median(samples[-quarter:])
    print(f"Memory of the {role}: {early:.1f} MiB, then {late:.1f} MiB ({' '.join(f'{mib:.0f}' for mib in samples)})")
    return late - early <= MOST_GROWTH_MIB


def soak_on(rig: Rig, count: int, seed: int, minutes: float) -> None:
    soak = Soak(rig, seed, minutes)
    memory = soak.run(count)
    print(f"\n{count} faults in {soak.batches} batches and {soak.seconds:.0f} s, and no invariant broken")
    for name, times in soak.injected.most_common():
        print(f"{times:5} {name}")
    if not memory or len(memory[0]) < FEWEST_SAMPLES:
        print("Too few faults to judge memory")
    elif not all([is_flat("leader", memory[0]), is_flat("standby", memory[1])]):
        raise SandboxError(f"memory grew by more than {MOST_GROWTH_MIB} MiB")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--faults", type=int, default=500, help="how many to inject")
    parser.add_argument("--seed", type=int, default=1, help="for the faults and the edits")
    parser.add_argument("--minutes", type=float, default=30, help="no batch starts after this")
    parser.add_argument("--lease-seconds", type=int, default=8, help="a busy machine needs more")
    options = parser.parse_args()
    if options.faults < 1 or not options.minutes > 0 or options.lease_seconds < 2:
        parser.error("--faults and --minutes must be positive, and --lease-seconds at least 2")
    host, members = ControlPlane(), [Member(name) for name in MEMBERS]
    with running(host, *members):
        host.install_crds(definitions())
        with Rig(host, members, *lease_of(options.lease_seconds)) as rig:
            try:
                soak_on(rig, options.faults, options.seed, options.minutes)
            except SandboxError as error:
                logs = Path(tempfile.mkdtemp(prefix="karmada-py-soak-"))
                for number, replica in enumerate(rig.replicas, 1):
                    (logs / f"replica-{number}.log").write_text(replica.operator.log())
                print(f"\nFailed: {error}\nThe operator's logs are in {logs}", file=sys.stderr)
                return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
