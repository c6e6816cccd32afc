"""Error against time as coordinates for the page, where the reader picks the methods."""

import math
from dataclasses import dataclass

from reports.analysis.studies import BudgetStudy

LEFT, RIGHT, TOP, BOTTOM = 46, 470, 10, 280


@dataclass(frozen=True)
class Scale:
    """Logarithmic, between two powers of ten."""

    first: int
    last: int
    start: float
    end: float

    @classmethod
    def around(cls, values: list[float], start: float, end: float) -> "Scale":
        first = math.floor(math.log10(min(values, default=1)))
        return cls(first, max(first + 1, math.ceil(math.log10(max(values, default=1)))), start, end)

    def at(self, value: float) -> float:
        return self._place(math.log10(value))

    @property
    def ticks(self) -> list[tuple[int, float]]:
        """Powers, and their places."""
        stride = -(-(self.last - self.first) // 8)
        return [(power, self._place(power)) for power in range(self.last, self.first - 1, -stride)]

    def _place(self, power: float) -> float:
        return round(self.start + (self.end - self.start) * (power - self.first) / (self.last - self.first), 1)


@dataclass(frozen=True)
class Chart:
    x: Scale
    y: Scale
    curves: dict[str, list[tuple[float, float]]]
    """By label: seconds really spent, and the median error."""

    @classmethod
    def of(cls, study: BudgetStudy) -> "Chart":
        curves = {
            label: sorted((row.seconds, row.median) for _, row in points if 0 < row.median < math.inf and row.seconds)
            for label, points in study.curves.items()
        }
        seconds, errors = ([point[axis] for curve in curves.values() for point in curve] for axis in (0, 1))
        return cls(Scale.around(seconds, LEFT, RIGHT), Scale.around(errors, BOTTOM, TOP), curves)
