"""The two forms of an equation that a network can be trained on."""

from abc import ABC, abstractmethod
from typing import Literal

import jax

from methods.parts.calculus.derivatives import Field
from methods.parts.calculus.formulas import RATE, evaluated
from references.equations import terms
from references.equations.equation import UNKNOWN, parity
from references.equations.terms import Term
from references.problem import Problem

FormName = Literal["fourth-order", "potential"]


class Form(ABC):
    @abstractmethod
    def helpers(self, problem: Problem) -> dict[str, Term]:
        """The helper fields that get an output of the network, after u's."""

    def formulas(self, problem: Problem) -> dict[str, Term]:
        """The residuals by name: one for each output."""
        helpers, equation = self.helpers(problem), problem.equation
        found = {"equation": RATE - (equation.split if helpers else equation.direct)}
        for number, (name, meaning) in enumerate(helpers.items(), start=1):
            found["potential" if number == 1 else f"potential {number}"] = terms.field(name) - meaning
        return found

    def order(self, problem: Problem) -> int:
        """The highest derivative in space."""
        return terms.order_of(*self.formulas(problem).values())

    def residuals(self, problem: Problem, field: Field, t: jax.Array, *space: jax.Array) -> dict[str, jax.Array]:
        formulas, outputs = self.formulas(problem), (UNKNOWN, *self.helpers(problem))
        return dict(zip(formulas, evaluated(list(formulas.values()), field, t, *space, outputs=outputs), strict=True))


class FourthOrder(Form):
    """The direct form: u alone, with every helper field written out, to whatever order that comes."""

    def helpers(self, problem: Problem) -> dict[str, Term]:
        return {}


class Potential(Form):
    """Each helper field, such as the chemical potential, has an output and a residual of its own.

    An output obeys u's periodic or no-flux condition. Where a helper need not, the direct form is used.
    """

    def helpers(self, problem: Problem) -> dict[str, Term]:
        def obeys(name: str) -> bool:
            meaning, axes = problem.equation.written_out(name), range(problem.dimensions)
            has_position = set(terms.leaves(meaning, kind="coordinate")) - {terms.coordinate("t")}
            is_even = not problem.region.has_walls or all(parity(meaning, axis) == 1 for axis in axes)
            return problem.region.boundary == "dirichlet" or (is_even and not has_position)

        helpers = dict(problem.equation.helpers)
        return helpers if all(map(obeys, helpers)) else {}


FORMS: dict[FormName, Form] = {"fourth-order": FourthOrder(), "potential": Potential()}
