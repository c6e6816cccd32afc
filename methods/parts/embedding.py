"""A network's inputs."""

from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp

from references.problem import Problem


@dataclass(frozen=True)
class Embedding:
    """`time_scale`·τ, 1, and for each axis cos kθ and sin kθ, for k up to `modes`.

    Mode k is divided by k to the power `damping`. At 1, a change of any first-layer weight moves u_x alike.

    τ runs from 0 to 1 over the times that the network covers. θ goes once round the circle over a periodic domain,
    and half way between walls. No-flux walls get twice as many cosines and no sines, so nothing has a slope there.
    With no modes, the features are `time_scale`·τ and the positions, scaled to [−1, 1].
    """

    modes: int
    time_scale: float
    damping: float

    def size(self, problem: Problem) -> int:
        return 2 + 2 * self.modes * problem.dimensions if self.modes else 1 + problem.dimensions

    def features(self, problem: Problem, tau: jax.Array, *space: jax.Array) -> jax.Array:
        ranges, dtype = zip(jnp.broadcast_arrays(*space), problem.region.ranges, strict=True), space[0].dtype
        in_space = centred = [(2 * (x - left) / (right - left) - 1)[..., None] for x, (left, right) in ranges]
        if self.modes:
            in_space = [jnp.ones_like(centred[0]), *(wave for x in centred for wave in self.waves(problem, x))]
        # A sum of a part in t and a part in space, so that on a grid their derivatives stay small arrays.
        in_time = tau[..., None] * (self.time_scale * jnp.eye(self.size(problem), dtype=dtype)[0])
        return in_time + jnp.concatenate([jnp.zeros_like(centred[0]), *in_space], axis=-1)

    def waves(self, problem: Problem, centred: jax.Array) -> list[jax.Array]:
        is_even = problem.region.boundary == "no-flux"
        orders = jnp.arange(1, self.modes * (1 + is_even) + 1, dtype=centred.dtype)
        angles, sizes = (
            (centred + 1 if is_even else centred) * (problem.region.turn / 2 * orders),
            orders**-self.damping,
        )
        return [sizes * jnp.cos(angles)] if is_even else [sizes * jnp.cos(angles), sizes * jnp.sin(angles)]


class ByAxis(Embedding):
    """For a separable network: the time input, and then each axis's features, apart."""

    def features(self, problem: Problem, tau: jax.Array, *space: jax.Array) -> Any:
        ranges = zip(space, problem.region.ranges, strict=True)
        centred = [(2 * (x - left) / (right - left) - 1)[..., None] for x, (left, right) in ranges]
        in_space = (jnp.concatenate(self.waves(problem, x), axis=-1) if self.modes else x for x in centred)
        return self.time_scale * tau[..., None], *in_space
