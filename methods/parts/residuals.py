"""The two forms of the equation that a network can be trained on."""

from abc import ABC, abstractmethod
from typing import ClassVar, Literal

import jax

from methods.parts.calculus.derivatives import Field, derivatives
from references.problem import Problem

FormName = Literal["fourth-order", "potential"]


class Form(ABC):
    terms: ClassVar[tuple[str, ...]]
    """The residuals' names. The network has an output for each."""
    order: ClassVar[int]
    """The highest derivative in x."""

    @abstractmethod
    def residuals(self, problem: Problem, field: Field, t: jax.Array, x: jax.Array) -> dict[str, jax.Array]: ...


class FourthOrder(Form):
    """For u alone: u_t − κ (u³ − u − α u_xx)_xx."""

    terms, order = ("equation",), 4

    def residuals(self, problem: Problem, field: Field, t: jax.Array, x: jax.Array) -> dict[str, jax.Array]:
        (u,) = derivatives(field, t, x, self.order)
        return {"equation": u.t - problem.kappa * problem.potential_xx(u.x[0], u.x[1], u.x[2], u.x[4])}


class Potential(Form):
    """For u and the chemical potential φ: u_t − κ φ_xx, and φ − (u³ − u − α u_xx)."""

    terms, order = ("equation", "potential"), 2

    def residuals(self, problem: Problem, field: Field, t: jax.Array, x: jax.Array) -> dict[str, jax.Array]:
        u, phi = derivatives(field, t, x, self.order)
        return {
            "equation": u.t - problem.kappa * phi.x[2],
            "potential": phi.x[0] - problem.potential(u.x[0], u.x[2]),
        }


FORMS: dict[FormName, Form] = {"fourth-order": FourthOrder(), "potential": Potential()}
