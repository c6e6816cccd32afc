"""Mass-preserving PINN: windows cut by the energy's decay, points added in space, and a penalty on mass drift.

From second-hand accounts of the source: a network for each window, windows cut by the rate at which the energy
decays, high-residual points added in space, and a soft constraint on the mass. Its truncation of the output serves
a logarithmic potential, so it has no part here.

Our choices: a fixed number of windows, each sized from the method's own solution when the last one ends; Fourier
modes in x; and every size and weight.
"""

from dataclasses import dataclass
from typing import Annotated

from methods.parts import settings
from methods.parts.constraints import ConservedMass, Constraint
from methods.parts.interface import NonNegative, Positive, Width
from methods.parts.marching import EnergyWindows, Windows
from methods.parts.pinn import Pinn
from methods.parts.presets import OptimizerName
from methods.parts.refinement import RefinedGrid
from methods.parts.residuals import FormName
from methods.parts.sampling import Sampler
from methods.parts.search import Search


@dataclass(frozen=True)
class MassPreserving(Pinn):
    citation = "Huang, Ma & Xu 2024, arXiv 2404.18054"

    optimizer: OptimizerName = "adam-lbfgs"
    potential_weight: Positive = 100
    initial_weight: Positive = 1000
    mass_weight: Annotated[NonNegative, Search(1, 10_000)] = 100
    """The weight of the squared drift of the mass."""
    form: FormName = "potential"
    windows: Width = 6
    energy_drop: settings.EnergyDrop = 0.3
    times: settings.Times = 8
    positions: settings.Positions = 128
    added: settings.Added = 32
    refine_every: settings.RefineEvery = 100

    def sampler(self) -> Sampler:
        return RefinedGrid(
            times=self.times,
            positions=self.positions,
            added=self.added,
            refine_every=self.refine_every,
            every=self.redraw_every,
        )

    def marching(self) -> Windows:
        return EnergyWindows(self.windows, self.first_effort, energy_drop=self.energy_drop)

    def constraints(self) -> tuple[Constraint, ...]:
        return (
            *super().constraints(),
            ConservedMass(self.mass_weight, times=4, positions=self.initial_points),
        )
