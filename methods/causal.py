"""Causal PINN: a time counts in the loss only once the times before it are learnt.

From the sources: 10 Fourier modes in x, a 4×64 network, 16 times × 128 positions, causal weights with
ε = 0.001, 0.01, 0.1 and 1, a stage that ends when every weight exceeds 0.99, and an initial weight of 100. From
the authors' scripts: fresh points at every step, times drawn 1% past the end, and the weighted initial loss in the
causal exponent.

Our choices: the `adam` preset, damped modes, the time input's scale, stratified points with the window's start
among the times, a cap on the length of the first three stages, and a last stage that runs until the budget is spent.
"""

from dataclasses import dataclass

from methods.parts import settings
from methods.parts.interface import Positive
from methods.parts.pinn import Pinn
from methods.parts.sampling import Grid, Sampler
from methods.parts.weighting import CausalWeights, Weighting


@dataclass(frozen=True)
class Causal(Pinn):
    citation = "Wang, Sankaran & Perdikaris 2022, arXiv 2203.07404; sized as in Hu & Huang 2025"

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
