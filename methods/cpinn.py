"""Conservative PINN: a network for each piece of the domain, joined by their values and fluxes.

From the authors' Burgers code: four subdomains with widths of 20, a weight of 20 on the initial, boundary and interface
terms, and Adam. Their sizes: 3,000 points a subdomain, 99 an interface, and 15,000 steps.

Our choices: each output and its derivatives below the form's order must agree, which holds any equation's flux; one
summed loss, where they step on each subdomain's in turn; plain tanh, where they train its slope; inputs scaled to each
subdomain; the potential form; and smaller sizes. Every network runs at every point, so a step costs more than in code
made for the purpose. There are two subdomains, since Adam needs far longer to join four.
"""

from dataclasses import dataclass
from typing import Annotated, Literal

import flax.linen as nn
from annotated_types import Ge, Le

from methods.parts.ansatz import Ansatz, Piecewise
from methods.parts.constraints import Constraint, Interfaces
from methods.parts.interface import Count, Layers, NonNegative, Positive, Width
from methods.parts.networks import SideBySide
from methods.parts.pinn import Pinn
from methods.parts.residuals import FormName
from methods.parts.sampling import Sampler, Scattered
from methods.parts.search import Search
from references.problem import Problem


@dataclass(frozen=True)
class Cpinn(Pinn):
    citation = "Jagtap, Kharazmi & Karniadakis 2020, Comput. Methods Appl. Mech. Eng. 365, 113028"

    architecture: Literal["mlp"] = "mlp"
    width: Width = 20
    depth: Layers = 3
    modes: Literal[0] = 0
    mode_damping: Literal[0] = 0
    form: FormName = "potential"
    potential_weight: Positive = 10
    initial_weight: Positive = 20
    initial_points: Count = 128
    periodic_weight: NonNegative = 20
    points: Count = 256
    """Collocation points in a batch."""
    pieces: Annotated[int, Ge(2), Le(16)] = 2
    """Equal subdomains."""
    interface_weight: Annotated[Positive, Search(2, 2000)] = 20
    """The weight of the jumps between them."""

    def network(self, outputs: int) -> nn.Module:
        return SideBySide(self.pieces, self.width, self.depth, outputs, self.gated)

    def ansatz(self) -> Ansatz:
        return Piecewise(super().ansatz().embedding, self.pieces)

    def sampler(self) -> Sampler:
        return Scattered(points=self.points, every=self.redraw_every)

    def constraints(self) -> tuple[Constraint, ...]:
        return *super().constraints(), Interfaces(self.interface_weight, times=16, pieces=self.pieces)

    def objection(self, problem: Problem) -> str | None:
        return "it takes only problems in one dimension" if problem.dimensions > 1 else None
