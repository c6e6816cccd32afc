"""Pseudo-time stepping: each step solves an implicit step in a second, made-up time, towards a zero residual.

From the authors' jaxpi2 code: the residual r + w·(u − u_old), where u_old has the weights of a step before; a w for
each residual, adapted every 1,000 steps; causal weights on the changed residuals; fresh points at every step; and SOAP.
Their sizes: a PirateNet of 3 blocks of 256, 4,096 points in 16 slabs, and 100,000 steps.

Our choices: a small plain network; a grid of points; the potential form, under the least of its two causal weights; and
the `soap` preset.
"""

from dataclasses import dataclass
from typing import Annotated

from methods.parts import settings
from methods.parts.criteria import Criterion, PseudoTime
from methods.parts.interface import Layers, Modes, Positive, Whole, Width
from methods.parts.pinn import Pinn
from methods.parts.presets import OptimizerName
from methods.parts.residuals import FormName
from methods.parts.sampling import Grid, Sampler
from methods.parts.search import Search
from methods.parts.weighting import LeastCausal, Weighting


@dataclass(frozen=True)
class PseudoTimePinn(Pinn):
    citation = "The jaxpi2 code of arXiv 2604.23528, after arXiv 2310.16491"

    optimizer: OptimizerName = "soap"
    width: Width = 32
    depth: Layers = 3
    modes: Modes = 2
    form: FormName = "potential"
    potential_weight: Positive = 10
    times: settings.Times = 16
    positions: settings.Positions = 48
    epsilon: Annotated[Positive, Search(0.01, 100)] = 1
    """ε of the causal weights."""
    pseudo_rate: Annotated[Positive, Search(0.1, 100)] = 1
    """The first w: one over the step in pseudo-time."""
    adapt_every: Whole = 1000
    """Steps between updates of w; 0 keeps it."""

    def sampler(self) -> Sampler:
        return Grid(times=self.times, positions=self.positions, every=self.redraw_every)

    def criterion(self) -> Criterion:
        return PseudoTime(self.pseudo_rate, self.adapt_every)

    def weightings(self) -> tuple[Weighting, ...]:
        return (LeastCausal(self.epsilon),)
