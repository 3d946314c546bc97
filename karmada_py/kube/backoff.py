"""How long to wait after repeated failures."""

import random
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Backoff:
    """An exponential back-off, in seconds."""

    first: float
    longest: float

    def delay(self, failures: int) -> float:
        """Doubles with each failure, less up to a fifth so that what failed together does not retry together."""
        return min(self.first * 2.0 ** min(failures - 1, 64), self.longest) * random.uniform(0.8, 1)
