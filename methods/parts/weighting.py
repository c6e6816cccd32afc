"""Weightings: each takes the weights so far and returns new ones. No gradient flows through a weight."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax

from methods.parts.control import choose, when
from methods.parts.interface import PyTree
from methods.parts.scene import Evidence, Weights


class Weighting(ABC):
    def init(self, weights: Weights) -> PyTree:
        """The state at the start of each window. `weights.points` is a 1 for each point."""
        return ()

    @abstractmethod
    def update(self, state: PyTree, weights: Weights, evidence: Evidence) -> tuple[PyTree, Weights]: ...


class Stage(NamedTuple):
    number: jax.Array
    began: jax.Array
    """The window's progress when the stage began."""


@dataclass(frozen=True)
class CausalWeights(Weighting):
    """wᵢ = exp(−ε Σ_{k<i} Lₖ), where Lₖ is the loss at the k-th time, with ε rising tenfold in each of `stages`
    to `epsilon`.

    A stage ends when every weight exceeds `converged`, or after `stage_share` of the window's budget. The last
    stage runs to the end of the window.
    """

    epsilon: float
    stages: int
    converged: float
    stage_share: float
    initial_in_exponent: bool

    def init(self, weights: Weights) -> Stage:
        return Stage(jnp.zeros((), int), jnp.zeros(()))

    def update(self, state: Stage, weights: Weights, evidence: Evidence) -> tuple[Stage, Weights]:
        losses, progress = evidence.points.by_time(evidence.losses.combined(weights)), evidence.scene.progress
        earlier = jnp.tri(len(losses), k=-1, dtype=losses.dtype) @ losses
        if self.initial_in_exponent:
            earlier += weights.terms["initial"] * evidence.losses.penalties["initial"]
        epsilons = [self.epsilon / 10**below for below in reversed(range(self.stages))]
        causal = jnp.exp(-jnp.array(epsilons)[state.number] * earlier)
        is_over = (causal.min() > self.converged) | (progress - state.began >= self.stage_share)
        state = choose(is_over & (state.number < self.stages - 1), Stage(state.number + 1, progress), state)
        return state, weights._replace(points=weights.points * evidence.points.spread(causal))


@dataclass(frozen=True)
class ResidualRatio(Weighting):
    """Each helper field's loss L₂ is weighted by L₁/L₂, kept between `floor` and `ceiling`. L₁ is the equation's.

    Both are means under the points' weights so far.
    """

    floor: float
    ceiling: float

    def __post_init__(self) -> None:
        if self.floor > self.ceiling:
            raise ValueError("ratio_floor must be at most ratio_ceiling")

    def update(self, state: PyTree, weights: Weights, evidence: Evidence) -> tuple[PyTree, Weights]:
        means = {name: jnp.mean(weights.points * square) for name, square in evidence.losses.squares.items()}
        equation = means.pop("equation")
        for name, potential in means.items():
            ratio = equation / jnp.maximum(potential, jnp.finfo(potential.dtype).tiny)
            weights = weights.scaled(name, jnp.clip(ratio, self.floor, self.ceiling))
        return state, weights


@dataclass(frozen=True)
class LeastCausal(Weighting):
    """Each residual's own unweighted losses give wᵢ = exp(−ε Σ_{k<i} Lₖ), and the least of them weighs all."""

    epsilon: float

    def update(self, state: PyTree, weights: Weights, evidence: Evidence) -> tuple[PyTree, Weights]:
        losses = jnp.stack([evidence.points.by_time(square) for square in evidence.losses.squares.values()], axis=1)
        earlier = jnp.tri(len(losses), k=-1, dtype=losses.dtype) @ losses
        causal = jnp.exp(-self.epsilon * earlier.max(axis=1))
        return state, weights._replace(points=weights.points * evidence.points.spread(causal))


@dataclass(frozen=True)
class ProfileFirst(Weighting):
    """For the first `share` of a window's budget only the starting profile counts."""

    share: float

    def update(self, state: PyTree, weights: Weights, evidence: Evidence) -> tuple[PyTree, Weights]:
        is_past = evidence.scene.progress >= self.share
        terms = {name: weight * (is_past | (name == "initial")) for name, weight in weights.terms.items()}
        return state, weights._replace(terms=terms)


class PerWindow(Weighting):
    """u_t is measured per window, not per unit of time, so that the equation's residual is a change in u."""

    def update(self, state: PyTree, weights: Weights, evidence: Evidence) -> tuple[PyTree, Weights]:
        return state, weights.scaled("equation", evidence.scene.window.length**2)


class Balance(NamedTuple):
    factors: jax.Array
    made_at: jax.Array


@dataclass(frozen=True)
class Balanced(Weighting):
    """Every `every` steps, each term's factor moves towards the mean of all the terms' sizes over its own size, and
    keeps `momentum` of itself.
    """

    every: int
    momentum: float

    @abstractmethod
    def sizes(self, weights: Weights, evidence: Evidence) -> jax.Array:
        """In the order of the terms' names."""

    def init(self, weights: Weights) -> Balance:
        return Balance(jnp.ones(len(weights.terms)), jnp.zeros((), int))

    def update(self, state: Balance, weights: Weights, evidence: Evidence) -> tuple[Balance, Weights]:
        def rebalance(state: Balance) -> Balance:
            sizes = self.sizes(weights, evidence)
            target = sizes.mean() / (sizes + 1e-5 * sizes.mean())
            target = jnp.where(jnp.isfinite(target), target, state.factors)
            return Balance(self.momentum * state.factors + (1 - self.momentum) * target, evidence.scene.step)

        state = when(evidence.scene.step - state.made_at >= self.every, rebalance, state)
        return state, _times(weights, state.factors)


class GradientNorms(Balanced):
    """A term's size is ‖∇L‖."""

    def sizes(self, weights: Weights, evidence: Evidence) -> jax.Array:
        each_alone = jnp.eye(len(weights.terms))
        return jax.lax.map(lambda alone: optax.tree.norm(evidence.gradient(_times(weights, alone))), each_alone)


class TangentKernel(Balanced):
    """A term's size is the mean of its neural tangent kernel's diagonal, ‖∇r‖² at each point."""

    def sizes(self, weights: Weights, evidence: Evidence) -> jax.Array:
        return jnp.stack([size for _, size in sorted(evidence.sensitivities().items())])


def _times(weights: Weights, factors: jax.Array) -> Weights:
    terms = zip(sorted(weights.terms.items()), factors, strict=True)
    return weights._replace(terms={name: weight * factor for (name, weight), factor in terms})
