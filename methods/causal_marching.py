"""Causal PINN with time marching: four windows, each with its own network.

From the source: four equal windows, each starting from the profile at which the last one ended.

Our choices: an equal share of the budget for each window, and networks that start from the last one's weights
and time input (`warm_start=false` starts each afresh).
"""

from dataclasses import dataclass

from methods.parts import settings
from methods.parts.interface import Positive, Width
from methods.parts.pinn import Pinn
from methods.parts.sampling import Grid, Sampler
from methods.parts.weighting import CausalWeights, Weighting


@dataclass(frozen=True)
class CausalMarching(Pinn):
    citation = "Hu & Huang 2025, §2.2.1"

    windows: Width = 4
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
