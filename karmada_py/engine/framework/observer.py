"""How the engine tells what it does, without knowing of clocks, spans or metrics."""

from contextlib import AbstractContextManager, nullcontext
from typing import Literal

Step = Literal["filter", "score", "select", "assign", "quota"]
Point = Literal["filter", "score"]
Notes = dict[str, str | int | bool]
"""What a step found, filled in as it goes. A step that gives up notes `refused`; a plugin notes `told_apart`."""


class Observer:
    """Observes nothing. Subclass it to trace or to measure."""

    def step(self, step: Step) -> AbstractContextManager[Notes]:
        return nullcontext({})

    def plugin(self, point: Point, name: str) -> AbstractContextManager[Notes]:
        return nullcontext({})

    def skipped(self, point: Point, name: str) -> None:
        pass
