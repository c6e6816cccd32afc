"""A small float64 network trained by dense self-scaled Broyden updates.

From the source: a small tanh network in float64, a short start with Adam, then self-scaled Broyden updates of a
dense inverse Hessian with a Wolfe line search, on points that are redrawn every few hundred iterations.

Their Allen–Cahn script has a penalty for the initial condition, as we do; others have `exact_start=true`. It draws all
its points by RAD, and has `adam_share=0.2`. The `fidelity` suite measures each.

Our choices: the potential form; `mass-preserving`'s windows and added positions; the equation's residual measured
per window; and every size and weight. Each window starts from new weights: these updates drive weights into the
hundreds, and such a network is so wild beyond its own window that the next one can collapse to a constant.
"""

from dataclasses import dataclass
from typing import Annotated

from methods.parts import settings
from methods.parts.interface import Layers, Modes, Positive, Precision, Width
from methods.parts.marching import EnergyWindows, Windows
from methods.parts.pinn import Pinn
from methods.parts.presets import OptimizerName
from methods.parts.refinement import RefinedGrid
from methods.parts.residuals import FormName
from methods.parts.sampling import Sampler
from methods.parts.search import Kept, Search
from methods.parts.weighting import PerWindow, Weighting


@dataclass(frozen=True)
class SsBroyden(Pinn):
    citation = "Urbán, Stefanou & Pons 2024, arXiv 2405.04230"

    precision: Precision = "float64"
    optimizer: Annotated[OptimizerName, Kept()] = "ssbroyden"
    width: Width = 16
    depth: Layers = 3
    modes: Modes = 2
    time_scale: Positive = 1
    potential_weight: Annotated[Positive, Search(0.3, 100)] = 10
    initial_weight: Annotated[Positive, Search(1, 300)] = 10
    form: FormName = "potential"
    windows: Width = 6
    warm_start: bool = False
    energy_drop: settings.EnergyDrop = 0.3
    times: settings.Times = 10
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

    def weightings(self) -> tuple[Weighting, ...]:
        return (PerWindow(),)
