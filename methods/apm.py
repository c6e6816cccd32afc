"""APM-PINN: time marching, residuals balanced by their ratio, and time points that follow the loss.

From the source: `causal-adaptive`, with its times reallocated. The separation point is the time whose loss is
nearest 1.3 times that at the window's start. If it is the start, the times are split 2:1 between the window's halves;
otherwise one goes between the start and it, and the rest after it.

Our choices: those of `causal-adaptive`, fresh times within the allocation at every step, and how long an allocation
is kept. A later separation point leaves the early times nearly untrained, so it is kept for one step, and the split
for 1,000. The split therefore serves nearly all of the training. Make `separated_steps` and `split_steps` equal to
treat the two alike.
"""

from dataclasses import dataclass
from typing import Annotated, Literal

from methods.parts import settings
from methods.parts.interface import Count, Positive, Width
from methods.parts.pinn import Pinn
from methods.parts.reallocation import ReallocatedGrid
from methods.parts.sampling import Sampler
from methods.parts.search import Search
from methods.parts.weighting import CausalWeights, ResidualRatio, Weighting


@dataclass(frozen=True)
class Apm(Pinn):
    citation = "Hu & Huang 2025, §2.2.2"

    windows: Width = 4
    form: Literal["potential"] = "potential"
    potential_weight: Annotated[Positive, Search(0.1, 10)] = 1
    ratio_floor: settings.RatioFloor = 300
    ratio_ceiling: settings.RatioCeiling = 1000
    ratio_means: Literal["plain", "causal"] = "plain"
    """Whether the ratio's two losses have the causal weights in them, as in the paper's equation 21."""
    time_scale: Positive = 10
    times: settings.Times = 16
    positions: settings.Positions = 128
    overhang: settings.Overhang = 0.01
    epsilon: settings.Epsilon = 1
    stages: settings.Stages = 4
    converged: settings.Converged = 0.99
    stage_share: settings.StageShare = 0.08
    initial_in_exponent: settings.InitialInExponent = True
    threshold: Positive = 1.3
    """The separation point's loss, as a multiple of the start's."""
    split: Positive = 2
    """Times in the window's first half for each in its second, when the separation point is the start."""
    split_steps: Count = 1000
    """Steps for which a split between the halves is kept."""
    separated_steps: Count = 1
    """Steps for which the times stay behind a later separation point."""

    def sampler(self) -> Sampler:
        return ReallocatedGrid(
            times=self.times,
            positions=self.positions,
            overhang=self.overhang,
            every=self.redraw_every,
            threshold=self.threshold,
            split=self.split,
            split_steps=self.split_steps,
            separated_steps=self.separated_steps,
        )

    def weightings(self) -> tuple[Weighting, ...]:
        ratio = ResidualRatio(self.ratio_floor, self.ratio_ceiling)
        causal = CausalWeights(self.epsilon, self.stages, self.converged, self.stage_share, self.initial_in_exponent)
        return (ratio, causal) if self.ratio_means == "plain" else (causal, ratio)
