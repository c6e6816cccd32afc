"""One step of fourth-order exponential time differencing (Krogstad 2005), on the spectrum of u."""

import functools
import math
from typing import Any

import numpy as np

from references.equations import terms
from references.equations.terms import AXES, Orders, Term
from references.problem import Problem
from references.solver.basis import Basis
from references.solver.splitting import Split

TIME = terms.coordinate("t")


class Stepper:
    def __init__(self, problem: Problem, basis: Basis, split: Split, stiff: dict[Orders, float]) -> None:
        self.basis, self.line = basis, straight_part(problem, basis.points[0])
        self.moved = self._symbol(stiff) if any(stiff.values()) else None
        self.linear = self._symbol(split.linear) + self._symbol(stiff)
        # A Laplacian's two parts share one transform.
        factors: dict[tuple[Term, Orders], Any] = {}
        for orders, term in split.pointwise.items():
            key = term, (orders[0] % 2, orders[1] % 2) if basis.region.has_walls else (0, 0)
            factors[key] = factors.get(key, 0) + basis.symbol(orders, analysing=True)
        self.terms, self.outputs = (
            [term for term, _ in factors],
            [(kind, self._ready(f)) for (_, kind), f in factors.items()],
        )
        self.inputs = self.readings(self.terms)
        self.space = dict(zip(map(terms.coordinate, AXES), basis.points, strict=False))
        self.coefficients = functools.lru_cache(16)(self._coefficients)

    def readings(self, whole: list[Term]) -> list[tuple[Term, Any]]:
        return [(leaf, self._ready(self.basis.symbol(leaf.detail[1]))) for leaf in terms.leaves(*whole)]

    def known(self, spectrum: np.ndarray, readings: list[tuple[Term, Any]]) -> dict[Term, Any]:
        """The coordinates, and these derivatives of u, at the points."""
        values: dict[Term, Any] = dict(self.space)
        for leaf, symbol in readings:
            orders = leaf.detail[1]
            values[leaf] = self.basis.values(symbol * spectrum if any(orders) else spectrum, orders)
            if orders in self.line:
                values[leaf] += self.line[orders]
        return values

    def step(self, spectrum: np.ndarray, t: float, dt: float) -> np.ndarray:
        whole, half, half1, half2, phi1, phi2, phi3 = self.coefficients(dt)
        start = self._nonlinear(spectrum, t)
        midpoint, end = half * spectrum + half1 * start, whole * spectrum + phi1 * start
        # Each stage is the change in the nonlinear term since the start.
        second = self._nonlinear(midpoint, t + dt / 2) - start
        third = self._nonlinear(midpoint + half2 * second, t + dt / 2) - start
        fourth = self._nonlinear(end + phi2 * third, t + dt) - start
        middle = second + third
        return self.basis.made_real(end + phi2 * (middle - 0.5 * fourth) + phi3 * (fourth - middle))

    def _nonlinear(self, spectrum: np.ndarray, t: float) -> Any:
        known = self.known(spectrum, self.inputs)
        known[TIME] = np.float64(t)
        total: Any = None if self.moved is None else -self.moved * spectrum
        for values, (kind, factor) in zip(terms.evaluate(self.terms, known), self.outputs, strict=True):
            if np.shape(values) != self.basis.counts:
                values = np.broadcast_to(values, self.basis.counts)
            part = factor * self.basis.spectrum(values, kind)
            total = part if total is None else total + part
        return 0.0 if total is None else total

    def _coefficients(self, dt: float) -> list[np.ndarray]:
        whole, half = _phi_functions(dt * self.linear), _phi_functions(dt / 2 * self.linear)
        scaled = [
            whole[0],
            half[0],
            dt / 2 * half[1],
            dt * half[2],
            dt * whole[1],
            2 * dt * whole[2],
            4 * dt * whole[3],
        ]
        return list(map(self._ready, scaled))

    def _symbol(self, factors: dict[Orders, float]) -> np.ndarray:
        return sum((factor * self.basis.symbol(orders) for orders, factor in factors.items()), 0 * self.basis.reach)

    def _ready(self, factor: np.ndarray) -> np.ndarray:
        """In the spectrum's type, or NumPy would convert it at every step."""
        return factor if self.basis.region.has_walls else factor.astype(complex)


def straight_part(problem: Problem, x: np.ndarray) -> dict[Orders, Any]:
    """Between fixed ends, the line through them and its slope: the spectrum is of the rest of u."""
    if problem.region.boundary != "dirichlet":
        return {}
    left, right = problem.initial(np.array(problem.domain))
    slope = (right - left) / problem.length
    return {(0, 0): left + slope * (x - problem.domain[0]), (1, 0): slope}


def _phi_functions(z: np.ndarray) -> list[np.ndarray]:
    """φ₀ to φ₃, where φ₀ = exp z and φₖ₊₁ = (φₖ − 1/k!)/z; by their series where that would cancel."""
    small = np.abs(z) < 1
    phis = [np.exp(z)]
    for k in range(1, 4):
        phis.append((phis[-1] - 1 / math.factorial(k - 1)) / np.where(small, 1, z))
        phis[-1][small] = np.polyval([1 / math.factorial(n + k) for n in range(18, -1, -1)], z[small])
    return phis
