"""Points that gather where the network's own u is steep, and where it errs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from methods.parts.constraints import Fit, Sites, inherited
from methods.parts.interface import PyTree
from methods.parts.sampling import MORE_ON_THE_PLANE, Sampler, lattice, positions_at
from methods.parts.scene import Points, Scene, Window
from references.problem import Problem

CELLS = {1: 1024, 2: 64}
"""On each axis, by the dimensions."""
WORST = 5
"""Times the mean residual."""
CANDIDATES = 32
"""Stored values of a starting profile, for each one in training."""


def cell_centres(problem: Problem) -> Sites:
    """As one row."""
    cells = CELLS[problem.dimensions]
    shares = np.meshgrid(*[(np.arange(cells) + 0.5) / cells] * problem.dimensions, indexing="ij")
    return positions_at(problem, *(jnp.asarray(x.reshape(1, -1)) for x in shares))


def steepness(problem: Problem, u: jax.Array) -> jax.Array:
    """|∇u| + √|∇∇u| in each cell, from rows of u there. Differences stand in for derivatives, since they see a kink."""
    cells, total = CELLS[problem.dimensions], jnp.zeros(())
    u = u.reshape(-1, *[cells] * problem.dimensions)
    for axis in range(1, u.ndim):
        ends = [(1, 1) if each == axis else (0, 0) for each in range(u.ndim)]
        padded = jnp.pad(u, ends, "edge" if problem.region.has_walls else "wrap")
        before, after = (jax.lax.slice_in_dim(padded, first, first + cells, axis=axis) for first in (0, 2))
        total += jnp.abs(after - before) / 2 + jnp.sqrt(jnp.abs(u).max() * jnp.abs(after - 2 * u + before))
    return _with_mean_1(total.mean(axis=0).ravel())


def gathered(problem: Problem, density: jax.Array, shares: jax.Array) -> Sites:
    """A row of positions, one for each of some shares in order, by a density in each cell."""
    cells, place = CELLS[problem.dimensions], _quantiles(density, shares)
    if problem.dimensions == 1:
        return positions_at(problem, place[None] / cells)
    column, along = jnp.divmod(place, cells)
    across = (np.arange(len(shares)) * 2**0.5 + 0.5) % 1
    return positions_at(problem, (column + across)[None] / cells, along[None] / cells)


def _quantiles(density: jax.Array, shares: jax.Array) -> jax.Array:
    below = jnp.cumsum(jnp.pad(density, (1, 0)))
    return jnp.interp(shares, below / below[-1], jnp.arange(len(below), dtype=below.dtype))


def _with_mean_1(sizes: jax.Array) -> jax.Array:
    return jnp.nan_to_num(sizes / sizes.mean(), nan=1)


@dataclass(frozen=True, kw_only=True)
class SteepPoints(Sampler):
    """A shifted lattice that is denser towards the window's ends, as Chebyshev points are.

    In space, `steep_share` of the density follows the steepness, and `error_share` the residual. That is taken
    after the window's start, and capped, since at a kink it is huge whatever the weights.
    """

    points: int
    steep_share: float
    error_share: float

    def __post_init__(self) -> None:
        if self.steep_share + self.error_share >= 1:
            raise ValueError("steep_share and error_share must add up to less than 1")

    def draw(self, state: PyTree, key: jax.Array, scene: Scene) -> tuple[PyTree, Points]:
        problem, (in_time, in_space) = scene.problem, jax.random.uniform(key, (2,))
        cells = Points.at(scene.window.at(jnp.array([[0.2], [0.6], [1]])), *cell_centres(problem))
        steep = steepness(problem, scene.field(cells.t, *cells.space)[..., 0])
        wrong = _with_mean_1(jnp.sqrt(sum(_with_mean_1(square.mean(0)) for square in scene.squares(cells).values())))
        density = 1 + self.steep_share * (steep - 1) + self.error_share * (jnp.minimum(wrong, WORST) - 1)
        t = scene.window.at(jnp.sin(jnp.pi / 2 * ((lattice(self.points) + in_time) % 1)) ** 2)
        return state, Points.at(
            t[None], *gathered(problem, density, (jnp.arange(self.points) + in_space) / self.points)
        )


class Candidates(NamedTuple):
    sites: Sites
    """Positions, and u there."""
    chosen: jax.Array


@dataclass(frozen=True)
class SteepStart(Fit):
    """u at the window's start, on positions that gather where it is steep. On the plane, several times as many."""

    name = "initial"
    positions: int
    steep_share: float

    def init(self, problem: Problem) -> Candidates:
        return self._stored(problem, problem.initial)

    def carry_over(self, state: Candidates, finished: Scene, following: Window) -> Candidates:
        return self._stored(finished.problem, lambda *space: inherited(finished, following, *space))

    def draw(self, state: Candidates, key: jax.Array, scene: Scene) -> Candidates:
        shift = jax.random.randint(key, (), 0, CANDIDATES)
        return state._replace(chosen=shift + CANDIDATES * jnp.arange(len(state.chosen)))

    def sites(self, state: Candidates, scene: Scene) -> Sites:
        return scene.window.start[None, None], *(each[:, state.chosen] for each in state.sites)

    def _stored(self, problem: Problem, profile: Callable[..., jax.Array]) -> Candidates:
        count = self.positions * MORE_ON_THE_PLANE ** (problem.dimensions - 1)
        density = 1 + self.steep_share * (steepness(problem, profile(*cell_centres(problem))) - 1)
        space = gathered(problem, density, jnp.arange(count * CANDIDATES) / (count * CANDIDATES))
        return Candidates((*space, profile(*space)), CANDIDATES * jnp.arange(count))
