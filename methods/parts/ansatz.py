"""The ansatz: how a network becomes a function of time and position. What is built into it holds exactly."""

from collections.abc import Callable
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np

from methods.parts.embedding import Embedding
from references.problem import Problem

Network = Callable[[jax.Array], jax.Array]
"""Features on the last axis → outputs on the last axis."""


@dataclass(frozen=True)
class Ansatz:
    """The network of the embedding's features. Override `outputs` to build a condition in."""

    embedding: Embedding

    @property
    def keeps_boundary(self) -> bool:
        """Whether the boundary condition holds whatever the weights, so that no penalty need impose it."""
        return self.embedding.modes > 0

    def outputs(self, problem: Problem, network: Network, tau: jax.Array, t: jax.Array, *space: jax.Array) -> jax.Array:
        """u first, on a new last axis. τ is the network's own time, which grows by 1 over the times that it covers."""
        outputs = network(self.embedding.features(problem, tau, *space))
        if problem.region.boundary != "dirichlet" or not self.embedding.modes:
            return outputs
        left, right = problem.initial(np.array(problem.domain)).tolist()
        share = ((space[0] - problem.domain[0]) / problem.length)[..., None]
        u = left + (right - left) * share + jnp.sin(jnp.pi * share) * outputs[..., :1]
        return jnp.concatenate([u, outputs[..., 1:]], axis=-1) if outputs.shape[-1] > 1 else u
