"""A small, deep float64 network for each window, trained by Levenberg–Marquardt. This project's own entry.

From the sources: Levenberg–Marquardt with geodesic acceleration, and time marching.

Our choices: an ordinary tanh network of t and Fourier modes, narrow and deep; the acceleration carried to higher
orders, with momentum; a quick first sweep that sizes the windows of the second; points that gather where u is steep,
where it errs and at a window's ends; the equation's residual measured per window; and every size and weight.
"""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Gt, Le

from methods.parts.ansatz import Ansatz, Centred
from methods.parts.constraints import Constraint
from methods.parts.interface import Count, Layers, Modes, Positive, Precision, Share, Whole, Width
from methods.parts.marching import Windows
from methods.parts.pacing import PacedWindows
from methods.parts.pinn import Pinn
from methods.parts.presets import OptimizerName
from methods.parts.residuals import FormName
from methods.parts.sampling import Sampler
from methods.parts.search import Kept, Search
from methods.parts.steepness import SteepPoints, SteepStart
from methods.parts.weighting import PerWindow, Weighting


@dataclass(frozen=True)
class Marquardt(Pinn):
    citation = "This project, after Transtrum & Sethna 2012, arXiv 1201.5885"

    precision: Precision = "float64"
    optimizer: Annotated[OptimizerName, Kept()] = "lm"
    width: Width = 9
    depth: Layers = 5
    modes: Modes = 2
    time_scale: Positive = 2
    form: FormName = "potential"
    potential_weight: Annotated[Positive, Search(0.1, 10)] = 1
    exact_start: Literal[False] = False
    initial_weight: Annotated[Positive, Search(0.3, 20)] = 2
    initial_points: Count = 256
    """Positions of the starting profile; on the plane, eight times as many."""
    windows: Annotated[Width, Kept()] = 256
    """The most windows in a sweep."""
    first_effort: Positive = 3
    warm_start: Literal[True] = True
    carry_time: Literal[False] = False
    redraw_every: Whole = 10
    points: Count = 512
    """Collocation points."""
    steep_share: Annotated[Share, Search(0.1, 0.5)] = 0.4
    """The share of the points that gathers where u is steep."""
    error_share: Annotated[Share, Search(0.1, 0.45)] = 0.3
    """The share that gathers where the residual is large."""
    scouting: Annotated[float, Gt(0), Le(0.5)] = 0.12
    """The share of the budget for the first sweep."""
    patience: Annotated[Positive, Search(0.4, 2.5)] = 1
    """A window's steps, over the square root of the run's."""

    def ansatz(self) -> Ansatz:
        return Centred(super().ansatz().embedding)

    def sampler(self) -> Sampler:
        return SteepPoints(
            points=self.points, steep_share=self.steep_share, error_share=self.error_share, every=self.redraw_every
        )

    def constraints(self) -> tuple[Constraint, ...]:
        start = SteepStart(self.initial_weight, self.initial_points, self.steep_share)
        return start, *super().constraints()[1:]

    def marching(self) -> Windows:
        return PacedWindows(self.windows, self.first_effort, scouting=self.scouting, patience=self.patience)

    def weightings(self) -> tuple[Weighting, ...]:
        return (PerWindow(),)
