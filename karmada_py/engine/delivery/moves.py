"""What a move holds back: no copy shrinks or goes until the clusters that take its replicas are healthy.

A kind without replicas counts as one replica a copy.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple


class Purge(Enum):
    """When a copy goes, once the placement no longer has its cluster."""

    WHEN_REPLACED = auto()
    AT_ONCE = auto()
    NEVER = auto()


class ScaleUp(NamedTuple):
    """What a move asks of a copy that takes over replicas which an autoscaler added."""

    start: int
    """How many it ran before."""
    to: int


@dataclass(frozen=True, slots=True)
class Copy:
    replicas: int
    """How many its cluster was last asked to run."""
    healthy: bool
    """Whether it is known to run that many now."""
    grown_from: int | None = None
    """How many it had before the move that is under way gave it more."""
    purge: Purge = Purge.WHEN_REPLACED
    autoscaled: int | None = None
    """How many it really has, if its member decides that."""
    scale_up: ScaleUp | None = None
    applied: bool = True
    """Whether its member has accepted what it was last asked."""

    @property
    def before_the_move(self) -> int:
        return self.replicas if self.grown_from is None else self.grown_from

    @property
    def worth_holding(self) -> int:
        """Replicas that a move added, and that never became healthy, protect nothing."""
        return self.replicas if self.healthy else min(self.replicas, self.before_the_move)


@dataclass(frozen=True, slots=True)
class Move:
    counts: Mapping[str, int]
    """What each cluster must run now. A copy that is not here may go."""
    held: tuple[str, ...]
    """The clusters that keep more than the placement gives them, until the move is done."""
    waiting_for: tuple[str, ...]
    """The clusters that must become healthy first. If some are held and none is awaited, there is nowhere to go."""
    grown_from: Mapping[str, int]
    """To record on the gaining copies: once they have their new counts, nothing else tells them from the others."""
    scale_ups: Mapping[str, ScaleUp] = field(default_factory=dict)


def plan_move(targets: Mapping[str, int], copies: Mapping[str, Copy], *, total: int, is_decided: bool) -> Move:
    """`targets` is the placement, and `is_decided` whether the scheduler has found room for all of it.

    No copy is held above `total`, the template's count, so that a user can scale down in the middle of a move.
    """

    def runs_its_share(name: str) -> bool:
        copy = copies.get(name)
        if copy is None or not copy.healthy:
            return False
        return copy.replicas >= targets[name] and scale_ups.get(name) in (None, copy.scale_up)

    departed = {name: copy for name, copy in copies.items() if name not in targets}
    pinned = {name: copy.replicas for name, copy in departed.items() if copy.purge is Purge.NEVER}
    leaving = {name: min(copy.replicas, total) for name, copy in departed.items() if copy.purge is Purge.WHEN_REPLACED}
    shrinking = {
        name: count
        for name, copy in copies.items()
        if name in targets and (count := min(copy.worth_holding, total)) > targets[name]
    }
    before = {name: copies[name].before_the_move if name in copies else 0 for name in targets}
    gaining = {name: count for name, count in before.items() if count < targets[name]}
    scale_ups = _scale_ups(targets, copies, gaining, total) if total else {}
    waiting_for = [name for name in {*gaining, *scale_ups} if not runs_its_share(name)]
    # The copies that they replace may have been purged already.
    scale_ups = {name: c.scale_up for name, c in copies.items() if c.scale_up and not c.applied} | scale_ups
    held: dict[str, int] = {}
    if waiting_for or not is_decided or not targets:
        held = leaving | shrinking
    elif not any(map(runs_its_share, heirs := [name for name in targets if targets[name] or not total])):
        # Nobody gains, but the copies that leave may be the only ones that work.
        held, waiting_for = leaving, heirs
    if not held:
        return Move({**targets, **pinned}, (), (), {}, scale_ups)
    # A copy that is dropped from the placement before it was ever healthy has yet to prove itself if it gets back in.
    unproven = {
        name: copy.grown_from
        for name, copy in departed.items()
        if name in held | pinned and copy.grown_from is not None and not copy.healthy
    }
    counts = {**targets, **pinned, **held}
    return Move(counts, tuple(sorted(held)), tuple(sorted(waiting_for)), unproven | gaining, scale_ups)


def _scale_ups(
    targets: Mapping[str, int], copies: Mapping[str, Copy], gaining: Mapping[str, int], total: int
) -> dict[str, ScaleUp]:
    """Shares out what really runs on the clusters that are left, where autoscalers have made the placement untrue."""
    departed = [copy for name, copy in copies.items() if name not in targets and copy.purge is not Purge.NEVER]
    autoscaled = {name: copy.autoscaled for name, copy in copies.items() if copy.autoscaled is not None}
    if not departed or not autoscaled:
        return {}
    lost = sum(min(copy.replicas, total) if copy.autoscaled is None else copy.autoscaled for copy in departed)
    # If no cluster gains replicas, as under Duplicated, the load still goes to those that remain.
    weights = {name: targets[name] - before for name, before in gaining.items()}
    weights = weights or {name: count for name, count in targets.items() if count and name in autoscaled}
    scale_ups = {}
    for name, weight in weights.items():
        copy, portion = copies.get(name), -(-lost * weight // sum(weights.values()))
        if copy and copy.scale_up:
            scale_ups[name] = ScaleUp(copy.scale_up.start, max(copy.scale_up.to, copy.scale_up.start + portion))
            continue
        start = 0 if copy is None or copy.grown_from == 0 else autoscaled.get(name, copy.before_the_move)
        if start + portion > autoscaled.get(name, targets[name]):
            scale_ups[name] = ScaleUp(start, start + portion)
    return scale_ups
