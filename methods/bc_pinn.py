"""bc-PINN: one network, retrained segment by segment while it keeps to its own earlier predictions.

From the source: a 4×200 network for u and φ, ten segments, and a loss of the residuals on the current segment, its
starting profile, periodicity, and the mismatch with the stored predictions on all earlier segments. From the
authors' Allen–Cahn code: weights of 64; a guided start, in which an Adam of its own at 1e-2 fits the starting profile
at all the segment's times; then Adam, and L-BFGS with a memory of 50; predictions stored anew after each segment; and a
time input that runs from −1 to 1 over the times so far.

Our choices: mini-batches in place of 20,000 fixed points a segment, so that a step fits short budgets, and so L-BFGS
restarts with each batch (`redraw_every=0` and `lbfgs_hold=0` give one unbroken run); a rate of 1e-3 for the guided
start, which at a short budget has too few steps to recover from 1e-2; a batch of the stored predictions at each draw;
and the weight of the potential's residual.
"""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

import optax

from methods.parts.constraints import Constraint, GuidedProfile, Memory
from methods.parts.descent.curvature import Lbfgs
from methods.parts.descent.quasi_newton import QuasiNewton
from methods.parts.interface import Count, Modes, NonNegative, Positive, Share, Whole, Width
from methods.parts.marching import RescaledSegments, Windows
from methods.parts.optimizers import Minimiser, Scheduled, Then
from methods.parts.pinn import Pinn
from methods.parts.presets import OptimizerName, Preset
from methods.parts.residuals import FormName
from methods.parts.sampling import Sampler, Scattered
from methods.parts.search import Search
from methods.parts.weighting import ProfileFirst, Weighting

GUIDE = optax.scale_by_adam()


@dataclass(frozen=True)
class BcPinn(Pinn):
    citation = "Mattey & Ghosh 2022, arXiv 2106.07606"

    optimizer: OptimizerName = "adam-lbfgs"
    width: Width = 200
    modes: Modes = 0
    time_scale: Positive = 2
    form: FormName = "potential"
    potential_weight: Positive = 10
    initial_weight: Positive = 64
    windows: Width = 10
    warm_start: Literal[True] = True
    carry_time: Literal[True] = True
    points: Count = 128
    """Collocation points in a batch."""
    memory_weight: Annotated[NonNegative, Search(10, 10_000)] = 64
    """The weight of the mismatch with earlier segments."""
    memory_points: Annotated[Count, Search(64, 1024)] = 512
    """Stored predictions in a batch."""
    profile_share: Share = 0.05
    """The share of a segment's budget for the guided start."""
    guide_rate: Positive = 1e-3
    """Adam's rate in the guided start."""
    lbfgs_hold: Whole = 500
    """Steps after which L-BFGS restarts, on any new points; 0 for never."""

    def sampler(self) -> Sampler:
        return Scattered(points=self.points, every=self.redraw_every)

    def marching(self) -> Windows:
        return RescaledSegments(self.windows, self.first_effort)

    def constraints(self) -> tuple[Constraint, ...]:
        memory = Memory(
            self.memory_weight,
            self.windows,
            times=20,
            positions=self.initial_points,
            batch=self.memory_points,
        )
        start = GuidedProfile(self.initial_weight, self.initial_points, self.profile_share)
        return start, *super().constraints()[1:], memory

    def weightings(self) -> tuple[Weighting, ...]:
        return (ProfileFirst(self.profile_share),)

    def preset(self) -> Preset:
        finish = QuasiNewton(Lbfgs(memory=50), hold=self.lbfgs_hold or 2**30)
        return replace(super().preset(), finish=finish) if self.optimizer == "adam-lbfgs" else super().preset()

    def descent(self) -> Minimiser:
        return Then(Scheduled(GUIDE, self.guide_rate, decay=1), super().descent(), self.profile_share)

    def optimizer_name(self) -> str:
        return self.optimizer if self.descent() == BcPinn.descent(self) else super().optimizer_name()
