"""Scores against the reference, in NumPy float64."""

import numpy as np
from pydantic import ValidationError

from references.problem import Problem
from references.solver.measures import energy, mass, relative_l2, relative_l2_by_time
from references.solver.solution import Reference
from reports.store.record import Scores, Yardsticks

RESOLVED = 1e-7
"""A figure is given if the scoring grid finds the reference's own to within this share of its size."""


def score(problem: Problem, u: np.ndarray, reference: Reference) -> Scores | None:
    """None if u is not finite, or so large that a score is not."""
    scores, truth = grid_scores(problem, u, reference), reference.u
    unresolved = []
    if np.abs(mass(problem, truth) - reference.mass).max() > RESOLVED * problem.length * np.abs(truth).max():
        unresolved += ["mass", "mass_drift"]
    if np.abs(energy(problem, truth) - reference.energy).max() > RESOLVED * reference.energy.max() + 1e-15:
        unresolved += ["energy", "energy_error", "energy_rise"]
    return scores and scores.model_copy(update=dict.fromkeys(unresolved))


def grid_scores(problem: Problem, u: np.ndarray, reference: Reference) -> Scores | None:
    """Every figure as the scoring grid shows it, whether or not the grid resolves it."""
    with np.errstate(all="ignore"):
        masses, energies = mass(problem, u), energy(problem, u)
        try:
            return Scores(
                rel_l2=float(relative_l2(u, reference.u)),
                rel_l2_by_time=relative_l2_by_time(u, reference.u).tolist(),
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
