"""What a move holds back: no member object shrinks or goes until the clusters that take its replicas are healthy.

A kind without replicas counts as one replica on each cluster.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from karmada_py.workloads.member_state import Rescale


class Purge(Enum):
    """When a member object is deleted, once the placement no longer has its cluster."""

    WHEN_REPLACED = auto()
    AT_ONCE = auto()
    NEVER = auto()


class ScaleUp(NamedTuple):
    """The scale-up of a member object that takes over replicas which an autoscaler added elsewhere."""

    start: int
    """How many it ran before."""
    to: int


@dataclass(frozen=True, slots=True)
class ObservedObject:
    """The workload's object on one member, as far as a move depends on it."""

    replicas: int
    """How many its cluster was last asked to run."""
    healthy: bool
    """Whether it is known to run that many now."""
    grown_from: int | None = None
    """How many it had before a move or a scale-up that is under way gave it more."""
    purge: Purge = Purge.WHEN_REPLACED
    autoscaled: int | None = None
    """How many it really has, if its member decides that."""
    scale_up: ScaleUp | None = None
    applied: bool = True
    """Whether its member has accepted what it was last asked."""
    rescale: Rescale | None = None
    """The last change that was sent of a count that its member otherwise decides."""

    @property
    def before_the_move(self) -> int:
        return self.replicas if self.grown_from is None else min(self.replicas, self.grown_from)

    @property
    def worth_holding(self) -> int:
        """Replicas that a move added, and that never became healthy, protect nothing."""
        return self.replicas if self.healthy else self.before_the_move

    def growing_from(self, target: int) -> int:
        """One that is healthy, and must grow again, starts from what it runs by now."""
        return self.worth_holding if self.replicas < target else self.before_the_move


@dataclass(frozen=True, slots=True)
class Move:
    """The replica count of each cluster at this point of a move, and what the move waits for."""

    counts: Mapping[str, int]
    """What each cluster must run now. An object that is not here may go."""
    held: tuple[str, ...]
    """The clusters that keep more than the placement gives them, until the move is done."""
    waiting_for: tuple[str, ...]
    """The clusters that must become healthy first. If some are held and none is awaited, there is nowhere to go."""
    grown_from: Mapping[str, int]
    """To record on the objects whose added replicas have never been healthy, in a move or in a scale-up.

    Once they have their new counts, nothing else tells them from the others.
    """
    scale_ups: Mapping[str, ScaleUp] = field(default_factory=dict)


def plan_move(
    targets: Mapping[str, int],
    observed: Mapping[str, ObservedObject],
    *,
    total: int,
    is_decided: bool,
    is_divided: bool = False,
) -> Move:
    """`targets` is the placement, and `is_decided` whether the scheduler has placed all of it.

    No object is held above `total`, the template's count, so that a user can scale down in the middle of a move.
    `is_divided` says that the targets are shares. `total` cannot tell, since it may be newer than the placement.
    """

    def runs_its_replicas(name: str) -> bool:
        obj = observed.get(name)
        if obj is None or not obj.healthy:
            return False
        return obj.replicas >= targets[name] and scale_ups.get(name) in (None, obj.scale_up)

    departed = {name: obj for name, obj in observed.items() if name not in targets}
    pinned = {name: obj.replicas for name, obj in departed.items() if obj.purge is Purge.NEVER}
    leaving = {name: min(obj.replicas, total) for name, obj in departed.items() if obj.purge is Purge.WHEN_REPLACED}
    shrinking = {
        name: count
        for name, obj in observed.items()
        if name in targets and (count := min(obj.worth_holding, total)) > targets[name]
    }
    before = {name: observed[name].growing_from(target) if name in observed else 0 for name, target in targets.items()}
    gaining = {name: count for name, count in before.items() if count < targets[name]}
    scale_ups = _scale_ups(targets, observed, gaining, total) if total else {}
    waiting_for = [name for name in {*gaining, *scale_ups} if not runs_its_replicas(name)]
    # The objects that they replace may have been purged already.
    scale_ups = {name: c.scale_up for name, c in observed.items() if c.scale_up and not c.applied} | scale_ups
    held: dict[str, int] = {}
    if waiting_for or not is_decided or not targets:
        held = leaving | shrinking
    elif not any(map(runs_its_replicas, heirs := [name for name in targets if targets[name] or not total])):
        # Nobody gains, but the objects that leave may be the only ones that work.
        held, waiting_for = leaving, heirs
    if not held:
        # A share that grows after the first delivery has yet to prove itself, in case the next placement counts on it.
        growing = {name: count for name, count in gaining.items() if name in waiting_for}
        return Move({**targets, **pinned}, (), (), growing if is_divided and observed else {}, scale_ups)
    # An object that left the placement before it was ever healthy has yet to prove itself if it gets back in.
    unproven = {
        name: obj.grown_from
        for name, obj in departed.items()
        if name in held | pinned and obj.grown_from is not None and not obj.healthy
    }
    counts = {**targets, **pinned, **held}
    return Move(counts, tuple(sorted(held)), tuple(sorted(waiting_for)), unproven | gaining, scale_ups)


def _scale_ups(
    targets: Mapping[str, int], observed: Mapping[str, ObservedObject], gaining: Mapping[str, int], total: int
) -> dict[str, ScaleUp]:
    """Divides what really runs on the clusters that are left, where autoscalers have made the placement untrue."""
    departed = [obj for name, obj in observed.items() if name not in targets and obj.purge is not Purge.NEVER]
    autoscaled = {name: obj.autoscaled for name, obj in observed.items() if obj.autoscaled is not None}
    if not departed or not autoscaled:
        return {}
    lost = sum(min(obj.replicas, total) if obj.autoscaled is None else obj.autoscaled for obj in departed)
    # If no cluster gains replicas, as under Duplicated, the load still goes to those that remain.
    weights = {name: targets[name] - before for name, before in gaining.items()}
    weights = weights or {name: count for name, count in targets.items() if count and name in autoscaled}
    scale_ups = {}
    for name, weight in weights.items():
        obj, portion = observed.get(name), -(-lost * weight // sum(weights.values()))
        if obj and obj.scale_up:
            scale_ups[name] = ScaleUp(obj.scale_up.start, max(obj.scale_up.to, obj.scale_up.start + portion))
            continue
        start = 0 if obj is None or obj.grown_from == 0 else autoscaled.get(name, obj.before_the_move)
        if start + portion > autoscaled.get(name, targets[name]):
            scale_ups[name] = ScaleUp(start, start + portion)
    return scale_ups
