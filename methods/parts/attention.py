"""Weightings that keep a weight for each point, and so need points that stay."""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax

from methods.parts.control import choose, when
from methods.parts.interface import PyTree
from methods.parts.scene import Evidence, Weights
from methods.parts.weighting import Weighting

ASCENT = optax.scale_by_adam(b1=0.99)


@dataclass(frozen=True)
class ResidualAttention(Weighting):
    """λ ← `decay`·λ + `rate`·|r| / max|r|, from 0 at each draw. A point's weight is λ²."""

    decay: float
    rate: float

    def init(self, weights: Weights) -> jax.Array:
        return jnp.zeros_like(weights.points)

    def update(self, state: jax.Array, weights: Weights, evidence: Evidence) -> tuple[jax.Array, Weights]:
        size = jnp.sqrt(evidence.losses.combined(weights))
        share = size / (size.max() + jnp.finfo(size.dtype).tiny)
        attention = self.decay * jnp.where(evidence.new_points, 0, state) + self.rate * share
        return attention, weights._replace(points=weights.points * attention**2)


class Masks(NamedTuple):
    factors: tuple[jax.Array, jax.Array]
    """λ for each point, and μ for each site of the starting profile."""
    adam: PyTree


@dataclass(frozen=True)
class SelfAdaptive(Weighting):
    """Points count as λ², from U(0, 1), and the starting profile's as μ², from U(0, `initial_reach`), at each draw.

    Adam raises the loss in both, until `share` of the window's budget is spent.
    """

    rate: float
    initial_reach: float
    share: float

    def init(self, weights: Weights) -> Masks:
        factors = weights.points, weights.sites["initial"]
        return Masks(factors, ASCENT.init(factors))

    def update(self, state: Masks, weights: Weights, evidence: Evidence) -> tuple[Masks, Weights]:
        def masked(factors: tuple[jax.Array, jax.Array]) -> Weights:
            initial = {"initial": weights.sites["initial"] * factors[1] ** 2}
            return weights._replace(points=weights.points * factors[0] ** 2, sites=weights.sites | initial)

        def drawn(state: Masks) -> Masks:
            keys = zip(jax.random.split(evidence.key), state.factors, strict=True)
            points, start = (jax.random.uniform(key, like.shape) for key, like in keys)
            return Masks((points, self.initial_reach * start), ASCENT.init(state.factors))

        state = when(evidence.new_points, drawn, state)
        slopes = jax.grad(lambda factors: evidence.losses.total(masked(factors)))(state.factors)
        ascent, adam = ASCENT.update(slopes, state.adam)
        raised = Masks(optax.tree.add_scale(state.factors, self.rate, ascent), adam)
        return choose(evidence.scene.progress < self.share, raised, state), masked(state.factors)
