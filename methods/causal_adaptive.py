"""Time-marched Causal PINN whose two residuals are balanced by their ratio.

From the source: the loss L₁ + ratio·L₂, with ratio = L₁/L₂.

Our choices: the ratio comes from means without causal weights, and has a floor and a ceiling. Left free it runs away,
since more weight on L₂ lowers L₂ and so raises the ratio. Towards zero, φ's definition is ignored, and u stays where
it began at a tiny loss. `ratio_floor=0` and `ratio_ceiling=1e30` give the literal reading.
"""

from dataclasses import dataclass
from typing import Annotated, Literal

from methods.parts import settings
from methods.parts.interface import Positive, Width
from methods.parts.pinn import Pinn
from methods.parts.sampling import Grid, Sampler
from methods.parts.search import Search
from methods.parts.weighting import CausalWeights, ResidualRatio, Weighting


@dataclass(frozen=True)
class CausalAdaptive(Pinn):
    citation = "Hu & Huang 2025, §2.4"

    windows: Width = 4
    form: Literal["potential"] = "potential"
    potential_weight: Annotated[Positive, Search(0.1, 10)] = 1
    ratio_floor: settings.RatioFloor = 300
    ratio_ceiling: settings.RatioCeiling = 1000
    time_scale: Positive = 10
    times: settings.Times = 16
    positions: settings.Positions = 128
    overhang: settings.Overhang = 0.01
    epsilon: settings.Epsilon = 1
    stages: settings.Stages = 4
    converged: settings.Converged = 0.99
    stage_share: settings.StageShare = 0.08
    initial_in_exponent: settings.InitialInExponent = True

    def sampler(self) -> Sampler:
        return Grid(times=self.times, positions=self.positions, overhang=self.overhang, every=self.redraw_every)

    def weightings(self) -> tuple[Weighting, ...]:
        return (
            ResidualRatio(self.ratio_floor, self.ratio_ceiling),
            CausalWeights(self.epsilon, self.stages, self.converged, self.stage_share, self.initial_in_exponent),
        )
