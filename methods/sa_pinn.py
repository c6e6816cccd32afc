"""Self-adaptive PINN: each point has a weight, which is trained to raise the loss that the network lowers.

From the authors' Allen–Cahn code: residuals times λ from U(0, 1), initial errors times μ from U(0, 100), an Adam at
5e-3 that ascends in both, a penalty for periodicity, and L-BFGS with the weights frozen for the second half. Their
sizes: 4×128, 20,000 points, 512 initial points, and 10,000 steps of each optimizer.

Our choices: smaller sizes; the potential form, with one λ for both of its residuals; and the preset's β₁ of 0.9 for the
network's Adam, where they have 0.99.
"""

from dataclasses import dataclass
from typing import Annotated

from methods.parts.attention import SelfAdaptive
from methods.parts.interface import Count, Modes, Positive, Share, Whole, Width
from methods.parts.pinn import Pinn
from methods.parts.presets import OptimizerName
from methods.parts.residuals import FormName
from methods.parts.sampling import Sampler, Scattered
from methods.parts.search import Search
from methods.parts.weighting import Weighting


@dataclass(frozen=True)
class SaPinn(Pinn):
    citation = "McClenny & Braga-Neto 2020, arXiv 2009.04544"

    optimizer: OptimizerName = "adam-lbfgs"
    learning_rate: Positive | None = 5e-3
    width: Width = 32
    modes: Modes = 0
    time_scale: Positive = 2
    form: FormName = "potential"
    potential_weight: Positive = 10
    initial_weight: Annotated[Positive, Search(0.1, 100)] = 1
    redraw_every: Whole = 0
    points: Count = 1024
    """Collocation points."""
    ascent_rate: Annotated[Positive, Search(5e-4, 0.05)] = 5e-3
    """Adam's rate for λ and μ."""
    ascent_share: Share = 0.5
    """The share of a window's budget after which they are frozen."""
    initial_reach: Positive = 100
    """The largest first value of μ."""

    def sampler(self) -> Sampler:
        return Scattered(points=self.points, every=self.redraw_every)

    def weightings(self) -> tuple[Weighting, ...]:
        return (SelfAdaptive(self.ascent_rate, self.initial_reach, self.ascent_share),)
