"""TCAS-PINN: causal weights on time slabs, which share a fixed number of points by loss and causality.

From the source's abstract and from Hu & Huang's account: causal weights on time slabs; 1,000 points, dealt to the
slabs by a ratio set by both the residual loss and causality, and redrawn periodically; a 4×128 network.

Our choices: the ratio wᵢLᵢ, with a part of the points dealt evenly; the number of slabs; the potential form and its
weight; and `causal`'s Fourier modes and ε ladder.
"""

from dataclasses import dataclass
from typing import Annotated

from methods.parts import settings
from methods.parts.interface import Count, Positive, Share, Whole, Width
from methods.parts.pinn import Pinn
from methods.parts.reallocation import CausalSlabs
from methods.parts.residuals import FormName
from methods.parts.sampling import Sampler
from methods.parts.search import Search
from methods.parts.weighting import CausalWeights, Weighting


@dataclass(frozen=True)
class Tcas(Pinn):
    citation = "Guo, Wang, Gu & Hou 2024, Chin. Phys. B 33, 050701, arXiv 2210.12914"

    width: Width = 128
    time_scale: Positive = 10
    form: FormName = "potential"
    potential_weight: Positive = 100
    redraw_every: Whole = 10
    points: Count = 1000
    """Collocation points in all."""
    slabs: Annotated[Width, Search(8, 64)] = 32
    """Equal time slabs."""
    even_share: Share = 0.25
    """The share of the points that is dealt evenly."""
    epsilon: settings.Epsilon = 1
    stages: settings.Stages = 4
    converged: settings.Converged = 0.99
    stage_share: settings.StageShare = 0.08
    initial_in_exponent: settings.InitialInExponent = True

    def sampler(self) -> Sampler:
        return CausalSlabs(points=self.points, slabs=self.slabs, even_share=self.even_share, every=self.redraw_every)

    def weightings(self) -> tuple[Weighting, ...]:
        return (CausalWeights(self.epsilon, self.stages, self.converged, self.stage_share, self.initial_in_exponent),)
