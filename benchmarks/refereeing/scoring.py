"""Scores against the reference, in NumPy float64."""

import math
from typing import Any

import numpy as np
from pydantic import ValidationError

from references.equations.terms import Term
from references.problem import Problem
from references.solver.measures import integral, relative_l2, relative_l2_by_time
from references.solver.solution import Reference
from reports.store.fields import Field
from reports.store.record import Scores, Yardsticks

RESOLVED = 1e-3
"""A curve is given if the scoring grid finds the reference's own to within this share of its size."""


def score(problem: Problem, u: np.ndarray, reference: Reference, as_the_grid_shows: bool = False) -> Scores | None:
    """None if u is not finite, or so large that a score is not.

    Mass and energy are corrected by the error that the scoring grid makes in the reference's own. Format 1 has them
    `as_the_grid_shows`.
    """

    def curves(density: Term | None, true: np.ndarray | None, least: float) -> tuple[Any, Any]:
        """u's and the reference's."""
        if density is None or true is None:
            return None, None
        own, seen = (integral(problem, density, reference.t, field) for field in (u, reference.u))
        if as_the_grid_shows:
            return own, seen
        is_resolved = np.abs(seen - true).max() <= RESOLVED * max(np.abs(true).max(), least)
        return (own + true - seen, true) if is_resolved else (None, None)

    with np.errstate(all="ignore"):
        mass, true_mass = curves(problem.equation.conserved, reference.mass, problem.region.size * reference.u.std())
        energy, true_energy = curves(problem.equation.energy, reference.energy, 1e-12)
        try:
            return Scores(
                rel_l2=float(relative_l2(u, reference.u)),
                rel_l2_by_time=relative_l2_by_time(u, reference.u).tolist(),
                max_error=np.abs(u - reference.u).max(),
                mass_drift=None if mass is None else np.abs(mass - true_mass[0]).max(),
                energy_error=None if energy is None else np.abs(energy - true_energy).max(),
                energy_rise=None if energy is None else (energy - np.minimum.accumulate(energy)).max(),
                mass=None if mass is None else mass.tolist(),
                energy=None if energy is None else energy.tolist(),
            )
        except ValidationError:
            return None


def score_elsewhere(field: Field, reference: Reference) -> Scores | None:
    """On a grid of the prediction's own. Each point counts for the stretch round it, as on an even grid."""
    assert field.truth is not None
    weights = np.sqrt(math.prod(np.ix_(*map(np.gradient, field.grid))))
    with np.errstate(all="ignore"):
        u, truth = weights * field.u, weights * field.truth
        try:
            return Scores(
                rel_l2=float(relative_l2(u, truth)),
                rel_l2_by_time=np.interp(reference.t, field.grid[0], relative_l2_by_time(u, truth)).tolist(),
                max_error=np.abs(field.u - field.truth).max(),
                **dict.fromkeys(("mass_drift", "energy_error", "energy_rise", "mass", "energy")),
            )
        except ValidationError:
            return None


def yardsticks(reference: Reference) -> Yardsticks:
    held_still = float(relative_l2(reference.u[:1], reference.u))
    return Yardsticks(held_still=held_still, solver_error=reference.error, solver_seconds=reference.seconds)
