"""NTK weighting: each term is weighted against the size of its neural tangent kernel, so that all converge alike.

From the authors' jaxpi code: mᵢ is the mean of ‖∇θ r‖² over term i's points, and λᵢ ← 0.9 λᵢ + 0.1 m̄ / (mᵢ + 1e-5 m̄)
from 1, every 1,000 steps. Their first code updates every 100 steps, on 300 points a term.

Our choices: the network's size; an update every 100 steps; fresh points at every step; the potential form; Fourier
modes; and the `adam` preset.
"""

from dataclasses import dataclass
from typing import Annotated

from methods.parts import settings
from methods.parts.interface import Count, Layers, Modes, Positive, Width
from methods.parts.pinn import Pinn
from methods.parts.residuals import FormName
from methods.parts.sampling import Sampler, Scattered
from methods.parts.search import Search
from methods.parts.weighting import TangentKernel, Weighting


@dataclass(frozen=True)
class Ntk(Pinn):
    citation = "Wang, Yu & Perdikaris 2020, arXiv 2007.14527"

    width: Width = 32
    depth: Layers = 3
    modes: Modes = 4
    form: FormName = "potential"
    potential_weight: Annotated[Positive, Search(0.3, 100)] = 1
    initial_weight: Annotated[Positive, Search(0.3, 300)] = 1
    points: Count = 512
    """Collocation points in a batch."""
    balance_every: settings.BalanceEvery = 100
    balance_momentum: settings.BalanceMomentum = 0.9

    def sampler(self) -> Sampler:
        return Scattered(points=self.points, every=self.redraw_every)

    def weightings(self) -> tuple[Weighting, ...]:
        return (TangentKernel(self.balance_every, self.balance_momentum),)
