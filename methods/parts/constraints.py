"""Constraints: penalties in the loss beside the equation's residuals."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from methods.parts.calculus.derivatives import derivatives
from methods.parts.calculus.formulas import evaluated
from methods.parts.interface import PyTree
from methods.parts.sampling import even_positions, lattice, positions_at, stratified
from methods.parts.scene import Scene, Window, held_still
from references.problem import Problem


@dataclass(frozen=True)
class Constraint(ABC):
    name: ClassVar[str]
    weight: float

    def applies_to(self, problem: Problem) -> bool:
        return True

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
        return problem.initial(*even_positions(problem, self.positions))

    def carry_over(self, state: jax.Array, finished: Scene, following: Window) -> jax.Array:
        return jnp.where(following.start > 0, self._profile(finished, following.start), state)

    def penalty(self, state: jax.Array, scene: Scene) -> jax.Array:
        return jnp.mean((self._profile(scene, scene.window.start) - state) ** 2)

    def _profile(self, scene: Scene, time: jax.Array) -> jax.Array:
        return scene.u(time[None], *even_positions(scene.problem, self.positions))[0]


@dataclass(frozen=True)
class AtRandomTimes(Constraint):
    times: int

    def init(self, problem: Problem) -> jax.Array:
        return jnp.zeros(self.times)

    def draw(self, state: jax.Array, key: jax.Array, scene: Scene) -> jax.Array:
        return scene.window.at(stratified(jax.random.uniform(key, state.shape)))


class BoundaryCondition(AtRandomTimes):
    """On each output, up to the derivative below the form's order: ends that agree, or no odd derivative at a wall.

    Fixed ends hold u alone.
    """

    name = "boundary"

    def init(self, problem: Problem) -> jax.Array:
        return jnp.zeros(self.times * problem.dimensions**2)

    def penalty(self, state: jax.Array, scene: Scene) -> jax.Array:
        return jnp.asarray(sum(self._across(axis, state[None, :], scene) for axis in range(scene.problem.dimensions)))

    def _across(self, axis: int, t: jax.Array, scene: Scene) -> jax.Array:
        problem, order = scene.problem, scene.form.order(scene.problem)
        along = positions_at(problem, *[lattice(t.size)[None]] * problem.dimensions)
        ends = np.array(problem.region.ranges[axis])[:, None]

        def field(t: jax.Array, x: jax.Array) -> jax.Array:
            return scene.field(t, *along[:axis], x, *along[axis + 1 :])

        outputs = derivatives(field, t, jnp.array(ends), max(order - 1, 1))
        match problem.region.boundary:
            case "periodic":
                gaps = [left - right for jet in outputs for left, right in jet.x[:order]]
            case "no-flux":
                gaps = [slope for jet in outputs for slope in jet.x[1::2] if order]
            case "dirichlet":
                gaps = [outputs[0].x[0] - problem.initial(ends)]
        return sum((jnp.mean(gap**2) for gap in gaps), jnp.zeros(()))


@dataclass(frozen=True)
class ConservedMass(AtRandomTimes):
    """The equation's conserved quantity, where it declares one, stays that of the initial condition."""

    name = "mass"
    positions: int

    def applies_to(self, problem: Problem) -> bool:
        return problem.equation.conserved is not None

    def penalty(self, state: jax.Array, scene: Scene) -> jax.Array:
        problem, space = scene.problem, [x[None] for x in even_positions(scene.problem, self.positions)]
        density = problem.equation.conserved
        assert density
        (now,) = evaluated([density], scene.field, state[:, None], *space)
        (first,) = evaluated([density], held_still(problem), jnp.zeros((1, 1)), *space)
        return jnp.mean((problem.region.size * (now - first).mean(axis=1)) ** 2)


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
        shape = (self.segments, self.times, len(even_positions(problem, self.positions)[0]))
        return Memories(jnp.zeros(shape[:2]), jnp.zeros(shape), jnp.zeros(self.batch, int))

    def carry_over(self, state: Memories, finished: Scene, following: Window) -> Memories:
        t, number = finished.window.at(jnp.arange(self.times) / self.times), finished.window.number
        u = finished.u(t, *even_positions(finished.problem, self.positions))
        return state._replace(t=state.t.at[number].set(t), u=state.u.at[number].set(u))

    def draw(self, state: Memories, key: jax.Array, scene: Scene) -> Memories:
        stored = scene.window.number * state.u[0].size
        return state._replace(recalled=jax.random.randint(key, (self.batch,), 0, stored))

    def penalty(self, state: Memories, scene: Scene) -> jax.Array:
        time, position = jnp.divmod(state.recalled, state.u.shape[-1])
        space = (x[position][None] for x in even_positions(scene.problem, self.positions))
        mismatch = scene.field(state.t.ravel()[time][None], *space)[0, :, 0] - state.u.ravel()[state.recalled]
        return (scene.window.number > 0) * jnp.mean(mismatch**2)
