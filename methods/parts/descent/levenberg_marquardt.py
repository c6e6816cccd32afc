"""Levenberg–Marquardt with geodesic acceleration (Transtrum & Sethna 2012), for any network and any weights.

A step d is to make ‖r(θ + d)‖² + λ‖d − a‖² small. With the Jacobian J at θ held, it is found by repeating

    d ← d − (JᵀJ + λ)⁻¹ (Jᵀ r(θ + d) + λ(d − a)).

From d = 0, the first round is the plain step. The second adds the geodesic acceleration, with the second derivative of
r taken along the whole step, and later rounds add the higher orders. A round costs one forward pass, so they go on
while the loss falls. The anchor a carries momentum, and a slight pull towards zero that keeps units from saturating.
"""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.flatten_util import ravel_pytree

from methods.parts.control import choose
from methods.parts.descent.normal_equations import damped_solver, gram
from methods.parts.interface import PyTree
from methods.parts.optimizers import Landscape, Minimiser

MOST_WEIGHTS, MOST_UNKNOWNS, MOST_ENTRIES = 20_000, 8192, 100_000_000
MOST_ATTEMPTS = 6


class Stride(NamedTuple):
    damping: jax.Array
    """λ, over the loss."""
    last: jax.Array
    """The last step, flattened."""


class Search(NamedTuple):
    move: jax.Array
    residuals: jax.Array
    cost: jax.Array


@dataclass(frozen=True)
class LevenbergMarquardt(Minimiser):
    """A step forms one Jacobian, and raises the damping until the loss falls."""

    damping: float = 0.01
    """λ at first, over the loss. It is divided by `easing` after a success, and multiplied by `tightening` if not."""
    easing: float = 1.5
    tightening: float = 3
    rounds: int = 12
    worthwhile: float = 0.005
    """Rounds go on while each gains this share of the loss."""
    momentum: float = 0.7
    decay: float = 2
    decay_cap: float = 3e-6
    """The weights' mean square counts `decay` times the loss, but at most `decay_cap` times the trace of JᵀJ."""

    def init(self, params: PyTree) -> Stride:
        weights = ravel_pytree(params)[0]
        if len(weights) > MOST_WEIGHTS:
            raise ValueError(
                f"lm keeps a dense Jacobian, so its limit is {MOST_WEIGHTS:,} weights, and this network "
                f"has {len(weights):,}: set a smaller width"
            )
        return Stride(jnp.array(self.damping, weights.dtype), jnp.zeros_like(weights))

    def step(self, state: Stride, params: PyTree, landscape: Landscape, progress: jax.Array) -> tuple[Stride, PyTree]:
        (weights, unravel), squares = ravel_pytree(params), landscape.least_squares
        residuals = squares.residuals(params)
        _refuse_size(len(weights), len(residuals))
        jacobian, loss, is_wide = squares.jacobian(), residuals @ residuals, len(weights) > len(residuals)
        product = gram(jacobian.T if is_wide else jacobian)
        rounding = 4 * jnp.finfo(loss.dtype).eps * jnp.diag(product) + jnp.finfo(loss.dtype).tiny
        # At a large loss the pull would win, and leave u = 0.
        pull = jnp.minimum(self.decay * loss, self.decay_cap * jnp.trace(product)) / len(weights)

        def reached(move: jax.Array, residuals: jax.Array) -> Search:
            return Search(move, residuals, residuals @ residuals + pull * move @ (2 * weights + move))

        def attempt(carry: tuple[Stride, Search, jax.Array]) -> tuple[Stride, Search, jax.Array]:
            stride, _, attempts = carry
            strength = stride.damping * loss + pull + jnp.finfo(loss.dtype).tiny
            anchor = (stride.damping * loss * self.momentum * stride.last - pull * weights) / strength
            solve = damped_solver(product, strength + rounding * 4.0**attempts)

            def bend(carry: tuple[Search, Search, jax.Array]) -> tuple[Search, Search, jax.Array]:
                _, now, rounds = carry
                if is_wide:
                    move = anchor - jacobian @ solve(now.residuals - (now.move - anchor) @ jacobian)
                else:
                    move = now.move - solve(jacobian @ now.residuals + strength * (now.move - anchor))
                return now, reached(move, squares.residuals(unravel(weights + move))), rounds + 1

            def is_gaining(carry: tuple[Search, Search, jax.Array]) -> jax.Array:
                before, now, rounds = carry
                return (rounds < 2) | ((rounds < self.rounds) & (now.cost < before.cost - self.worthwhile * loss))

            before, now, _ = jax.lax.while_loop(is_gaining, bend, (start, start, jnp.zeros((), int)))
            best = choose(now.cost < before.cost, now, before)
            eased = Stride(stride.damping / self.easing, best.move)
            tightened = Stride(stride.damping * self.tightening, stride.last / 2)
            return choose(best.cost < loss, eased, tightened), choose(best.cost < loss, best, start), attempts + 1

        start = reached(jnp.zeros_like(weights), residuals)
        state, found, _ = jax.lax.while_loop(
            lambda carry: ~(carry[1].cost < loss) & (carry[2] < MOST_ATTEMPTS),
            attempt,
            (state, start, jnp.zeros((), int)),
        )
        return state._replace(damping=jnp.clip(state.damping, 1e-6, 1e4)), unravel(weights + found.move)


def _refuse_size(weights: int, residuals: int) -> None:
    if min(weights, residuals) > MOST_UNKNOWNS or weights * residuals > MOST_ENTRIES:
        raise ValueError(
            f"lm would have {weights:,} weights and {residuals:,} residuals. One must be at most {MOST_UNKNOWNS:,}, "
            f"and their product at most {MOST_ENTRIES:,}: set a smaller width, or fewer points"
        )
