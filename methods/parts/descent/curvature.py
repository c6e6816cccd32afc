"""Estimates H of the inverse Hessian, which turn a gradient g into the direction −Hg."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax

from methods.parts.control import often
from methods.parts.interface import PyTree

MAX_DENSE_WEIGHTS = 20_000


class Move(NamedTuple):
    """The step just accepted: `size` × `direction`, from where the gradient was `gradient`."""

    direction: jax.Array
    size: jax.Array
    gradient: jax.Array
    is_real: jax.Array
    """False when the loss function has changed instead, so that the two gradients say nothing of curvature."""
    restart: jax.Array
    """Whether to forget all that was learnt."""


class Curvature(ABC):
    @abstractmethod
    def init(self, weights: jax.Array) -> PyTree: ...

    @abstractmethod
    def descend(self, state: PyTree, weights: jax.Array, gradient: jax.Array, move: Move) -> tuple[PyTree, jax.Array]:
        """The state after the move, and the next direction."""


@dataclass(frozen=True)
class Lbfgs(Curvature):
    """optax's L-BFGS. It pairs each gradient with the last one it saw, so it restarts when the loss changes."""

    memory: int

    def init(self, weights: jax.Array) -> PyTree:
        return optax.scale_by_lbfgs(self.memory).init(weights)

    def descend(self, state: PyTree, weights: jax.Array, gradient: jax.Array, move: Move) -> tuple[PyTree, jax.Array]:
        state = often(~move.is_real, lambda _: self.init(weights), state)
        ascent, state = optax.scale_by_lbfgs(self.memory).update(gradient, state, weights)
        return state, -jnp.asarray(ascent)


class SelfScaledBroyden(Curvature):
    """A dense H, updated for a step s and a change of gradient y by

        H ← (H − Hy yᵀH / yᵀHy + φ vvᵀ) / τ + ssᵀ / yᵀs,    v = √(yᵀHy) (s / yᵀs − Hy / yᵀHy),

    with Al-Baali's τ and φ, as Urbán et al. use them. τ = φ = 1 would be BFGS.
    """

    def init(self, weights: jax.Array) -> jax.Array:
        if len(weights) > MAX_DENSE_WEIGHTS:
            raise ValueError(
                f"ssbroyden keeps a dense matrix, so its limit is {MAX_DENSE_WEIGHTS:,} weights, and this network "
                f"has {len(weights):,}: set a smaller width"
            )
        return jnp.zeros((len(weights), len(weights)), weights.dtype)

    def descend(
        self, state: jax.Array, weights: jax.Array, gradient: jax.Array, move: Move
    ) -> tuple[jax.Array, jax.Array]:
        size = len(weights)
        # A first step as long as a huge gradient would saturate every unit, and the loss of that constant may be lower.
        first_scale = 1 / jnp.maximum(1, jnp.linalg.norm(gradient))
        inverse = often(move.restart, lambda old: first_scale * jnp.eye(size, dtype=old.dtype), state)
        hg = inverse @ gradient
        # The last direction was −H × the last gradient, so Hy needs no second product with H.
        s, y, hy = move.size * move.direction, gradient - move.gradient, hg + move.direction
        ys, yhy = y @ s, y @ hy
        tau, phi = self_scaling(-move.size * (s @ move.gradient) / ys, yhy / ys, size)
        # The update has rank two: H/τ + s pᵀ + Hy qᵀ.
        p = (phi / tau * yhy / ys + 1) / ys * s - phi / tau / ys * hy
        q = (phi - 1) / tau / yhy * hy - phi / tau / ys * s
        is_sound = move.is_real & (ys > 0) & (yhy > 0) & jnp.isfinite(p @ q)
        scale = jnp.where(is_sound, 1 / tau, 1)
        p, q, s, hy = (jnp.where(is_sound, vector, 0) for vector in (p, q, s, hy))
        direction = -(scale * hg + s * (p @ gradient) + hy * (q @ gradient))
        return scale * inverse + s[:, None] * p + hy[:, None] * q, direction


def self_scaling(b: jax.Array, h: jax.Array, size: int) -> tuple[jax.Array, jax.Array]:
    """τ and φ, from b = sᵀH⁻¹s / yᵀs and h = yᵀHy / yᵀs."""
    a = jnp.maximum(b * h - 1, jnp.finfo(b.dtype).eps)
    low = jnp.minimum(1, h * (1 - jnp.sqrt(a / (1 + a))))
    theta = jnp.maximum((low - 1) / a, jnp.minimum(1 / low, (1 - b) / b))
    sigma = 1 + a * theta
    high, root = jnp.minimum(1, 1 / b), jnp.abs(sigma) ** (1 / (1 - size))
    tau = jnp.where(theta > 0, high * jnp.minimum(root, 1 / theta), jnp.minimum(high * root, sigma))
    return tau, (1 - theta) / sigma
