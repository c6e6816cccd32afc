"""A float64 network for each window, trained by Levenberg–Marquardt. This project's own entry.

From the sources: Levenberg–Marquardt, and a network of x with an output for each collocation time of a window, as
in the discrete-time PINN of Raissi, Perdikaris & Karniadakis (arXiv 1711.10561).

Our choices: trained hidden layers that bend x, followed by fixed Fourier features and a trained linear layer;
positions evenly spaced in the bent coordinate; a step that refits the outputs when the hidden layers move; windows
that size themselves; sweeps over the time span at ever tighter tolerances; and every size and weight.

It is much closer to a classical method than the other entries: with hidden layers that did nothing, it would be
Fourier–Radau collocation.
"""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

import jax
import numpy as np
from annotated_types import Ge, Le

from methods.parts.interface import Count, Info, Layers, Method, NonNegative, Positive, Span, Width
from methods.parts.least_squares.network import WarpedFourierNet, Weights
from methods.parts.least_squares.objective import Objective
from methods.parts.least_squares.pacing import Pacing
from methods.parts.least_squares.sweeps import State, Sweeps
from methods.parts.least_squares.times import Times
from methods.parts.search import Kept, Search
from references.equations import terms
from references.equations.equation import UNKNOWN
from references.problem import Problem

MOST_WEIGHTS = 8192
"""JᵀJ for this many takes half a gigabyte."""


@dataclass(frozen=True)
class GaussNewton(Method):
    citation = "This project, after Raissi, Perdikaris & Karniadakis 2017, arXiv 1711.10561"
    track = "hybrid"

    precision: Literal["float64"] = "float64"
    """The normal equations lose half of the digits."""
    optimizer: Literal["levenberg-marquardt"] = "levenberg-marquardt"
    """The only one: the method is built round it."""
    width: Annotated[Width, Search(8, 64)] = 32
    """Units in each hidden layer."""
    depth: Annotated[Layers, Search(1, 3)] = 2
    """Hidden layers."""
    modes: Annotated[int, Ge(0), Le(512)] = 0
    """Fourier modes after the hidden layers. 0 picks 64 to 256, more for thin interfaces or a fine start."""
    times: Annotated[int, Ge(2), Le(16), Search(3, 10)] = 6
    """Times in a window at which the equation's residual is taken."""
    oversampling: Annotated[int, Ge(2), Le(16)] = 3
    """Positions for each mode."""
    mass_weight: Annotated[NonNegative, Search(1, 1000)] = 100
    """The extra factor on each residual's mean over x, which is a gain or loss of mass."""
    hidden_damping: Annotated[Positive, Search(0.1, 10)] = 1
    """The factor on the damping of the hidden layers' weights. 1e40 holds them still."""
    tolerance: Positive = 1e-7
    """The error that the first sweep allows a window, when the budget is ample."""
    patience: Count = 5
    """The most steps that the first sweep gives a window, when the budget is ample."""
    windows: Annotated[int, Ge(2), Le(4096), Kept()] = 256
    """The most windows in a sweep."""

    def sweeps(self, problem: Problem) -> Sweeps:
        modes = self.modes or _enough_modes(problem)
        objective = Objective(
            problem, Times(self.times), modes, self.oversampling * modes, self.mass_weight, self.hidden_damping
        )
        network = WarpedFourierNet(self.width, self.depth, modes, outputs=self.times + 1)
        return Sweeps(network, objective, Pacing(self.tolerance, self.patience, self.times), self.windows)

    def init(self, problem: Problem, key: jax.Array) -> State:
        return self.sweeps(problem).init(key)

    def advance(self, problem: Problem, state: State, span: Span) -> tuple[State, Info]:
        return self.sweeps(problem).advance(state, span)

    def predict(self, problem: Problem, state: State, t: jax.Array, x: jax.Array) -> jax.Array:
        return self.sweeps(problem).predict(state, t, x)

    def parameters(self, state: State) -> Weights:
        return state.window.fit.weights

    def objection(self, problem: Problem) -> str | None:
        is_plain = problem.equation.is_autonomous
        return super().objection(problem) or (None if is_plain else "it takes no equation with t or x in it")

    def validate(self, problem: Problem) -> None:
        weights = 2 * self.sweeps(problem).objective.modes * self.times + 3 * self.width * self.depth
        if weights > MOST_WEIGHTS:
            raise ValueError(
                f"a step would solve for {weights} weights, over the limit of {MOST_WEIGHTS}: "
                "lower modes, times, width or depth"
            )


def _enough_modes(problem: Problem) -> int:
    """Bending x resolves a few thin interfaces, but not waves that fill the whole domain."""
    interface_widths = problem.length * _own_wavenumber(problem)
    sizes = np.abs(np.fft.rfft(problem.initial(np.linspace(*problem.domain, 8191, endpoint=False))))[1:]
    finest_wave = 1 + np.flatnonzero(sizes >= 0.05 * sizes.max())[-1] if sizes.max() > 1e-9 else 0
    return 8 * round(max(8, min(6 + interface_widths / 20, 20), min(1.5 * finest_wave / 8, 32)))


def _own_wavenumber(problem: Problem) -> float:
    """Where, about u = 0, the two highest even derivatives balance. Infinite if the equation has no such pair."""
    direct = problem.equation.direct
    factors = [terms.partial(direct, terms.field(UNKNOWN, (order, 0))) for order in (4, 2, 0)]
    with np.errstate(all="ignore"):
        sizes = np.abs(terms.evaluate(factors, dict.fromkeys(terms.leaves(direct), np.float64(0))))
    high, low = sizes[:2] if sizes[0] else sizes[1:]
    return math.sqrt(low / high) if 0 < high < math.inf and 0 < low < math.inf else math.inf
