"""One window as a least-squares problem: its points, its residuals and their Jacobian.

The residuals are the equation's, times the window's length, so they are changes in u. The starting profile enters
them exactly, through ∂t, and needs no term of its own. The positions are evenly spaced in the network's own
coordinate s, which crowds them into the interfaces and makes the features there a constant, orthogonal matrix.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from methods.parts.calculus.jets import Jet, chain
from methods.parts.least_squares import network
from methods.parts.least_squares.jacobian import Jacobian
from methods.parts.least_squares.network import Weights
from methods.parts.least_squares.times import Times
from references.equations import terms
from references.equations.equation import UNKNOWN
from references.problem import Problem


class Fit(NamedTuple):
    """A network, with the points that it is trained on."""

    weights: Weights
    angles: jax.Array
    """The positions, as angles from the left end of the domain."""
    profile: jax.Array
    """The starting profile at those positions."""


@dataclass(frozen=True)
class Objective:
    problem: Problem
    times: Times
    modes: int
    positions: int
    mass_weight: float
    hidden_damping: float
    offset: float = 0
    """Of the positions, in spacings."""

    @cached_property
    def s(self) -> np.ndarray:
        return 2 * np.pi * (np.arange(self.positions) + self.offset) / self.positions

    @cached_property
    def features(self) -> np.ndarray:
        orders = np.arange(self.modes)[:, None]
        phases = (
            2 * np.pi * (orders * np.arange(self.positions) % self.positions + orders * self.offset) / self.positions
        )
        return np.concatenate([np.cos(phases), np.sin(phases)])

    def initial(self, angles: jax.Array) -> jax.Array:
        return self.problem.initial(self.problem.domain[0] + self.problem.length * (angles / (2 * np.pi) % 1))

    def projected(self, values: jax.Array) -> jax.Array:
        """The output weights that fit values at the positions best."""
        scale = np.where(np.arange(2 * self.modes), 2, 1) / self.positions
        return jnp.einsum("...p,fp->...f", values, self.features) * scale

    def residuals(self, fit: Fit, length: jax.Array) -> jax.Array:
        """times × positions, weighted so that the loss is the sum of their squares."""
        return self.linearised(fit, length)[0]

    def start_misfit(self, fit: Fit) -> jax.Array:
        """The mean square by which the output for the window's start misses the starting profile."""
        return jnp.mean((fit.weights["output"][0] @ self.features - fit.profile) ** 2)

    def linearised(self, fit: Fit, length: jax.Array) -> tuple[jax.Array, Jacobian]:
        """The residuals, and their Jacobian in every weight but those of the output at the window's start."""
        trace = network.trace(fit.weights["hidden"], fit.angles, highest=5)
        outputs = network.differentiated(fit.weights["output"][1:], highest=5) @ self.features
        tables = [*trace.derivatives[:, :, None], outputs]
        inherited, coupling = self.times.slopes[1:, :1], self.times.slopes[1:, 1:]

        # Each point gets its own copy of the layers' derivatives, so one backward pass differentiates them all.
        copies = [[jnp.broadcast_to(row, outputs[0].shape) for row in table[:5]] for table in tables]
        drift, backward = jax.vjp(lambda copies: -length * self._rate(copies, tables), copies)
        (slopes,) = backward(jnp.ones_like(drift))
        through_time = coupling @ outputs[1]
        for slope, table in zip(slopes[-2::-1], tables[-2::-1], strict=True):
            slope[0] += through_time
            through_time *= table[1]
        by_layer = jnp.array(slopes[:-1]).transpose(1, 2, 0, 3)[..., None, :]
        by_hidden = jnp.asarray(sum(by_layer[order] * trace.by_weight[:, order] for order in range(5)))

        shares = 1 / (trace.stretch * self.positions)

        def weigh(rows: jax.Array) -> jax.Array:
            return rows * jnp.sqrt(shares) + (rows @ shares)[..., None] * (self.mass_weight / self.positions**0.5)

        return weigh(inherited * fit.profile + coupling @ outputs[0] + drift), Jacobian(
            jnp.asarray(coupling),
            weigh(jnp.asarray(self.features)),
            weigh(self._by_output(jnp.array(slopes[-1]))),
            weigh(by_hidden.reshape(len(drift), -1, self.positions)),
        )

    def _rate(self, copies: list[list[jax.Array]], tables: list[jax.Array]) -> jax.Array:
        """The equation's right side, from each layer's derivatives with respect to its own input."""
        jet = tuple(copies[0])
        for copy, table in zip(copies[1:], tables[1:], strict=True):
            # Zero, but it tells differentiation that moving a layer's input moves that layer's derivatives.
            shift = jet[0] - jax.lax.stop_gradient(jet[0])
            slopes = [row + shift * table[n + 1] for n, row in enumerate(copy)]
            jet = chain(slopes, Jet(None, jet)).x
        turn = 2 * np.pi / self.problem.length
        known = {terms.field(UNKNOWN, (order, 0)): turn**order * part for order, part in enumerate(jet)}
        return terms.evaluate([self.problem.equation.direct], known, jnp)[0] + jnp.zeros_like(jet[0])

    def _by_output(self, slopes: jax.Array) -> jax.Array:
        """Σ slopes[n]·∂ⁿ/∂sⁿ of the features."""
        orders = np.tile(np.arange(self.modes), 2)[:, None].astype(float)
        cos, sin = np.split(self.features, 2)
        c = slopes[:, :, None]
        even, odd = c[0] - orders**2 * c[2] + orders**4 * c[4], orders * c[1] - orders**3 * c[3]
        return even * self.features + odd * np.concatenate([-sin, cos])
