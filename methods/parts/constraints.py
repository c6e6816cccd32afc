"""Constraints: penalties in the loss beside the equation's residuals."""

import functools
import operator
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

Sites = tuple[jax.Array, ...]


@dataclass(frozen=True)
class Constraint(ABC):
    """A penalty of at least 0. `lm` sees it as a single residual, so prefer `Pointwise`."""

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

    def sites(self, state: PyTree, scene: Scene) -> Sites:
        return (jnp.zeros(1),)

    def violations(self, state: PyTree, scene: Scene, *sites: jax.Array) -> list[jax.Array]:
        return [jnp.sqrt(self.penalty(state, scene) + jnp.finfo(float).tiny)[None]]


class Pointwise(Constraint):
    """Residuals at sites, each of which can have a weight of its own."""

    @abstractmethod
    def sites(self, state: PyTree, scene: Scene) -> Sites:
        """Arrays of one rank that broadcast together, such as times, positions and the values wanted there."""

    @abstractmethod
    def violations(self, state: PyTree, scene: Scene, *sites: jax.Array) -> list[jax.Array]:
        """One or more residuals, each in the sites' shape. Each site is treated alone."""

    def penalty(self, state: PyTree, scene: Scene) -> jax.Array:
        return jnp.mean(squared(self.violations(state, scene, *self.sites(state, scene))))


def squared(violations: list[jax.Array]) -> jax.Array:
    return functools.reduce(operator.add, (violation * violation for violation in violations))


class Fit(Pointwise):
    """u takes given values. The sites are a time, a position and the value."""

    def violations(self, state: PyTree, scene: Scene, *sites: jax.Array) -> list[jax.Array]:
        return [scene.field(*sites[:-1])[..., 0] - sites[-1]]


def inherited(finished: Scene, following: Window, *space: jax.Array) -> jax.Array:
    """u at the following window's start: the initial condition at t = 0, and later the last window's prediction."""
    t = following.start.reshape((1,) * space[0].ndim)
    return jnp.where(following.start > 0, finished.field(t, *space)[..., 0], finished.problem.initial(*space))


@dataclass(frozen=True)
class StartingProfile(Fit):
    """u at the window's start, on evenly spread positions."""

    name = "initial"
    positions: int

    def space(self, problem: Problem) -> Sites:
        return tuple(x[None] for x in even_positions(problem, self.positions))

    def init(self, problem: Problem) -> jax.Array:
        return problem.initial(*self.space(problem))[0]

    def carry_over(self, state: jax.Array, finished: Scene, following: Window) -> jax.Array:
        return inherited(finished, following, *self.space(finished.problem))[0]

    def sites(self, state: jax.Array, scene: Scene) -> Sites:
        return scene.window.start.reshape((1,) * (state.ndim + 1)), *self.space(scene.problem), state[None]


class StartingGrid(StartingProfile):
    """The same with `positions` on each axis, crossed: cheap for a separable network."""

    def space(self, problem: Problem) -> Sites:
        shares = [(jnp.arange(self.positions) + 0.5) / self.positions] * problem.dimensions
        return tuple(x[None] for x in jnp.ix_(*positions_at(problem, *shares)))


@dataclass(frozen=True)
class GuidedProfile(StartingProfile):
    """For the first `share` of a window's budget it holds at all the window's times: each position has its own."""

    share: float

    def sites(self, state: jax.Array, scene: Scene) -> Sites:
        spread = np.random.default_rng(0).permutation(len(state))[None] / (len(state) - 1 or 1)
        return scene.window.at(jnp.where(scene.progress < self.share, spread, 0)), *super().sites(state, scene)[1:]


@dataclass(frozen=True)
class AtRandomTimes(Pointwise):
    times: int

    def init(self, problem: Problem) -> jax.Array:
        return jnp.zeros(self.times)

    def draw(self, state: jax.Array, key: jax.Array, scene: Scene) -> jax.Array:
        return scene.window.at(stratified(jax.random.uniform(key, state.shape)))

    def sites(self, state: jax.Array, scene: Scene) -> Sites:
        return (state[None],)


class BoundaryCondition(AtRandomTimes):
    """On each output, up to the derivative below the form's order: ends that agree, or no odd derivative at a wall.

    Fixed ends hold u alone.
    """

    name = "boundary"

    def init(self, problem: Problem) -> jax.Array:
        return jnp.zeros(self.times * problem.dimensions**2)

    def sites(self, state: jax.Array, scene: Scene) -> Sites:
        return state[None], *positions_at(scene.problem, *[lattice(state.size)[None]] * scene.problem.dimensions)

    def violations(self, state: jax.Array, scene: Scene, *sites: jax.Array) -> list[jax.Array]:
        gaps = (gap for axis in range(scene.problem.dimensions) for gap in self._across(axis, scene, *sites))
        return [row[None] / len(gap) ** 0.5 for gap in gaps for row in gap] or [jnp.zeros_like(sites[0])]

    def _across(self, axis: int, scene: Scene, t: jax.Array, *along: jax.Array) -> list[jax.Array]:
        """Each gap has a row, or one for each wall."""
        problem, order = scene.problem, scene.form.order(scene.problem)
        ends = np.array(problem.region.ranges[axis])[:, None]

        def field(t: jax.Array, x: jax.Array) -> jax.Array:
            return scene.field(t, *along[:axis], x, *along[axis + 1 :])

        outputs = derivatives(field, t, jnp.array(ends), max(order - 1, 1))
        match problem.region.boundary:
            case "periodic":
                return [(left - right)[None] for jet in outputs for left, right in jet.x[:order]]
            case "no-flux":
                return [slope for jet in outputs for slope in jet.x[1::2] if order]
            case "dirichlet":
                return [outputs[0].x[0] - problem.initial(ends)]


@dataclass(frozen=True)
class Interfaces(AtRandomTimes):
    """Where a line's equal `pieces` meet, each output agrees, up to the derivative below the form's order.

    A value counts by its distance from the two sides' mean, and a derivative by its jump per piece's length.
    """

    name = "interface"
    pieces: int

    def violations(self, state: jax.Array, scene: Scene, *sites: jax.Array) -> list[jax.Array]:
        problem, order = scene.problem, max(scene.form.order(scene.problem), 1)
        cuts = np.linspace(*problem.domain, self.pieces + 1)[1:-1]
        hair = 4 * float(jnp.finfo(float).eps) * max(map(abs, problem.domain))
        sides = jnp.asarray(np.r_[cuts - hair, cuts + hair][:, None])
        scales = [0.5, *((problem.length / self.pieces) ** n for n in range(1, order))]
        return [
            scale * (part[cut] - part[cut + len(cuts)])[None]
            for jet in derivatives(scene.field, sites[0], sides, max(order - 1, 1))
            for scale, part in zip(scales, jet.x, strict=False)
            for cut in range(len(cuts))
        ]


@dataclass(frozen=True)
class ConservedMass(AtRandomTimes):
    """The equation's conserved quantity, where it declares one, stays that of the initial condition."""

    name = "mass"
    positions: int

    def applies_to(self, problem: Problem) -> bool:
        return problem.equation.conserved is not None

    def violations(self, state: jax.Array, scene: Scene, *sites: jax.Array) -> list[jax.Array]:
        problem, space = scene.problem, [x[None] for x in even_positions(scene.problem, self.positions)]
        density = problem.equation.conserved
        assert density
        (now,) = evaluated([density], scene.field, sites[0].T, *space)
        (first,) = evaluated([density], held_still(problem), jnp.zeros((1, 1)), *space)
        return [problem.region.size * (now - first).mean(axis=1)[None]]


class Memories(NamedTuple):
    t: jax.Array
    """Segments × times."""
    u: jax.Array
    """Segments × times × positions."""
    recalled: jax.Array
    """The flat indices, into u, of the batch in training."""


@dataclass(frozen=True)
class Memory(Fit):
    """The network keeps to what it predicted on all the earlier segments when the last of them was finished.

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
        t = state.t.at[finished.window.number].set(finished.window.at(jnp.arange(self.times) / self.times))
        space = even_positions(finished.problem, self.positions)
        return state._replace(t=t, u=jax.lax.map(lambda times: finished.u(times, *space), t))

    def draw(self, state: Memories, key: jax.Array, scene: Scene) -> Memories:
        stored = scene.window.number * state.u[0].size
        return state._replace(recalled=jax.random.randint(key, (self.batch,), 0, stored))

    def sites(self, state: Memories, scene: Scene) -> Sites:
        time, position = jnp.divmod(state.recalled[None], state.u.shape[-1])
        space = (x[position] for x in even_positions(scene.problem, self.positions))
        return state.t.ravel()[time], *space, state.u.ravel()[state.recalled[None]]

    def violations(self, state: Memories, scene: Scene, *sites: jax.Array) -> list[jax.Array]:
        return [(scene.window.number > 0) * gap for gap in super().violations(state, scene, *sites)]
