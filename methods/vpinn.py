"""hp-VPINN: one network, trained on the residuals' integrals against polynomials on each element.

From the authors' code: test functions Pₖ₊₁ − Pₖ₋₁ and their products in (t, x), Gauss–Lobatto quadrature, no
integration by parts, a data weight of 10, and Adam. Their sizes for advection: one element, with 5×5 tests and 10×10
nodes; and for Poisson, a 4×20 network.

Our choices: several elements; integrals taken as means over an element, with a weight that makes up for their small
size; Fourier modes; the potential form; and the `adam` preset.
"""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Ge, Le

from methods.parts.criteria import Criterion, Tested
from methods.parts.elements import Elements
from methods.parts.interface import Layers, Modes, Positive, Width
from methods.parts.pinn import Pinn
from methods.parts.residuals import FormName
from methods.parts.sampling import Nodes, Sampler
from methods.parts.search import Kept, Search
from references.problem import Problem


@dataclass(frozen=True)
class Vpinn(Pinn):
    citation = "Kharazmi, Zhang & Karniadakis 2020, arXiv 2003.05385"

    width: Width = 20
    modes: Modes = 4
    form: FormName = "potential"
    equation_weight: Annotated[Positive, Kept()] = 10
    potential_weight: Positive = 100
    initial_weight: Positive = 10
    redraw_every: Literal[0] = 0
    time_elements: Annotated[Layers, Search(1, 6)] = 2
    """Elements in a window."""
    space_elements: Annotated[Width, Search(4, 16)] = 8
    """Elements in x."""
    nodes: Annotated[int, Ge(3), Le(64)] = 10
    """Quadrature nodes on each axis of an element."""
    tests: Layers = 5
    """Test functions on each axis of an element."""

    def elements(self) -> list[Elements]:
        return [Elements(count, self.nodes, self.tests) for count in (self.time_elements, self.space_elements)]

    def sampler(self) -> Sampler:
        in_time, in_space = self.elements()
        return Nodes(times=in_time.shares(), positions=in_space.shares(), every=0)

    def criterion(self) -> Criterion:
        return Tested(*(axis.integrals() for axis in self.elements()))

    def objection(self, problem: Problem) -> str | None:
        return "it takes only problems in one dimension" if problem.dimensions > 1 else None
