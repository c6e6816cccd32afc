"""Samplers that move points in time, to where causality and the loss call for them."""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp

from methods.parts.control import choose
from methods.parts.sampling import Grid, Sampler, scatter
from methods.parts.scene import Evidence, Points, Scene, Weights


class Allocation(NamedTuple):
    """Beside the window's start, `early` times fall before `divide`, a share of the window, and the rest after it."""

    divide: jax.Array
    early: jax.Array
    due_at: jax.Array


@dataclass(frozen=True, kw_only=True)
class ReallocatedGrid(Grid):
    """APM-PINN's allocation of times, uniform until its first update.

    The separation point is the time whose loss is nearest `threshold` × the start's. If that is the start, the
    times are split `split`:1 between the window's halves, for `split_steps` steps. Otherwise one goes between the
    start and that point and the rest after it, for `separated_steps` steps.
    """

    threshold: float
    split: float
    split_steps: int
    separated_steps: int

    def init(self) -> Allocation:
        return Allocation(jnp.zeros(()), jnp.zeros((), int), jnp.array(self.split_steps, int))

    def time_shares(self, state: Allocation, uniform: jax.Array) -> jax.Array:
        places, late = jnp.arange(len(uniform)), len(uniform) - state.early
        before = state.divide * (places + uniform) / jnp.maximum(state.early, 1)
        after = state.divide + (1 - state.divide) * (places - state.early + uniform) / late
        return jnp.where(places < state.early, before, after)

    def observe(self, state: Allocation, weights: Weights, evidence: Evidence) -> Allocation:
        scene, losses = evidence.scene, evidence.points.by_time(evidence.losses.combined(weights))
        nearest = jnp.argmin(jnp.abs(losses - self.threshold * losses[0]))
        separation = (evidence.points.t[nearest, 0] - scene.window.start) / scene.window.length
        first_half = min(max(round(self.times * self.split / (self.split + 1)), 1), self.times - 1)
        split = Allocation(jnp.array(0.5), jnp.array(first_half - 1), scene.step + self.split_steps)
        separated = Allocation(separation / (1 + self.overhang), jnp.array(1), scene.step + self.separated_steps)
        return choose(scene.step >= state.due_at, choose(nearest == 0, split, separated), state)


@dataclass(frozen=True, kw_only=True)
class CausalSlabs(Sampler):
    """TCAS: equal time slabs share `points` in proportion to wᵢLᵢ, their causal weight times their loss.

    `even_share` of the points, and one a slab at least, are dealt evenly, so that every slab has a loss.
    """

    points: int
    slabs: int
    even_share: float

    def __post_init__(self) -> None:
        if self.points < self.slabs:
            raise ValueError("points must be at least slabs")

    def init(self) -> jax.Array:
        return jnp.ones(self.slabs)

    def sizes(self, demand: jax.Array) -> jax.Array:
        even = max(1, int(self.even_share * self.points / self.slabs))
        running = jnp.cumsum(demand + jnp.finfo(demand.dtype).tiny)
        ends = jnp.round(running / running[-1] * (self.points - even * self.slabs)).astype(int)
        return even + jnp.diff(ends, prepend=0)

    def draw(self, state: jax.Array, key: jax.Array, scene: Scene) -> tuple[jax.Array, Points]:
        slab = (jnp.arange(self.points) >= jnp.cumsum(self.sizes(state))[:-1, None]).sum(axis=0)
        t, *space = jax.random.uniform(key, (1 + self.dimensions, self.points))
        members = jax.nn.one_hot(slab, self.slabs, axis=0, dtype=t.dtype)
        return state, scatter(scene, (slab + t) / self.slabs, *space)._replace(slabs=members)

    def observe(self, state: jax.Array, weights: Weights, evidence: Evidence) -> jax.Array:
        points = evidence.points
        # Divide out what `spread` adds to make slabs of unequal size count alike.
        causal = weights.points / points.spread(jnp.ones(self.slabs))
        return points.by_time(causal * evidence.losses.combined(weights))
