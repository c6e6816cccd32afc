"""The reference on a grid that is not the scoring grid."""

import math

import numpy as np

from references.cases import Case
from references.cases.definition import MAX_SCORED, MAX_TIMES
from references.inputs import InputError
from references.solver import spectral, splitting
from references.solver.stepping import straight_part

ROUNDING = 2e-7
"""Coordinates that were saved in float32 are off by up to this share of the largest."""


def reference_at(case: Case, t: np.ndarray, *space: np.ndarray) -> np.ndarray:
    """u on t × x, or t × x × y. The positions may be any, and the times any of an even grid from 0."""
    problem, (usual, *counts) = case.definition.problem, case.definition.counts
    shares, most = t / problem.end_time, min(MAX_TIMES, MAX_SCORED // math.prod(counts)) - 1
    fitting = (n for n in (usual - 1, *range(1, most + 1)) if np.abs(shares - np.rint(shares * n) / n).max() < ROUNDING)
    if (intervals := next(fitting, None)) is None:
        raise InputError(
            f"the reference has even times: each t must be a multiple of {problem.end_time:g}/N, with N up to {most:,}"
        )
    try:
        solution, _ = spectral.solve(problem, (intervals + 1, *counts))
    except splitting.UnresolvedError as reason:
        raise InputError(f"the reference solver cannot resolve case {case.name!r} at these times: {reason}") from None
    places = np.rint(shares * intervals).astype(int)
    u = solution.basis.at(solution.spectra[places], *space) + straight_part(problem, space[0]).get((0, 0), 0)
    u[places == 0] = problem.initial(*np.ix_(*space))
    return u
