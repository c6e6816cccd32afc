"""A separable network on a shifted grid, trained by SOAP window by window. This project's entry for the plane.

From the source: u is a sum of products of one network for each coordinate, trained on a grid, so that a step costs
little more than the products. Their sizes: 32 terms, gated networks of width 64, 64 points an axis, and Adam.

Our choices: SOAP; Fourier modes; windows cut by the energy's decay; an even grid that is shifted at each step; the
potential form, with the equation's residual measured per window; and every size and weight.
"""

from dataclasses import dataclass
from typing import Annotated, Literal

from methods.parts import settings
from methods.parts.constraints import Constraint, StartingGrid
from methods.parts.interface import Count, Layers, Modes, NonNegative, Positive, Width
from methods.parts.marching import EnergyWindows, Windows
from methods.parts.pinn import Pinn
from methods.parts.presets import OptimizerName
from methods.parts.residuals import FormName
from methods.parts.sampling import CrossedAxes, Sampler
from methods.parts.search import Search
from methods.parts.weighting import PerWindow, Weighting


@dataclass(frozen=True)
class SeparablePinn(Pinn):
    citation = "This project, after arXiv 2306.15969"

    optimizer: OptimizerName = "soap"
    architecture: Literal["separable"] = "separable"
    width: Annotated[Width, Search(16, 64)] = 40
    depth: Annotated[Layers, Search(1, 3)] = 2
    modes: Annotated[Modes, Search(2, 32)] = 20
    mode_damping: NonNegative = 0.5
    time_scale: Positive = 2
    form: FormName = "potential"
    potential_weight: Annotated[Positive, Search(0.1, 30)] = 1
    initial_weight: Annotated[Positive, Search(0.3, 100)] = 3
    initial_points: Count = 96
    """Positions of the starting profile on each axis."""
    windows: Width = 12
    first_effort: Positive = 2
    energy_drop: settings.EnergyDrop = 0.3
    times: settings.Times = 4
    positions: Count = 64
    """Positions on each axis."""

    def sampler(self) -> Sampler:
        return CrossedAxes(times=self.times, positions=self.positions, every=self.redraw_every)

    def constraints(self) -> tuple[Constraint, ...]:
        return StartingGrid(self.initial_weight, self.initial_points), *super().constraints()[1:]

    def marching(self) -> Windows:
        return EnergyWindows(self.windows, self.first_effort, energy_drop=self.energy_drop)

    def weightings(self) -> tuple[Weighting, ...]:
        return (PerWindow(),)
