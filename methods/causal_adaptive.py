"""Time-marched Causal PINN whose two residuals are balanced by their ratio.

From the source: the loss L₁ + ratio·L₂, with ratio = L₁/L₂.

Our choices: the ratio comes from means without causal weights, and has a floor and a ceiling. Left free it runs away,
since more weight on L₂ lowers L₂ and so raises the ratio. Towards zero, φ's definition is ignored, and u stays where
it began at a tiny loss. `ratio_floor=0` and `ratio_ceiling=1e30` give the literal reading.
"""

from dataclasses import dataclass
from typing import Literal

from methods.causal_potential import CausalPotential
from methods.parts.interface import NonNegative, Positive
from methods.parts.weighting import ResidualRatio, Weighting


@dataclass(frozen=True)
class CausalAdaptive(CausalPotential):
    citation = "Hu & Huang 2025, §2.4"

    form: Literal["potential"] = "potential"
    equation_weight: Positive = 1
    ratio_floor: NonNegative = 300
    """The least weight of the potential's residual."""
    ratio_ceiling: Positive = 1000
    """Its greatest weight."""

    def weightings(self) -> tuple[Weighting, ...]:
        return (ResidualRatio(self.ratio_floor, self.ratio_ceiling), *super().weightings())
