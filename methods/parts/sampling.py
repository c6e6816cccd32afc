"""Samplers that draw points without looking at the loss."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import jax
import jax.numpy as jnp

from methods.parts.interface import PyTree
from methods.parts.scene import Evidence, Points, Scene, Weights
from references.problem import Problem


@dataclass(frozen=True, kw_only=True)
class Sampler(ABC):
    """Its state starts afresh in each window."""

    every: int = 1
    """Steps between draws. With 0, points are drawn once in each window."""

    def init(self) -> PyTree:
        return ()

    @abstractmethod
    def draw(self, state: PyTree, key: jax.Array, scene: Scene) -> tuple[PyTree, Points]: ...

    def observe(self, state: PyTree, weights: Weights, evidence: Evidence) -> PyTree:
        """Called at every step whose weights were updated."""
        return state


def positions_at(problem: Problem, shares: jax.Array) -> jax.Array:
    return problem.domain[0] + problem.length * shares


def even_positions(problem: Problem, count: int) -> jax.Array:
    return positions_at(problem, jnp.arange(count) / count)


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
        later, across = jnp.split(jax.random.uniform(key, (self.times - 1 + self.positions,)), [self.times - 1])
        t = scene.window.at((1 + self.overhang) * jnp.pad(self.time_shares(state, later), (1, 0)))
        x = positions_at(scene.problem, stratified(across))
        return state, Points(t[:, None], x[None, :])

    def time_shares(self, state: PyTree, uniform: jax.Array) -> jax.Array:
        """Where in the window the times after its start fall, in order, from 0 to 1."""
        return stratified(uniform)


@dataclass(frozen=True, kw_only=True)
class Scattered(Sampler):
    """A Latin hypercube: `points` points, no two in the same `points`-th of either axis."""

    points: int

    def draw(self, state: PyTree, key: jax.Array, scene: Scene) -> tuple[PyTree, Points]:
        t, x, order = jax.random.uniform(key, (3, self.points))
        return state, scatter(scene, stratified(t), stratified(x)[jnp.argsort(order)])


def scatter(scene: Scene, t: jax.Array, x: jax.Array) -> Points:
    """One row of points, from their shares of the window and of the domain."""
    return Points(scene.window.at(t)[None], positions_at(scene.problem, x)[None])
