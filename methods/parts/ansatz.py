"""The ansatz: how a network becomes a function of t and x. What is built into it holds exactly."""

from collections.abc import Callable
from dataclasses import dataclass

import jax

from methods.parts.embedding import Embedding
from references.problem import Problem

Network = Callable[[jax.Array], jax.Array]
"""Features on the last axis → outputs on the last axis."""


@dataclass(frozen=True)
class Ansatz:
    """The network of the embedding's features. Override `outputs` to build a condition in."""

    embedding: Embedding

    @property
    def is_periodic(self) -> bool:
        """Whether the ends of the domain are joined whatever the weights, so that no penalty need join them."""
        return self.embedding.modes > 0

    def outputs(self, problem: Problem, network: Network, tau: jax.Array, t: jax.Array, x: jax.Array) -> jax.Array:
        """u first, on a new last axis. τ is the network's own time, which grows by 1 over the times that it covers."""
        return network(self.embedding.features(problem, tau, x))
