"""Marching: how time is cut into windows, and the budget shared among them."""

from dataclasses import dataclass
from typing import ClassVar

import jax
import jax.numpy as jnp

from methods.parts.calculus.derivatives import derivatives
from methods.parts.sampling import even_positions
from methods.parts.scene import Scene, Window
from references.problem import Problem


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

    def progress_in(self, window: Window, progress: jax.Array) -> jax.Array:
        """The share of the window's budget that is spent at the run's `progress`. At 1 the window is over."""
        spent = progress * (self.first_effort + self.count - 1)
        return jnp.where(window.number == 0, spent / self.first_effort, spent - self.first_effort - window.number + 1)

    def _window(self, problem: Problem, number: jax.Array) -> Window:
        return Window(number, problem.end_time * (number / self.count), problem.end_time * ((number + 1) / self.count))


class Segments(Windows):
    """Equal windows, with one network for them all."""

    one_network = True


class GrowingInterval(Segments):
    """One network on [0, t₁], then on [0, t₂], and so on."""

    def _window(self, problem: Problem, number: jax.Array) -> Window:
        return super()._window(problem, number)._replace(start=jnp.zeros(()))


@dataclass(frozen=True, kw_only=True)
class EnergyWindows(Windows):
    """Windows, with a network each, that are short where the energy falls fast.

    Each lasts as long as the energy would take to lose `energy_drop` of itself at its present rate, but no longer
    than an equal share of the time left, and no less than a thousandth of that. The last takes all that is left.
    The rate is that of the last tenth of the finished window, or at first κ∫φ_x² dx of the initial condition.
    """

    energy_drop: float
    positions: int = 512

    def first(self, problem: Problem) -> Window:
        x = even_positions(problem, self.positions)
        (u,) = derivatives(lambda t, x: problem.initial(x)[..., None], x, x, 3)
        rate = problem.kappa * jnp.mean(problem.potential_x(u.x[0], u.x[1], u.x[3]) ** 2)
        energy = problem.energy_density(u.x[0], u.x[1]).mean()
        return self._lasting(problem, jnp.zeros((), int), jnp.zeros(()), energy, rate)

    def following(self, finished: Scene) -> Window:
        problem, window = finished.problem, finished.window
        t, x = window.at(jnp.array([[0.9], [1.0]])), even_positions(problem, self.positions)[None]
        u = derivatives(finished.field, t, x, 1)[0]
        before, energy = problem.energy_density(u.x[0], u.x[1]).mean(axis=1)
        return self._lasting(problem, window.number + 1, window.end, energy, (before - energy) / (0.1 * window.length))

    def _lasting(
        self, problem: Problem, number: jax.Array, start: jax.Array, energy: jax.Array, rate: jax.Array
    ) -> Window:
        equal = (problem.end_time - start) / (self.count - number)
        length = jnp.where(rate > 0, jnp.clip(self.energy_drop * energy / rate, equal / 1000, equal), equal)
        return Window(number, start, jnp.where(number == self.count - 1, problem.end_time, start + length))
