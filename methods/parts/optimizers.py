"""Optimizers as the training loop sees them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax

from methods.parts.control import choose, often, when
from methods.parts.interface import PyTree


class LeastSquares(NamedTuple):
    residuals: Callable[[PyTree], jax.Array]
    """Of any weights: one vector, whose sum of squares is the loss."""
    jacobian: Callable[[], jax.Array]
    """Flattened weights × residuals, where the weights stand."""


class Landscape(NamedTuple):
    """The loss round the weights. What an optimizer does not use is not computed."""

    loss: jax.Array
    gradient: PyTree
    least_squares: LeastSquares


class Minimiser(ABC):
    """Its state starts afresh in each window, and `progress` is the share of the window's budget that is spent."""

    @abstractmethod
    def init(self, params: PyTree) -> PyTree: ...

    @abstractmethod
    def step(self, state: PyTree, params: PyTree, landscape: Landscape, progress: jax.Array) -> tuple[PyTree, PyTree]:
        """The new state, and the weights to evaluate next."""

    def allows_change(self, state: PyTree) -> jax.Array | bool:
        """Whether the points and the loss weights may change before the next evaluation."""
        return True

    def best(self, state: PyTree, params: PyTree) -> PyTree:
        """The weights to predict with: `params`, unless those are only a line search's trial."""
        return params


class Optimizer(Minimiser):
    """One whose step is one evaluation of the loss and its gradient."""

    @abstractmethod
    def update(
        self, state: PyTree, params: PyTree, loss: jax.Array, gradient: PyTree, progress: jax.Array
    ) -> tuple[PyTree, PyTree]: ...

    def step(self, state: PyTree, params: PyTree, landscape: Landscape, progress: jax.Array) -> tuple[PyTree, PyTree]:
        return self.update(state, params, landscape.loss, landscape.gradient, progress)


@dataclass(frozen=True)
class Scheduled(Optimizer):
    """Steps against the output of a transformation such as `scale_by_adam`, at a rate that falls `decay`-fold.

    The fall over the window is exponential or `linear`, and the rate first rises from 0 over its `warm_up` share.
    """

    transformation: optax.GradientTransformation
    rate: float
    decay: float
    linear: bool = False
    warm_up: float = 0

    def rate_at(self, progress: jax.Array) -> jax.Array:
        fall = 1 - progress * (1 - 1 / self.decay) if self.linear else self.decay**-progress
        return self.rate * fall * (jnp.minimum(1, progress / self.warm_up) if self.warm_up else 1)

    def init(self, params: PyTree) -> PyTree:
        return self.transformation.init(params)

    def update(
        self, state: PyTree, params: PyTree, loss: jax.Array, gradient: PyTree, progress: jax.Array
    ) -> tuple[PyTree, PyTree]:
        direction, state = self.transformation.update(gradient, state, params)
        return state, optax.apply_updates(params, optax.tree.scale(-self.rate_at(progress), direction))


class FirstOrder(Scheduled):
    """Any optax transformation. A whole optimizer, such as `optax.adam(1e-3)`, keeps its own rate in place of `rate`.

    The output of a `scale_by_*` points uphill and a whole optimizer's downhill, and nothing else tells them apart.
    With momentum a single step can mislead, so all the steps so far vote.
    """

    def init(self, params: PyTree) -> PyTree:
        return self.transformation.init(params), jnp.zeros((), int)

    def update(
        self, state: PyTree, params: PyTree, loss: jax.Array, gradient: PyTree, progress: jax.Array
    ) -> tuple[PyTree, PyTree]:
        transformation, (inner, uphill) = optax.with_extra_args_support(self.transformation), state
        direction, inner = transformation.update(gradient, inner, params, value=loss)
        slope = optax.tree.vdot(direction, gradient)
        uphill += (slope > 0).astype(int) - (slope < 0)
        size = self.rate_at(progress) * jnp.where(uphill < 0, 1 / self.rate, -1)
        return (inner, uphill), optax.apply_updates(params, optax.tree.scale(size, direction))


class Phases(NamedTuple):
    first: PyTree
    second: PyTree
    switched: jax.Array


@dataclass(frozen=True)
class Then(Minimiser):
    """`first` for `share` of each window's budget, and `second` for the rest."""

    first: Scheduled
    second: Minimiser
    share: float

    def init(self, params: PyTree) -> Phases:
        return Phases(self.first.init(params), self.second.init(params), jnp.array(self.share == 0))

    def step(self, state: Phases, params: PyTree, landscape: Landscape, progress: jax.Array) -> tuple[Phases, PyTree]:
        first, params = often(
            ~state.switched,
            lambda old: self.first.step(*old, landscape, progress / max(self.share, 1e-9)),
            (state.first, params),
        )
        second, params = when(
            state.switched,
            lambda old: self.second.step(*old, landscape, progress),
            (state.second, params),
        )
        return Phases(first, second, state.switched | (progress >= self.share)), params

    def allows_change(self, state: Phases) -> jax.Array:
        return ~state.switched | self.second.allows_change(state.second)

    def best(self, state: Phases, params: PyTree) -> PyTree:
        return choose(state.switched, self.second.best(state.second, params), params)
