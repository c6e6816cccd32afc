"""The problem as a method sees it: no name, and no solution.

    u_t = κ φ_xx,    φ = u³ − u − α u_xx,    periodic in x.

The spectral solver and the PINN residuals both take their coefficients from here.
"""

from dataclasses import dataclass
from typing import Any

from references.equations.expression import Expression


@dataclass(frozen=True)
class Problem:
    alpha: float
    kappa: float
    initial: Expression
    """u(0, x): call it on a NumPy or JAX array."""
    domain: tuple[float, float] = (-1.0, 1.0)
    end_time: float = 1.0

    @property
    def length(self) -> float:
        return self.domain[1] - self.domain[0]

    def bulk_potential(self, u: Any) -> Any:
        """The derivative of the double well (u² − 1)²/4."""
        return u * u * u - u

    def potential(self, u: Any, u_xx: Any) -> Any:
        """The chemical potential φ."""
        return self.bulk_potential(u) - self.alpha * u_xx

    def potential_x(self, u: Any, u_x: Any, u_xxx: Any) -> Any:
        """φ_x, written out in the derivatives of u."""
        return (3 * u * u - 1) * u_x - self.alpha * u_xxx

    def potential_xx(self, u: Any, u_x: Any, u_xx: Any, u_xxxx: Any) -> Any:
        """φ_xx, written out in the derivatives of u."""
        return (3 * u * u - 1) * u_xx + 6 * u * u_x * u_x - self.alpha * u_xxxx

    def energy_density(self, u: Any, u_x: Any) -> Any:
        return self.alpha / 2 * u_x * u_x + (u * u - 1) ** 2 / 4
