"""Scores against the reference, in NumPy float64."""

import numpy as np
from pydantic import ValidationError

from references.problem import Problem
from references.solver.measures import energy, mass, relative_l2
from references.solver.solution import Reference
from reports.store.record import Scores, Yardsticks


def score(problem: Problem, u: np.ndarray, reference: Reference) -> Scores | None:
    """None if u is not finite, or so large that a score is not."""
    with np.errstate(all="ignore"):
        masses, energies = mass(problem, u), energy(problem, u)
        try:
            return Scores(
                rel_l2=float(relative_l2(u, reference.u)),
                rel_l2_by_time=relative_l2(u, reference.u, axis=1).tolist(),
                max_error=np.abs(u - reference.u).max(),
                mass_drift=np.abs(masses - mass(problem, reference.u[0])).max(),
                energy_error=np.abs(energies - energy(problem, reference.u)).max(),
                energy_rise=(energies - np.minimum.accumulate(energies)).max(),
                mass=masses.tolist(),
                energy=energies.tolist(),
            )
        except ValidationError:
            return None


def yardsticks(reference: Reference) -> Yardsticks:
    held_still = float(relative_l2(reference.u[:1], reference.u))
    return Yardsticks(held_still=held_still, solver_error=reference.error, solver_seconds=reference.seconds)
