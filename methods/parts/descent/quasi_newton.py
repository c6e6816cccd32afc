"""Quasi-Newton descent with a strong Wolfe line search, unrolled so that each trial is one training step.

The loss is then compiled once, and every step costs about the same. Points and loss weights are held while the
search runs. After they change, the loss and its gradient are evaluated anew, so no stale value is ever compared.
"""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.flatten_util import ravel_pytree

from methods.parts.control import choose, often
from methods.parts.descent.curvature import Curvature, Move
from methods.parts.interface import PyTree
from methods.parts.optimizers import Optimizer

SUFFICIENT_DECREASE, FLATTENING = 1e-4, 0.9
MAX_TRIALS = 20


class Probe(NamedTuple):
    """A point on the search line."""

    size: jax.Array
    loss: jax.Array
    slope: jax.Array


class Search(NamedTuple):
    """A line search from `origin`. A step size that meets the Wolfe conditions lies between `short` and `long`."""

    origin: Probe
    short: Probe
    long: Probe
    size: jax.Array
    trials: jax.Array

    @classmethod
    def begin(cls, loss: jax.Array, slope: jax.Array) -> "Search":
        origin = Probe(jnp.zeros_like(loss), loss, slope)
        unbounded = origin._replace(size=jnp.full_like(loss, jnp.inf))
        return cls(origin, origin, unbounded, jnp.ones_like(loss), jnp.zeros((), int))

    def narrowed(self, loss: jax.Array, slope: jax.Array) -> tuple["Search", jax.Array]:
        """The search after a trial at `size`, and whether that trial meets the conditions."""
        origin, trial = self.origin, Probe(self.size, loss, slope)
        # Written so that a trial that is not finite counts as too long.
        is_long = ~(loss <= origin.loss + SUFFICIENT_DECREASE * self.size * origin.slope)
        is_long |= ~(slope <= -FLATTENING * origin.slope)
        is_short = ~is_long & (slope < FLATTENING * origin.slope)
        short, long = choose(is_long, (self.short, trial), (trial, self.long))
        size = jnp.where(jnp.isinf(long.size), 4 * self.size, _cubic_minimum(short, long))
        return Search(origin, short, long, size, self.trials + 1), ~is_long & ~is_short


def _cubic_minimum(short: Probe, long: Probe) -> jax.Array:
    width = long.size - short.size
    bend = short.slope + long.slope - 3 * (long.loss - short.loss) / width
    root = jnp.sqrt(bend * bend - short.slope * long.slope)
    share = 1 - (long.slope + root - bend) / (long.slope - short.slope + 2 * root)
    return short.size + width * jnp.clip(jnp.nan_to_num(share, nan=0.0), 0.1, 0.9)


class Descent(NamedTuple):
    weights: jax.Array
    """The last accepted weights, flattened."""
    gradient: jax.Array
    direction: jax.Array
    curvature: PyTree
    search: Search
    age: jax.Array
    """Steps since the loss function last changed."""
    restart: jax.Array


@dataclass(frozen=True)
class QuasiNewton(Optimizer):
    curvature: Curvature
    hold: int
    """Steps for which points and loss weights stay as they are, unless the search stalls sooner."""

    def init(self, params: PyTree) -> Descent:
        zeros = jnp.zeros_like(ravel_pytree(params)[0])
        search = Search.begin(zeros[0], zeros[0])
        return Descent(zeros, zeros, zeros, self.curvature.init(zeros), search, jnp.zeros((), int), jnp.array(True))

    def update(
        self, state: Descent, params: PyTree, loss: jax.Array, gradient: PyTree, progress: jax.Array
    ) -> tuple[Descent, PyTree]:
        (weights, unravel), flat = ravel_pytree(params), ravel_pytree(gradient)[0]
        is_fresh = state.age == 0
        search, is_good = state.search.narrowed(loss, flat @ state.direction)

        def accept(old: Descent) -> Descent:
            move = Move(old.direction, state.search.size, old.gradient, ~is_fresh, old.restart)
            curvature, direction = self.curvature.descend(old.curvature, weights, flat, move)
            return Descent(
                weights,
                flat,
                direction,
                curvature,
                Search.begin(loss, flat @ direction),
                old.age,
                jnp.array(False),
            )

        accepted = is_fresh | is_good
        new = often(accepted, accept, state._replace(search=search))
        stalled = (new.search.trials >= MAX_TRIALS) | ~(new.search.origin.slope < 0)
        renew = stalled | (accepted & (state.age >= self.hold))
        following = jnp.where(renew, new.weights, new.weights + new.search.size * new.direction)
        return new._replace(age=jnp.where(renew, 0, state.age + 1), restart=stalled), unravel(following)

    def allows_change(self, state: Descent) -> jax.Array:
        return state.age == 0

    def best(self, state: Descent, params: PyTree) -> PyTree:
        return choose(state.age == 0, params, ravel_pytree(params)[1](state.weights))
