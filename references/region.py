"""Where a problem lives: an interval or a rectangle, and what happens at its ends."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

Boundary = Literal["periodic", "no-flux", "dirichlet"]


@dataclass(frozen=True)
class Region:
    ranges: tuple[tuple[float, float], ...]
    boundary: Boundary = "periodic"

    @property
    def lengths(self) -> tuple[float, ...]:
        return tuple(right - left for left, right in self.ranges)

    @property
    def size(self) -> float:
        """The length, or the area."""
        return math.prod(self.lengths)

    @property
    def has_walls(self) -> bool:
        return self.boundary != "periodic"

    @property
    def turn(self) -> float:
        """The angle through which the longest wave goes from one end to the other."""
        return math.pi if self.has_walls else 2 * math.pi

    def grid(self, counts: tuple[int, ...]) -> tuple[np.ndarray, ...]:
        """Evenly spaced positions on each axis. A periodic axis leaves out its right end."""
        pairs = zip(self.ranges, counts, strict=True)
        return tuple(np.linspace(*ends, count, endpoint=self.has_walls) for ends, count in pairs)
