"""The vectors that the engine passes around. Each has one entry a cluster."""

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Counts = NDArray[np.int64]
Rows = NDArray[np.int64]
Scores = NDArray[np.int64] | NDArray[np.float64]

UNLIMITED = 2**31 - 1
"""More replicas than a binding can ask for, yet small enough to sum over any fleet."""
