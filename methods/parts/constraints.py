"""Constraints: penalties in the loss beside the equation's residuals."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import jax
import jax.numpy as jnp

from methods.parts.calculus.derivatives import derivatives
from methods.parts.interface import PyTree
from methods.parts.sampling import even_positions, stratified
from methods.parts.scene import Scene, Window
from references.problem import Problem


@dataclass(frozen=True)
class Constraint(ABC):
    name: ClassVar[str]
    weight: float

    @abstractmethod
    def init(self, problem: Problem) -> PyTree: ...

    def carry_over(self, state: PyTree, finished: Scene, following: Window) -> PyTree:
        """Called between windows, with the network as the finished one left it."""
        return state

    def draw(self, state: PyTree, key: jax.Array, scene: Scene) -> PyTree:
        """Called whenever the collocation points are drawn."""
        return state

    @abstractmethod
    def penalty(self, state: PyTree, scene: Scene) -> jax.Array: ...


@dataclass(frozen=True)
class StartingProfile(Constraint):
    """u at the window's start: the initial condition at t = 0, and later the last window's own prediction."""

    name = "initial"
    positions: int

    def init(self, problem: Problem) -> jax.Array:
        return problem.initial(even_positions(problem, self.positions))

    def carry_over(self, state: jax.Array, finished: Scene, following: Window) -> jax.Array:
        return jnp.where(following.start > 0, self._profile(finished, following.start), state)

    def penalty(self, state: jax.Array, scene: Scene) -> jax.Array:
        return jnp.mean((self._profile(scene, scene.window.start) - state) ** 2)

    def _profile(self, scene: Scene, time: jax.Array) -> jax.Array:
        return scene.u(time[None], even_positions(scene.problem, self.positions))[0]


@dataclass(frozen=True)
class AtRandomTimes(Constraint):
    times: int

    def init(self, problem: Problem) -> jax.Array:
        return jnp.zeros(self.times)

    def draw(self, state: jax.Array, key: jax.Array, scene: Scene) -> jax.Array:
        return scene.window.at(stratified(jax.random.uniform(key, (self.times,))))


class PeriodicEnds(AtRandomTimes):
    """Each output, and its derivatives below the equation's order, agree at the two ends of the domain."""

    name = "periodic"

    def penalty(self, state: jax.Array, scene: Scene) -> jax.Array:
        outputs = derivatives(
            scene.field, state[None, :], jnp.array(scene.problem.domain)[:, None], scene.form.order - 1
        )
        return jnp.asarray(sum(jnp.mean((left - right) ** 2) for jet in outputs for left, right in jet.x))


@dataclass(frozen=True)
class ConservedMass(AtRandomTimes):
    """∫u dx stays that of the initial condition."""

    name = "mass"
    positions: int

    def penalty(self, state: jax.Array, scene: Scene) -> jax.Array:
        problem = scene.problem
        x = even_positions(problem, self.positions)
        return jnp.mean((problem.length * (scene.u(state, x) - problem.initial(x)).mean(axis=1)) ** 2)


class Memories(NamedTuple):
    t: jax.Array
    """Segments × times."""
    u: jax.Array
    """Segments × times × positions."""
    recalled: jax.Array
    """The flat indices, into u, of the batch in training."""


@dataclass(frozen=True)
class Memory(Constraint):
    """The network keeps to what it predicted on each earlier segment when that was finished.

    A grid of predictions is stored for each, and a draw picks `batch` of them all, so a step's cost never grows.
    """

    name = "memory"
    segments: int
    times: int
    positions: int
    batch: int

    def init(self, problem: Problem) -> Memories:
        shape = (self.segments, self.times, self.positions)
        return Memories(jnp.zeros(shape[:2]), jnp.zeros(shape), jnp.zeros(self.batch, int))

    def carry_over(self, state: Memories, finished: Scene, following: Window) -> Memories:
        t, number = finished.window.at(jnp.arange(self.times) / self.times), finished.window.number
        u = finished.u(t, even_positions(finished.problem, self.positions))
        return state._replace(t=state.t.at[number].set(t), u=state.u.at[number].set(u))

    def draw(self, state: Memories, key: jax.Array, scene: Scene) -> Memories:
        stored = scene.window.number * self.times * self.positions
        return state._replace(recalled=jax.random.randint(key, (self.batch,), 0, stored))

    def penalty(self, state: Memories, scene: Scene) -> jax.Array:
        time, position = jnp.divmod(state.recalled, self.positions)
        t, x = state.t.ravel()[time], even_positions(scene.problem, self.positions)[position]
        mismatch = scene.field(t[None], x[None])[0, :, 0] - state.u.ravel()[state.recalled]
        return (scene.window.number > 0) * jnp.mean(mismatch**2)
