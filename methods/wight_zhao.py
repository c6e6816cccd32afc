"""Wight and Zhao's adaptive PINN: one network on a growing interval, with points added where the residual is worst.

From the source's abstract and second-hand accounts: a 6×128 network for u and φ on [0, t₁], then [0, t₂] and so on;
the worst points of a fresh pool added to the training set; mini-batches; an initial weight of 100; and Adam followed
by L-BFGS.

Our choices: ten equal extensions, the sizes of the pool and the batches, a training set that keeps only the last
four additions, and the weight of the potential's residual.
"""

from dataclasses import dataclass
from typing import Literal

from methods.parts import settings
from methods.parts.interface import Count, Layers, Modes, Positive, Width
from methods.parts.marching import GrowingInterval, Windows
from methods.parts.pinn import Pinn
from methods.parts.presets import OptimizerName
from methods.parts.refinement import RefinedPoints
from methods.parts.residuals import FormName
from methods.parts.sampling import Sampler


@dataclass(frozen=True)
class WightZhao(Pinn):
    citation = "Wight & Zhao 2020, arXiv 2007.04542"

    optimizer: OptimizerName = "adam-lbfgs"
    width: Width = 128
    depth: Layers = 6
    modes: Modes = 0
    form: FormName = "potential"
    windows: Width = 10
    warm_start: Literal[True] = True
    carry_time: Literal[True] = True
    potential_weight: Positive = 10
    points: Count = 128
    """Collocation points in a batch."""
    added: settings.Added = 64
    refine_every: settings.RefineEvery = 100

    def sampler(self) -> Sampler:
        return RefinedPoints(
            points=self.points, added=self.added, refine_every=self.refine_every, every=self.redraw_every
        )

    def marching(self) -> Windows:
        return GrowingInterval(self.windows, self.first_effort)
