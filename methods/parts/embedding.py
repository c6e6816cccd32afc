"""The features that a network gets in place of t and x."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp

from references.problem import Problem


@dataclass(frozen=True)
class Embedding:
    """`time_scale`·τ, then 1, cos kθ and sin kθ for k up to `modes`: any network of these is exactly periodic.

    Mode k is divided by k to the power `damping`. At 1, a change of any first-layer weight moves u_x alike.

    τ runs from 0 to 1 over the times that the network covers, and θ once round the circle over the domain. With
    no modes, the features are `time_scale`·τ and x, scaled to [−1, 1].
    """

    modes: int
    time_scale: float
    damping: float

    @property
    def size(self) -> int:
        return 2 + 2 * self.modes

    def features(self, problem: Problem, tau: jax.Array, x: jax.Array) -> jax.Array:
        centred = (2 * (x - problem.domain[0]) / problem.length - 1)[..., None]
        if self.modes:
            orders = jnp.arange(1, self.modes + 1, dtype=x.dtype)
            angles, sizes = centred * (jnp.pi * orders), orders**-self.damping
            in_space = [jnp.ones_like(centred), sizes * jnp.cos(angles), sizes * jnp.sin(angles)]
        else:
            in_space = [centred]
        # A sum of a part in t and a part in x, so that on a grid their derivatives stay small arrays.
        in_time = tau[..., None] * (self.time_scale * jnp.eye(self.size, dtype=x.dtype)[0])
        return in_time + jnp.concatenate([jnp.zeros_like(centred), *in_space], axis=-1)
