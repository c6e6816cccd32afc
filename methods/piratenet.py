"""PirateNet: gated residual blocks that start as the identity, trained by SOAP with balanced, causal losses.

From the sources: random Fourier features of periodic inputs; blocks of three layers, two of them gated, behind a
skip connection that starts shut; a last layer that starts as the least-squares fit of each field's starting profile;
terms weighted by their gradients' norms; causal weights; SOAP; and time windows.

Our choices: the potential form; `mass-preserving`'s windows and added positions; the equation's residual measured
per window; no factorised weights; and sizes that suit one CPU core. `depth` counts blocks. The authors' code has
`causality=least`, `initial_in_exponent=false`, 16 or 32 `times`, no `ridge`, `warm_start=false` and
`balance_every=1000`. The `fidelity` suite measures each.
"""

from dataclasses import dataclass
from typing import Annotated, Literal

import flax.linen as nn
import jax

from methods.parts import networks, settings
from methods.parts.interface import Count, Layers, Modes, Positive, PyTree, Width
from methods.parts.loop.training import Profile, Training
from methods.parts.marching import EnergyWindows, Windows
from methods.parts.pinn import Pinn
from methods.parts.presets import OptimizerName
from methods.parts.readout import fit_readout
from methods.parts.refinement import RefinedGrid
from methods.parts.residuals import FormName
from methods.parts.sampling import Sampler
from methods.parts.search import Search
from methods.parts.weighting import CausalWeights, GradientNorms, LeastCausal, PerWindow, Weighting


@dataclass(frozen=True)
class PirateNet(Pinn):
    citation = "Wang, Li, Chen & Perdikaris 2024, arXiv 2402.00326; Wang et al. 2025, arXiv 2502.00604"

    optimizer: OptimizerName = "soap"
    architecture: Literal["mlp"] = "mlp"
    width: Width = 20
    depth: Annotated[Layers, Search(1, 3)] = 1
    gated: Literal[True] = True
    modes: Modes = 1
    time_scale: Positive = 1
    initial_weight: Annotated[Positive, Search(0.3, 100)] = 1
    initial_points: Count = 128
    form: FormName = "potential"
    potential_weight: Annotated[Positive, Search(0.1, 10)] = 1
    windows: Width = 6
    energy_drop: settings.EnergyDrop = 0.3
    times: settings.Times = 6
    positions: settings.Positions = 64
    added: settings.Added = 24
    refine_every: settings.RefineEvery = 100
    epsilon: settings.Epsilon = 1
    stages: settings.Stages = 1
    converged: settings.Converged = 0.99
    stage_share: settings.StageShare = 0.08
    initial_in_exponent: settings.InitialInExponent = True
    frequency_scale: Annotated[Positive, Search(0.5, 4)] = 2
    """The standard deviation of the random Fourier frequencies."""
    balance_every: settings.BalanceEvery = 100
    balance_momentum: settings.BalanceMomentum = 0.9
    ridge: Positive = 1e-3
    """The penalty on the last layer's weights in its first fit."""
    causality: Literal["least", "summed"] = "summed"
    """The least of each residual's own causal weights, or one set from their weighted sum."""

    def network(self, outputs: int) -> nn.Module:
        return networks.PirateNet(self.width, self.depth, outputs, self.frequency_scale)

    def new_params(self, training: Training, key: jax.Array, profile: Profile) -> PyTree:
        params = super().new_params(training, key, profile)
        return params if self.exact_start else fit_readout(training, params, profile, self.ridge)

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
        summed = CausalWeights(self.epsilon, self.stages, self.converged, self.stage_share, self.initial_in_exponent)
        return (
            PerWindow(),
            summed if self.causality == "summed" else LeastCausal(self.epsilon),
            GradientNorms(self.balance_every, self.balance_momentum),
        )
