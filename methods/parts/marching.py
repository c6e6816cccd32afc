"""Marching: how time is cut into windows, and the budget shared among them."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from methods.parts.calculus.formulas import evaluated
from methods.parts.sampling import even_positions
from methods.parts.scene import Scene, Window, held_still
from references.equations import terms
from references.equations.equation import UNKNOWN
from references.equations.terms import Term
from references.problem import Problem


class Outcome(NamedTuple):
    """How a window ended."""

    progress: jax.Array
    """Of the whole run."""
    loss: jax.Array


@dataclass(frozen=True)
class Windows:
    """Equal windows, with a network each."""

    one_network: ClassVar[bool] = False
    count: int
    first_effort: float = 1
    """The first window's budget, as a multiple of each other's."""

    def first(self, problem: Problem) -> Window:
        return self._window(problem, jnp.zeros((), int))

    def following(self, finished: Scene) -> Window:
        return self._window(finished.problem, finished.window.number + 1)

    def after(self, finished: Scene, outcome: Outcome) -> Window:
        """As `following`, for a marching that looks at how training went. Number 0 begins time anew."""
        return self.following(finished)

    def is_last(self, problem: Problem, window: Window) -> jax.Array:
        return window.number == self.count - 1

    def covered(self, problem: Problem, window: Window) -> tuple[ArrayLike, ArrayLike]:
        """The time at which the network's τ is 0, and how long τ takes to grow by 1."""
        return (0, problem.end_time) if self.one_network else (window.start, window.length)

    def progress_in(self, window: Window, progress: jax.Array) -> jax.Array:
        """The share of the window's budget that is spent at the run's `progress`. At 1 the window is over."""
        spent = progress * (self.first_effort + self.count - 1)
        return jnp.where(window.number == 0, spent / self.first_effort, spent - self.first_effort - window.number + 1)

    def _window(self, problem: Problem, number: jax.Array) -> Window:
        return Window(number, problem.end_time * (number / self.count), problem.end_time * ((number + 1) / self.count))


class Segments(Windows):
    """Equal windows, with one network for them all."""

    one_network = True


class RescaledSegments(Segments):
    """The same, with τ running from −½ to ½ over all the times so far."""

    def covered(self, problem: Problem, window: Window) -> tuple[ArrayLike, ArrayLike]:
        return window.end / 2, window.end


class GrowingInterval(Segments):
    """One network on [0, t₁], then on [0, t₂], and so on."""

    def _window(self, problem: Problem, number: jax.Array) -> Window:
        return super()._window(problem, number)._replace(start=jnp.zeros(()))


@dataclass(frozen=True, kw_only=True)
class EnergyWindows(Windows):
    """Windows, with a network each, that are short where the energy falls fast.

    Each lasts as long as the energy would take to lose `energy_drop` of itself at its present rate, but no longer
    than an equal share of the time left, and no less than a thousandth of that. The last takes all that is left.
    The rate is that of the last tenth of the finished window, or at first the equation's own at the start. Where an
    equation declares no energy, the root mean squares of u and of its change stand in.
    """

    energy_drop: float
    positions: int = 512

    def first(self, problem: Problem) -> Window:
        energy, space = problem.equation.energy, [x[None] for x in even_positions(problem, self.positions)]
        formulas = [problem.equation.direct, *([energy, _variation(energy)] if energy else [terms.field(UNKNOWN)])]
        u_t, density, *variation = evaluated(formulas, held_still(problem), jnp.zeros((1, 1)), *space)
        size, rate = (jnp.abs(density.mean()), -jnp.mean(variation[0] * u_t)) if energy else (_rms(density), _rms(u_t))
        return self._lasting(problem, jnp.zeros((), int), jnp.zeros(()), size, rate)

    def following(self, finished: Scene) -> Window:
        problem, window, energy = finished.problem, finished.window, finished.problem.equation.energy
        t, space = window.at(jnp.array([[0.9], [1.0]])), [x[None] for x in even_positions(problem, self.positions)]
        before, now = evaluated([energy or terms.field(UNKNOWN)], finished.field, t, *space)[0]
        size, fall = (jnp.abs(now.mean()), before.mean() - now.mean()) if energy else (_rms(now), _rms(before - now))
        return self._lasting(problem, window.number + 1, window.end, size, fall / (0.1 * window.length))

    def _lasting(
        self, problem: Problem, number: jax.Array, start: jax.Array, energy: jax.Array, rate: jax.Array
    ) -> Window:
        equal = (problem.end_time - start) / (self.count - number)
        length = jnp.where(rate > 0, jnp.clip(self.energy_drop * energy / rate, equal / 1000, equal), equal)
        return Window(number, start, jnp.where(number == self.count - 1, problem.end_time, start + length))


def _variation(density: Term) -> Term:
    """δE/δu, by Euler and Lagrange's formula."""
    total = terms.ZERO
    for leaf in terms.leaves(density):
        part = terms.partial(density, leaf)
        for axis, count in enumerate(leaf.detail[1]):
            for _ in range(count):
                part = -terms.derivative(part, axis)
        total += part
    return total


def _rms(values: jax.Array) -> jax.Array:
    return jnp.sqrt(jnp.mean(values**2))
