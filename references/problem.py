"""The problem as a method sees it: no name, and no solution."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from references.equations import terms
from references.equations.equation import Equation
from references.equations.terms import AXES, Term
from references.region import Region


@dataclass(frozen=True)
class Problem:
    equation: Equation
    start: Term
    region: Region
    end_time: float
    coefficients: tuple[tuple[str, float], ...] = ()
    """Each is an attribute too, as in `problem.alpha`."""

    def __getattr__(self, name: str) -> float:
        if name not in (coefficients := dict(vars(self).get("coefficients", ()))):
            raise AttributeError(f"this problem has no {name!r}; its coefficients are {list(coefficients)}")
        return coefficients[name]

    @property
    def dimensions(self) -> int:
        return len(self.region.ranges)

    @property
    def domain(self) -> tuple[float, float]:
        """Of x."""
        return self.region.ranges[0]

    @property
    def length(self) -> float:
        """Of x."""
        return self.region.lengths[0]

    def initial(self, *space: Any) -> Any:
        """u at t = 0, for arrays x, or x and y, in their library and precision."""
        library = space[0].__array_namespace__()
        with np.errstate(all="ignore"):
            (value,) = terms.evaluate(
                [self.start], dict(zip(map(terms.coordinate, AXES), space, strict=False)), library
            )
            return sum(map(library.zeros_like, space[1:]), library.zeros_like(space[0])) + value
