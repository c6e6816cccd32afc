"""bc-PINN: one network, retrained segment by segment while it keeps to its own earlier predictions.

From the source: a 4×200 network for u and φ, ten segments, and a loss of the residuals on the current segment, its
starting profile, periodicity, and the mismatch with the stored predictions on all earlier segments. From the
authors' Allen–Cahn code: weights of 64, a first tenth of each segment that only fits the starting profile, and
Adam followed by L-BFGS.

Our choices: mini-batches in place of 20,000 fixed points a segment, so that a step fits short budgets; a batch of
the stored predictions at each draw; and the weight of the potential's residual.
"""

from dataclasses import dataclass
from typing import Literal

from methods.parts.constraints import Constraint, Memory
from methods.parts.interface import Count, Modes, NonNegative, Positive, Share, Width
from methods.parts.marching import Segments, Windows
from methods.parts.pinn import Pinn
from methods.parts.presets import OptimizerName
from methods.parts.residuals import FormName
from methods.parts.sampling import Sampler, Scattered
from methods.parts.weighting import ProfileFirst, Weighting


@dataclass(frozen=True)
class BcPinn(Pinn):
    citation = "Mattey & Ghosh 2022, arXiv 2106.07606"

    optimizer: OptimizerName = "adam-lbfgs"
    width: Width = 200
    modes: Modes = 0
    time_scale: Positive = 10
    form: FormName = "potential"
    potential_weight: Positive = 10
    initial_weight: Positive = 64
    windows: Width = 10
    warm_start: Literal[True] = True
    carry_time: Literal[True] = True
    points: Count = 128
    """Collocation points in a batch."""
    memory_weight: NonNegative = 64
    """The weight of the mismatch with earlier segments."""
    memory_points: Count = 512
    """Stored predictions in a batch."""
    profile_share: Share = 0.1
    """The share of a segment's budget in which the residuals are left out."""

    def sampler(self) -> Sampler:
        return Scattered(points=self.points, every=self.redraw_every)

    def marching(self) -> Windows:
        return Segments(self.windows, self.first_effort)

    def constraints(self) -> tuple[Constraint, ...]:
        memory = Memory(
            self.memory_weight,
            self.windows,
            times=20,
            positions=self.initial_points,
            batch=self.memory_points,
        )
        return (*super().constraints(), memory)

    def weightings(self) -> tuple[Weighting, ...]:
        return (ProfileFirst(self.profile_share),)
