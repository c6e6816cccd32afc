"""Samplers that add the points of a fresh pool where the residual is worst."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp

from methods.parts.control import when
from methods.parts.interface import PyTree
from methods.parts.sampling import Sampler, across, positions_at, scatter, stratified
from methods.parts.scene import Points, Scene

ROUNDS_KEPT = 4
POOL_PER_ADDED = 8


class Added(NamedTuple):
    shares: jax.Array
    """The coordinates of the added points, as shares of the window or the domain, newest first."""
    made_at: jax.Array


@dataclass(frozen=True, kw_only=True)
class Refining(Sampler):
    """Every `refine_every` steps the worst eighth of a pool is added. The last four additions are kept."""

    added: int
    """How many of a draw's points or positions are added ones."""
    refine_every: int

    @abstractmethod
    def badness(self, pool: jax.Array, scene: Scene) -> jax.Array: ...

    def unrefined(self, axes: int) -> Added:
        return Added(jnp.zeros((ROUNDS_KEPT * self.added, axes)), jnp.zeros((), int))

    def refine(self, state: Added, key: jax.Array, scene: Scene) -> tuple[Added, jax.Array]:
        """The new state, and `added` points to train on: uniform ones, until the first addition."""
        pool_key, batch_key = jax.random.split(key)

        def add_worst(state: Added) -> Added:
            pool = jax.random.uniform(pool_key, (POOL_PER_ADDED * self.added, state.shares.shape[1]))
            worst = pool[jax.lax.top_k(self.badness(pool, scene), self.added)[1]]
            older = jnp.where(state.made_at > 0, state.shares[: -self.added], jnp.tile(worst, (ROUNDS_KEPT - 1, 1)))
            return Added(jnp.concatenate([worst, older]), scene.step)

        state = when(scene.step - state.made_at >= self.refine_every, add_worst, state)
        uniform = jax.random.uniform(batch_key, (self.added, state.shares.shape[1]))
        chosen = (uniform[:, 0] * ROUNDS_KEPT).astype(int) * self.added + jnp.arange(self.added)
        return state, jnp.where(state.made_at > 0, state.shares[chosen], uniform)


def _badness(scene: Scene, points: Points) -> jax.Array:
    """Each residual counts relative to its own mean, since their scales differ widely."""
    return jnp.asarray(sum(square / square.mean() for square in scene.squares(points).values()))


@dataclass(frozen=True, kw_only=True)
class RefinedPoints(Refining):
    """Mini-batches of `points` scattered points, `added` of them from among the worst."""

    points: int

    def __post_init__(self) -> None:
        if self.added > self.points:
            raise ValueError("added must be at most points")

    def init(self) -> Added:
        return self.unrefined(axes=1 + self.dimensions)

    def badness(self, pool: jax.Array, scene: Scene) -> jax.Array:
        return _badness(scene, scatter(scene, *pool.T))[0]

    def draw(self, state: Added, key: jax.Array, scene: Scene) -> tuple[Added, Points]:
        refine_key, fresh_key = jax.random.split(key)
        state, worst = self.refine(state, refine_key, scene)
        fresh = jax.random.uniform(fresh_key, (self.points - self.added, 1 + self.dimensions))
        return state, scatter(scene, *jnp.concatenate([fresh, worst]).T)


@dataclass(frozen=True, kw_only=True)
class RefinedGrid(Refining):
    """Times crossed with `positions` positions, `added` of them from among the worst over the whole window.

    The times are denser towards both ends of the window, as Chebyshev points are.
    """

    times: int
    positions: int

    def __post_init__(self) -> None:
        if self.added > self.positions:
            raise ValueError("added must be at most positions")

    def init(self) -> Added:
        return self.unrefined(axes=self.dimensions)

    def badness(self, pool: jax.Array, scene: Scene) -> jax.Array:
        return _badness(scene, _cross(scene, jnp.linspace(0, 1, 4), *pool.T)).mean(axis=0)

    def draw(self, state: Added, key: jax.Array, scene: Scene) -> tuple[Added, Points]:
        refine_key, fresh_key = jax.random.split(key)
        state, worst = self.refine(state, refine_key, scene)
        uniform = jax.random.uniform(fresh_key, (self.times + self.positions - self.added,))
        t = jnp.sin(jnp.pi / 2 * stratified(uniform[: self.times])) ** 2
        fresh = stratified(uniform[self.times :]), *across(scene.problem, fresh_key, self.positions - self.added)
        return state, _cross(scene, t, *map(jnp.concatenate, zip(fresh, worst.T, strict=True)))


def _cross(scene: Scene, t: jax.Array, *space: jax.Array) -> Points:
    return Points.at(scene.window.at(t)[:, None], *(x[None, :] for x in positions_at(scene.problem, *space)))


@dataclass(frozen=True, kw_only=True)
class ByResidual(Sampler):
    """RAD: `points` of a uniform pool, without replacement, with p ∝ |r|^`power` / mean(|r|^`power`) + `floor`.

    A window's first draw is uniform. With several residuals, r² is the sum of their squares, each over its mean.
    """

    points: int
    pool: int
    power: float
    floor: float

    def __post_init__(self) -> None:
        if self.pool < self.points:
            raise ValueError("pool must be at least points")

    def draw(self, state: PyTree, key: jax.Array, scene: Scene) -> tuple[PyTree, Points]:
        pool_key, choice_key = jax.random.split(key)
        pool = jax.random.uniform(pool_key, (1 + self.dimensions, self.pool))
        size = _badness(scene, scatter(scene, *pool))[0] ** (self.power / 2)
        chances = jnp.where(scene.step > 0, jnp.nan_to_num(size / size.mean(), nan=1) + self.floor, 1)
        return state, scatter(scene, *pool[:, jax.random.choice(choice_key, self.pool, (self.points,), False, chances)])
