"""Frequency-domain PINN: a network of time gives u's Fourier coefficients, and their equations are the loss.

From the source's abstract, which is all that we could read: a discrete Fourier transform in x leaves ordinary
differential equations in t, and the loss is their residuals. Its sizes are unknown.

Our choices: every size and weight; 4K + 1 positions for K modes, which keep a cubic term free of aliasing; fixed times,
denser towards a window's ends; coefficients that are damped by their mode; four windows; and the potential form.
"""

from dataclasses import dataclass
from typing import Annotated, Literal

import flax.linen as nn
import numpy as np
from annotated_types import Ge, Le

from methods.parts import settings
from methods.parts.ansatz import Ansatz, FourierSeries
from methods.parts.criteria import Criterion, Tested
from methods.parts.interface import Layers, Method, NonNegative, Positive, Width
from methods.parts.pinn import Pinn
from methods.parts.residuals import FormName
from methods.parts.sampling import Nodes, Sampler
from methods.parts.search import Search
from references.problem import Problem


@dataclass(frozen=True)
class FdPinn(Pinn):
    citation = "Song, Cao & Zhang 2023, doi 10.6052/0459-1879-23-169"
    track = "hybrid"

    architecture: Literal["mlp"] = "mlp"
    width: Width = 32
    depth: Layers = 3
    modes: Annotated[int, Ge(1), Le(1024), Search(16, 96)] = 32
    """K: the highest mode of the series."""
    mode_damping: NonNegative = 1.5
    form: FormName = "potential"
    potential_weight: Positive = 10
    periodic_weight: Literal[0] = 0
    windows: Width = 4
    redraw_every: Literal[0] = 0
    times: Annotated[settings.Times, Search(8, 48)] = 32

    def network(self, outputs: int) -> nn.Module:
        return super().network(outputs * (2 * self.modes + 1))

    def ansatz(self) -> Ansatz:
        return FourierSeries(super().ansatz().embedding)

    def shares(self) -> np.ndarray:
        return np.arange(4 * self.modes + 1) / (4 * self.modes + 1)

    def sampler(self) -> Sampler:
        return Nodes(times=np.sin(np.linspace(0, np.pi / 2, self.times)) ** 2, positions=self.shares(), every=0)

    def criterion(self) -> Criterion:
        # Scaled so that the mean square is that of the residual's first K modes in space.
        angles = 2 * np.pi * np.outer(np.arange(1, self.modes + 1), self.shares())
        waves = np.vstack([np.ones_like(angles[:1]), 2**0.5 * np.cos(angles), 2**0.5 * np.sin(angles)])
        return Tested(np.eye(self.times), waves * len(waves) ** 0.5 / waves.shape[1])

    def objection(self, problem: Problem) -> str | None:
        return Method.objection(self, problem)
