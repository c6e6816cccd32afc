"""Criteria: what is made small, given the form's residuals at the points."""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from methods.parts.control import when
from methods.parts.interface import PyTree
from methods.parts.scene import Points, Scene


class Criterion:
    """The residuals themselves: the strong form. Its state starts afresh in each window."""

    def init(self, params: PyTree, outputs: int) -> PyTree:
        return ()

    def renewed(self, state: PyTree, scene: Scene, points: Points) -> PyTree:
        """Called before each step in which the loss may change."""
        return state

    def pointwise(self, state: PyTree, scene: Scene, points: Points) -> dict[str, jax.Array]:
        """Each point is treated alone."""
        return scene.residuals(points)

    def tested(self, values: jax.Array) -> jax.Array:
        """A linear map of the values at all the points, which lie on the last axes."""
        return values


@dataclass(frozen=True, eq=False)
class Tested(Criterion):
    """On a fixed grid of times × positions: the residuals' integrals against products of test functions."""

    in_time: np.ndarray
    in_space: np.ndarray
    """Each is test functions × nodes, with the quadrature's weights in it."""

    def tested(self, values: jax.Array) -> jax.Array:
        return jnp.asarray(self.in_time, values.dtype) @ values @ jnp.asarray(self.in_space.T, values.dtype)


class Past(NamedTuple):
    older: PyTree
    latest: PyTree
    """The weights at the last two renewals."""
    rates: jax.Array
    first_losses: jax.Array
    """Each has a number for each residual."""
    adapted_at: jax.Array


@dataclass(frozen=True)
class PseudoTime(Criterion):
    """Residual i becomes r + w·(u − u_old) with output i, where u_old has the weights of a step before.

    Every `every` steps, w ← 0.9 w + 0.1 clip(s ‖r − r_old‖ / ‖u − u_old‖, 0.01, 100). The factor s falls along a cosine
    from 1 to 0.1 while the loss falls from a hundredth to a millionth of its first value. With 0, w stays `rate`.
    """

    rate: float
    every: int

    def init(self, params: PyTree, outputs: int) -> Past:
        return Past(params, params, jnp.full(outputs, self.rate, float), jnp.ones(outputs), jnp.zeros((), int))

    def renewed(self, state: Past, scene: Scene, points: Points) -> Past:
        def adapted(state: Past) -> Past:
            old = scene.under(state.older)
            r, r_old = (jnp.stack(list(each.residuals(points).values()), axis=-1) for each in (scene, old))
            u, u_old = (each.field(points.t, *points.space) for each in (scene, old))
            losses, r_change, u_change = ((v * v).reshape(-1, v.shape[-1]).mean(0) for v in (r, r - r_old, u - u_old))
            first = jnp.where(scene.step == 0, losses, state.first_losses)
            fallen = jnp.clip((jnp.log10(first / losses) - 2) / 4, 0, 1)
            shrink = 0.1 + 0.45 * (1 + jnp.cos(jnp.pi * fallen))
            target = jnp.clip(jnp.nan_to_num(shrink * jnp.sqrt(r_change / u_change)), 0.01, 100)
            rates = jnp.where(scene.step == 0, state.rates, 0.9 * state.rates + 0.1 * target)
            return state._replace(rates=rates, first_losses=first, adapted_at=scene.step)

        is_due = self.every > 0 and (scene.step == 0) | (scene.step - state.adapted_at >= self.every)
        return when(is_due, adapted, state._replace(older=state.latest, latest=scene.params))

    def pointwise(self, state: Past, scene: Scene, points: Points) -> dict[str, jax.Array]:
        moved = scene.field(points.t, *points.space) - scene.under(state.older).field(points.t, *points.space)
        residuals = scene.residuals(points).items()
        return {name: r + state.rates[index] * moved[..., index] for index, (name, r) in enumerate(residuals)}
