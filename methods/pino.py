"""PINO on one instance: a Fourier neural operator gives u on a grid, and is trained on the residual there.

From the authors' code: inputs (u₀, x, t); four Fourier layers over t and x, with gelu; derivatives that are spectral in
x and central differences in t, so no residual at the two end times; a weight of 10 on the initial loss; and Adam. Their
sizes: 100 times × 128 positions, widths of 16 to 32, and 9 to 15 modes.

Our choices: smaller sizes, the same in each layer; a head of one hidden layer; no pretraining; the potential form; the
`adam` preset; and cubics between the grid's times. So coarse a grid misses a fast start or a thin interface.
"""

from dataclasses import dataclass
from typing import Annotated, Literal

import flax.linen as nn
import numpy as np
from annotated_types import Ge, Le

from methods.parts.ansatz import Ansatz, OnGrid
from methods.parts.interface import Layers, Method, Positive, Width
from methods.parts.networks import FourierOperator
from methods.parts.pinn import Pinn
from methods.parts.residuals import FormName
from methods.parts.sampling import Nodes, Sampler
from methods.parts.search import Search
from references.problem import Problem


@dataclass(frozen=True)
class Pino(Pinn):
    citation = "Li et al. 2021, arXiv 2111.03794"
    track = "hybrid"

    optimizer: Literal["adam", "adam-plain", "adam-lbfgs", "soap", "ssbroyden"] = "adam"
    """The optimizer, with its preset. `lm` needs a pointwise network."""
    architecture: Literal["mlp"] = "mlp"
    width: Annotated[Width, Search(6, 32)] = 12
    gated: Literal[False] = False
    modes: Annotated[int, Ge(1), Le(1024), Search(16, 64)] = 32
    """The grid has twice as many positions, and one."""
    mode_damping: Literal[0] = 0
    time_scale: Positive = 1
    form: FormName = "potential"
    potential_weight: Positive = 10
    initial_weight: Positive = 10
    periodic_weight: Literal[0] = 0
    carry_time: Literal[False] = False
    redraw_every: Literal[0] = 0
    times: Annotated[int, Ge(3), Le(4096), Search(9, 49)] = 25
    """The grid's times in a window."""
    layer_modes: Layers = 6
    """The modes on each axis that a Fourier layer mixes."""

    def network(self, outputs: int) -> nn.Module:
        return FourierOperator(self.width, self.depth, outputs, self.layer_modes)

    def ansatz(self) -> Ansatz:
        return OnGrid(super().ansatz().embedding, self.times)

    def sampler(self) -> Sampler:
        positions = np.linspace(0, 1, 2 * self.modes + 1, endpoint=False)
        return Nodes(times=np.linspace(0, 1, self.times)[1:-1], positions=positions, every=0)

    def objection(self, problem: Problem) -> str | None:
        return Method.objection(self, problem)
