"""What parts are shown: the window in training, the points in it, and the losses there."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp

from methods.parts.calculus.derivatives import Field
from methods.parts.interface import PyTree
from methods.parts.residuals import Form
from references.problem import Problem


class Window(NamedTuple):
    number: jax.Array
    start: jax.Array
    end: jax.Array
    plan: PyTree = None
    """Whatever else its marching keeps."""

    @property
    def length(self) -> jax.Array:
        return self.end - self.start

    def at(self, share: jax.Array) -> jax.Array:
        """The time that lies a share of the way through."""
        return self.start + share * self.length


class Points(NamedTuple):
    """Collocation points. t, x and any y are matrices that broadcast together. Each row is later than the last.

    A grid on the plane may have three axes. A single row can be cut into time slabs of any sizes instead:
    `slabs[i, j]` is 1 if point j is in slab i.
    """

    t: jax.Array
    x: jax.Array
    slabs: jax.Array | None = None
    y: jax.Array | None = None

    @classmethod
    def at(cls, t: jax.Array, x: jax.Array, y: jax.Array | None = None) -> "Points":
        return cls(t, x, None, y)

    @property
    def space(self) -> tuple[jax.Array, ...]:
        return (self.x,) if self.y is None else (self.x, self.y)

    @property
    def shape(self) -> tuple[int, ...]:
        return jnp.broadcast_shapes(self.t.shape, *(x.shape for x in self.space))

    def by_time(self, values: jax.Array) -> jax.Array:
        """The mean of per-point values in each row or slab."""
        if self.slabs is None:
            return values.reshape(len(values), -1).mean(axis=1)
        return self.slabs @ values[0] / self.slabs.sum(axis=1)

    def spread(self, weights: jax.Array) -> jax.Array:
        """Per-point weights w such that mean(w · values) = mean(weights · by_time(values))."""
        if self.slabs is None:
            return weights.reshape(-1, *(1,) * (self.t.ndim - 1))
        sizes = self.slabs.sum(axis=1)
        return (weights * sizes.mean() / sizes @ self.slabs)[None]


@dataclass(frozen=True)
class Scene:
    problem: Problem
    form: Form
    field: Field
    """The network as it stands; its first output is u."""
    window: Window
    step: jax.Array
    """Steps taken in this window."""
    progress: jax.Array
    """The share of this window's budget that is spent."""
    params: PyTree = None
    under: Callable[[PyTree], "Scene"] = NotImplemented
    """The same scene, with other weights."""

    def u(self, t: jax.Array, *space: jax.Array) -> jax.Array:
        """u at each of a vector of times, and at each position: a vector x, and on the plane a y for each x."""
        return self.field(t[:, None], *(x[None, :] for x in space))[..., 0]

    def residuals(self, points: Points) -> dict[str, jax.Array]:
        return self.form.residuals(self.problem, self.field, points.t, *points.space)

    def squares(self, points: Points) -> dict[str, jax.Array]:
        """Each squared residual at each point."""
        return {name: residual * residual for name, residual in self.residuals(points).items()}


def held_still(problem: Problem) -> Field:
    """The initial condition, at every time."""
    return lambda t, *space: problem.initial(*space)[..., None]


class Weights(NamedTuple):
    """The loss is Σ terms[r] · mean(points · squares[r]) over residuals, plus Σ terms[c] · mean(sites[c] ·
    violations[c]) over constraints.
    """

    terms: dict[str, jax.Array]
    points: jax.Array
    sites: dict[str, jax.Array] = {}  # noqa: RUF012

    def scaled(self, name: str, factor: jax.Array) -> "Weights":
        return self._replace(terms={**self.terms, name: self.terms[name] * factor})


class Losses(NamedTuple):
    squares: dict[str, jax.Array]
    """Each squared residual at each point."""
    violations: dict[str, jax.Array]
    """Each constraint's squared violation at each of its sites."""

    @property
    def penalties(self) -> dict[str, jax.Array]:
        return {name: jnp.mean(violation) for name, violation in self.violations.items()}

    def combined(self, weights: Weights) -> jax.Array:
        """The loss at each point, before the points' own weights."""
        return jnp.asarray(sum(weights.terms[name] * square for name, square in self.squares.items()))

    def total(self, weights: Weights) -> jax.Array:
        penalty = sum(
            weights.terms[name] * jnp.mean(weights.sites.get(name, 1) * violation)
            for name, violation in self.violations.items()
        )
        return jnp.mean(weights.points * self.combined(weights)) + penalty


@dataclass(frozen=True)
class Evidence:
    """What one step found. None of it carries a gradient."""

    scene: Scene
    points: Points
    new_points: jax.Array
    """Whether the points were drawn in this step."""
    losses: Losses
    gradient: Callable[[Weights], PyTree]
    """The gradient of the loss under any weights, at the price of a backward pass."""
    sensitivities: Callable[[], dict[str, jax.Array]] = NotImplemented
    """For each term, the mean over its points of ‖∇θ residual‖², at the price of the whole Jacobian."""
    key: jax.Array = NotImplemented
