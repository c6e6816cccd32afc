"""The ansatz: how a network becomes a function of time and position. What is built into it holds exactly."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from methods.parts.embedding import Embedding
from references.problem import Problem

Network = Callable[[jax.Array], jax.Array]
"""Features on the last axis → outputs on the last axis."""


@dataclass(frozen=True)
class Ansatz:
    """The network of the embedding's features. Override `outputs` to build a condition in."""

    embedding: Embedding

    @property
    def keeps_boundary(self) -> bool:
        """Whether the boundary condition holds whatever the weights, so that no penalty need impose it."""
        return self.embedding.modes > 0

    def inputs(self, problem: Problem) -> Any:
        """An example of what the network is given."""
        return self.embedding.features(problem, *jnp.zeros((1 + problem.dimensions, 1, 1)))

    def outputs(self, problem: Problem, network: Network, tau: jax.Array, t: jax.Array, *space: jax.Array) -> jax.Array:
        """u first, on a new last axis. τ is the network's own time, which grows by 1 over the times that it covers."""
        outputs = network(self.embedding.features(problem, tau, *space))
        if problem.region.boundary != "dirichlet" or not self.embedding.modes:
            return outputs
        left, right = problem.initial(np.array(problem.domain)).tolist()
        share = ((space[0] - problem.domain[0]) / problem.length)[..., None]
        u = left + (right - left) * share + jnp.sin(jnp.pi * share) * outputs[..., :1]
        return jnp.concatenate([u, outputs[..., 1:]], axis=-1) if outputs.shape[-1] > 1 else u


class Centred(Ansatz):
    """The time input is 0 in the middle of the window, and the outputs have a unit that suits the start.

    That is its size if over 1. A small start may well grow, so it gets 30 times its size, up to 1.
    """

    def outputs(self, problem: Problem, network: Network, tau: jax.Array, t: jax.Array, *space: jax.Array) -> jax.Array:
        size = float(np.abs(problem.initial(*np.ix_(*problem.region.grid((257,) * len(space))))).max())
        unit = max(size, min(30 * size, 1)) if size > 1e-12 else 1
        return super().outputs(problem, lambda features: unit * network(features), tau - 0.5, t, *space)


@dataclass(frozen=True)
class Piecewise(Ansatz):
    """A line is cut into equal pieces. The network has outputs for each in turn, and a point takes its own piece's.

    It is shown the position within that piece, stretched to the whole line.
    """

    pieces: int

    def outputs(self, problem: Problem, network: Network, tau: jax.Array, t: jax.Array, *space: jax.Array) -> jax.Array:
        (x,), left = space, problem.domain[0]
        piece = (x[..., None] >= np.linspace(*problem.domain, self.pieces + 1)[1:-1]).sum(axis=-1)
        stretched = left + self.pieces * (x - left) - problem.length * piece
        chosen, *later = jnp.split(super().outputs(problem, network, tau, t, stretched), self.pieces, axis=-1)
        for number, outputs in enumerate(later, start=1):
            chosen = jnp.where(piece[..., None] == number, outputs, chosen)
        return chosen


class FourierSeries(Ansatz):
    """On a periodic line: the network sees only the time, and gives each output's 2·`modes` + 1 coefficients."""

    def inputs(self, problem: Problem) -> jax.Array:
        return jnp.zeros((1, 1, 1))

    def outputs(self, problem: Problem, network: Network, tau: jax.Array, t: jax.Array, *space: jax.Array) -> jax.Array:
        return self.summed(problem, network(self.embedding.time_scale * tau[..., None]), *space)

    def waves(self, problem: Problem, x: jax.Array) -> jax.Array:
        centred = (2 * (x - problem.domain[0]) / problem.length - 1)[..., None]
        return jnp.concatenate([jnp.ones_like(centred), *self.embedding.waves(problem, centred)], axis=-1)

    def summed(self, problem: Problem, coefficients: jax.Array, x: jax.Array) -> jax.Array:
        waves = self.waves(problem, x)
        series = jnp.split(coefficients, coefficients.shape[-1] // waves.shape[-1], axis=-1)
        return jnp.stack([jnp.einsum("...k,...k->...", each, waves) for each in series], axis=-1)


@dataclass(frozen=True)
class OnGrid(FourierSeries):
    """On a periodic line: the network maps (u₀, x, τ) on a grid of `times` × (2·`modes` + 1) to the outputs there.

    They are joined by their Fourier series in x, and in τ by Catmull–Rom cubics, whose slope at a grid time is the
    central difference. So on the grid, derivatives are spectral in x and differences in t.
    """

    times: int

    def positions(self, problem: Problem) -> jax.Array:
        return jnp.asarray(problem.region.grid((2 * self.embedding.modes + 1,))[0])

    def inputs(self, problem: Problem) -> jax.Array:
        x, tau = self.positions(problem), self.embedding.time_scale * jnp.linspace(0, 1, self.times)[:, None]
        return jnp.stack(jnp.broadcast_arrays(problem.initial(x), (x - x[0]) / problem.length, tau), axis=-1)

    def outputs(self, problem: Problem, network: Network, tau: jax.Array, t: jax.Array, *space: jax.Array) -> jax.Array:
        waves = self.waves(problem, self.positions(problem))
        series = jnp.einsum("txo,xk->tok", network(self.inputs(problem)), waves / (waves**2).sum(axis=0))
        series = series.reshape(self.times, -1)
        padded = jnp.vstack([2 * series[0] - series[1], series, 2 * series[-1] - series[-2]])
        offset = tau[..., None] * (self.times - 1) - jnp.arange(-1, self.times + 1, dtype=tau.dtype)
        gap = jnp.where(offset < 0, -offset, offset)
        near, far = 1 + gap * gap * (1.5 * gap - 2.5), 2 + gap * (gap * (2.5 - 0.5 * gap) - 4)
        return self.summed(problem, jnp.where(gap < 1, near, jnp.where(gap < 2, far, 0)) @ padded, *space)
