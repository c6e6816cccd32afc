"""RAD: all the points are drawn anew, with a chance that grows with the residual.

From the authors' Allen–Cahn code: a uniform pool, from which points are picked with p ∝ |r|ᵏ / mean(|r|ᵏ) + c and
k = c = 1; an exact initial condition; and Adam and L-BFGS. Their sizes: 3×64 in float64, 2,000 points from a pool of
100,000, and a draw after every 1,000 steps of each optimizer.

Our choices: smaller sizes, in float32; Adam for half of the budget and L-BFGS for the rest, with draws under both;
Fourier modes; and the potential form.
"""

from dataclasses import dataclass
from typing import Annotated

from methods.parts.interface import Count, Layers, Modes, NonNegative, Positive, Whole, Width
from methods.parts.pinn import Pinn
from methods.parts.presets import OptimizerName
from methods.parts.refinement import ByResidual
from methods.parts.residuals import FormName
from methods.parts.sampling import Sampler
from methods.parts.search import Search


@dataclass(frozen=True)
class Rad(Pinn):
    citation = "Wu et al. 2022, arXiv 2207.10289"

    optimizer: OptimizerName = "adam-lbfgs"
    width: Width = 32
    depth: Layers = 3
    modes: Modes = 4
    form: FormName = "potential"
    potential_weight: Positive = 10
    exact_start: bool = True
    redraw_every: Whole = 500
    points: Count = 1000
    """Collocation points."""
    pool: Annotated[Count, Search(4096, 20_000)] = 10_000
    """Candidates in a draw."""
    power: Annotated[NonNegative, Search(0.5, 2)] = 1
    """k: the power of the residual in a point's chance."""
    floor: Annotated[NonNegative, Search(0.1, 3)] = 1
    """c: the chance that every point has, beside a mean of 1 from its residual."""

    def sampler(self) -> Sampler:
        return ByResidual(
            points=self.points, pool=self.pool, power=self.power, floor=self.floor, every=self.redraw_every
        )
