"""Quadrature and test functions on equal elements of [0, 1], for the weak form."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import legendre


@dataclass(frozen=True)
class Elements:
    """Each has `nodes` Gauss–Lobatto nodes, and the test functions Pₖ₊₁ − Pₖ₋₁ for k from 1 to `tests`."""

    count: int
    nodes: int
    tests: int

    def __post_init__(self) -> None:
        if self.nodes < self.tests + 2:
            raise ValueError("an element needs at least two more nodes than tests")

    def shares(self) -> np.ndarray:
        return ((np.arange(self.count)[:, None] + (self._rule()[0] + 1) / 2) / self.count).ravel()

    def integrals(self) -> np.ndarray:
        """Tests × nodes: from values at the nodes to their mean over an element, against each of its tests."""
        nodes, weights = self._rule()
        polynomials = legendre.legvander(nodes, self.tests + 1).T
        return np.kron(np.eye(self.count), (polynomials[2:] - polynomials[:-2]) * weights / 2)

    def _rule(self) -> tuple[np.ndarray, np.ndarray]:
        highest = legendre.Legendre.basis(self.nodes - 1)
        nodes = np.r_[-1, np.sort(highest.deriv().roots().real), 1]
        return nodes, 2 / (self.nodes * (self.nodes - 1) * highest(nodes) ** 2)
