"""Causal PINN: a time counts in the loss only once the times before it are learnt.

From the sources: 10 Fourier modes in x, a 4×64 network, 16 times × 128 positions, causal weights with
ε = 0.001, 0.01, 0.1 and 1, a stage that ends when every weight exceeds 0.99, and an initial weight of 100. From
the authors' scripts: fresh points at every step, times drawn 1% past the end, and the weighted initial loss in the
causal exponent.

Our choices: the `adam` preset, damped modes, the time input's scale, stratified points with the window's start
among the times, a cap on the length of the first three stages, and a last stage that runs until the budget is spent.
"""

from dataclasses import dataclass

from methods.parts.causal import CausalPinn
from methods.parts.interface import Count, Positive, Share
from methods.parts.sampling import Grid, Sampler


@dataclass(frozen=True)
class Causal(CausalPinn):
    citation = "Wang, Sankaran & Perdikaris 2022, arXiv 2203.07404; sized as in Hu & Huang 2025"

    time_scale: Positive = 10
    times: Count = 16
    """Times in a window."""
    positions: Count = 128
    """Positions at each time."""
    overhang: Share = 0.01
    """How far past a window's end times are drawn, as a share of the window."""

    def sampler(self) -> Sampler:
        return Grid(times=self.times, positions=self.positions, overhang=self.overhang, every=self.redraw_every)
