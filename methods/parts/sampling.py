"""Samplers that draw points without looking at the loss."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np

from methods.parts.interface import PyTree
from methods.parts.scene import Evidence, Points, Scene, Weights
from references.problem import Problem

MORE_ON_THE_PLANE = 8


@dataclass(frozen=True, kw_only=True)
class Sampler(ABC):
    """Its state starts afresh in each window."""

    every: int = 1
    """Steps between draws. With 0, points are drawn once in each window."""
    dimensions: int = 1
    """Of the problem. The training loop sets it."""

    def init(self) -> PyTree:
        return ()

    @abstractmethod
    def draw(self, state: PyTree, key: jax.Array, scene: Scene) -> tuple[PyTree, Points]: ...

    def observe(self, state: PyTree, weights: Weights, evidence: Evidence) -> PyTree:
        """Called at every step whose weights were updated."""
        return state


def positions_at(problem: Problem, *shares: jax.Array) -> tuple[jax.Array, ...]:
    """From shares of each axis."""
    pairs = zip(problem.region.ranges, shares, strict=True)
    return tuple(left + (right - left) * share for (left, right), share in pairs)


def even_positions(problem: Problem, count: int) -> tuple[jax.Array, ...]:
    """On the plane, a lattice of several times as many."""
    count *= MORE_ON_THE_PLANE ** (problem.dimensions - 1)
    along = (jnp.arange(count) + 0.5) / count if problem.region.has_walls else jnp.arange(count) / count
    return positions_at(problem, along, *(lattice(count) for _ in range(1, problem.dimensions)))


def lattice(count: int) -> jax.Array:
    """Shares of which any run is evenly spread, so that against shares in order they fill a square."""
    return jnp.asarray((np.arange(count) * (5**0.5 - 1) / 2 + 0.5 / count) % 1)


def across(problem: Problem, key: jax.Array, count: int) -> tuple[jax.Array, ...]:
    """Shares of y for this many points, if there is a y."""
    shifts = (jax.random.uniform(jax.random.fold_in(key, axis)) for axis in range(1, problem.dimensions))
    return tuple((lattice(count) + shift) % 1 for shift in shifts)


def stratified(uniform: jax.Array) -> jax.Array:
    """From n uniform numbers, one in each n-th of [0, 1]: as random, with no gaps."""
    return (jnp.arange(len(uniform)) + uniform) / len(uniform)


@dataclass(frozen=True, kw_only=True)
class Grid(Sampler):
    """The window's start and later times, in order, crossed with positions. Both are stratified."""

    times: int
    positions: int
    overhang: float = 0
    """How far past the window's end times are drawn, as a share of it. The next window starts from that end."""

    def __post_init__(self) -> None:
        if self.times < 3:
            raise ValueError("times must be at least 3")

    def draw(self, state: PyTree, key: jax.Array, scene: Scene) -> tuple[PyTree, Points]:
        later, along = jnp.split(jax.random.uniform(key, (self.times - 1 + self.positions,)), [self.times - 1])
        t = scene.window.at((1 + self.overhang) * jnp.pad(self.time_shares(state, later), (1, 0)))
        space = positions_at(scene.problem, stratified(along), *across(scene.problem, key, self.positions))
        return state, Points.at(t[:, None], *(x[None, :] for x in space))

    def time_shares(self, state: PyTree, uniform: jax.Array) -> jax.Array:
        """Where in the window the times after its start fall, in order, from 0 to 1."""
        return stratified(uniform)


@dataclass(frozen=True, kw_only=True)
class Scattered(Sampler):
    """A Latin hypercube: `points` points, no two in the same `points`-th of either axis."""

    points: int

    def draw(self, state: PyTree, key: jax.Array, scene: Scene) -> tuple[PyTree, Points]:
        t, x, order = jax.random.uniform(key, (3, self.points))
        return state, scatter(
            scene, stratified(t), stratified(x)[jnp.argsort(order)], *across(scene.problem, key, self.points)
        )


def scatter(scene: Scene, t: jax.Array, *space: jax.Array) -> Points:
    """One row of points, from their shares of the window and of the domain."""
    return Points.at(scene.window.at(t)[None], *(x[None] for x in positions_at(scene.problem, *space)))


@dataclass(frozen=True, kw_only=True, eq=False)
class Nodes(Sampler):
    """On a line: fixed shares of the window, crossed with fixed shares of the domain."""

    times: np.ndarray
    positions: np.ndarray

    def draw(self, state: PyTree, key: jax.Array, scene: Scene) -> tuple[PyTree, Points]:
        t, x = jnp.asarray(self.times[:, None]), jnp.asarray(self.positions[None])
        return state, Points.at(scene.window.at(t), *positions_at(scene.problem, x))


@dataclass(frozen=True, kw_only=True)
class CrossedAxes(Sampler):
    """Times, denser towards the window's ends, crossed with `positions` evenly spaced and shifted ones on each axis."""

    times: int
    positions: int

    def draw(self, state: PyTree, key: jax.Array, scene: Scene) -> tuple[PyTree, Points]:
        uniform, shifts = jnp.split(jax.random.uniform(key, (self.times + self.dimensions,)), [self.times])
        space = positions_at(
            scene.problem, *((jnp.arange(self.positions) + shift) / self.positions for shift in shifts)
        )
        return state, Points.at(*jnp.ix_(scene.window.at(jnp.sin(jnp.pi / 2 * stratified(uniform)) ** 2), *space))
