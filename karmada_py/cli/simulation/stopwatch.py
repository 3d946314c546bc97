"""Times the plugins of one profile. The engine reads no clock, so this does it from outside."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from karmada_py.engine.framework.observer import Attributes, Observer, Point


@dataclass(slots=True)
class Cost:
    """How often a plugin ran, and for how long."""

    runs: int = 0
    skips: int = 0
    seconds: float = 0


class Stopwatch(Observer):
    """An observer that adds up the time spent in each plugin."""

    def __init__(self) -> None:
        self.costs: defaultdict[tuple[Point, str], Cost] = defaultdict(Cost)

    @contextmanager
    def plugin(self, point: Point, name: str) -> Iterator[Attributes]:
        cost, start = self.costs[point, name], time.perf_counter()
        try:
            yield {}
        finally:
            cost.runs += 1
            cost.seconds += time.perf_counter() - start

    def skipped(self, point: Point, name: str) -> None:
        self.costs[point, name].skips += 1
