"""Time-marched Causal PINN with the chemical potential as a second output, under fixed weights.

From the source: two second-order equations in place of the fourth-order one, and the loss 100·L₁ + L₂, where L₁ is
that of u_t = κ φ_xx and L₂ that of φ's definition.

Our choices are those of `causal-marching`.
"""

from dataclasses import dataclass

from methods.parts import settings
from methods.parts.interface import Positive, Width
from methods.parts.pinn import Pinn
from methods.parts.residuals import FormName
from methods.parts.sampling import Grid, Sampler
from methods.parts.weighting import CausalWeights, Weighting


@dataclass(frozen=True)
class CausalPotential(Pinn):
    citation = "Hu & Huang 2025, §3.2.2"

    windows: Width = 4
    form: FormName = "potential"
    equation_weight: Positive = 100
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
        return (CausalWeights(self.epsilon, self.stages, self.converged, self.stage_share, self.initial_in_exponent),)
