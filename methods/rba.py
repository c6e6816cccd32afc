"""Residual-based attention: each fixed point's weight is a running mean of its share of the worst residual.

From the authors' Allen–Cahn code: λ ← 0.999 λ + 0.001 |r| / max|r| from 0, a loss of mean((λr)²) and 100 times the
initial loss, a Latin hypercube, Fourier modes, and Adam. Their sizes: 6×128, 10 modes, 25,600 points, 300,000 steps.

Our choices: smaller sizes; the potential form, with one λ for both of its residuals; and the `adam` preset.
"""

from dataclasses import dataclass
from typing import Annotated

from methods.parts.attention import ResidualAttention
from methods.parts.interface import Count, Layers, Modes, Positive, Share, Whole, Width
from methods.parts.pinn import Pinn
from methods.parts.residuals import FormName
from methods.parts.sampling import Sampler, Scattered
from methods.parts.search import Search
from methods.parts.weighting import Weighting


@dataclass(frozen=True)
class Rba(Pinn):
    citation = "Anagnostopoulos et al. 2023, arXiv 2307.00379"

    width: Width = 32
    depth: Layers = 3
    modes: Modes = 4
    form: FormName = "potential"
    potential_weight: Positive = 10
    redraw_every: Whole = 0
    points: Count = 1024
    """Collocation points."""
    decay: Share = 0.999
    """How much of its λ a point keeps at each step."""
    attention_rate: Annotated[Positive, Search(3e-4, 0.03)] = 0.001
    """What the worst point adds to its λ at each step."""

    def sampler(self) -> Sampler:
        return Scattered(points=self.points, every=self.redraw_every)

    def weightings(self) -> tuple[Weighting, ...]:
        return (ResidualAttention(self.decay, self.attention_rate),)
