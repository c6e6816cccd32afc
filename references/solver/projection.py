"""The start's spectrum, from grids far finer than the solver's: on its own, a short wave could pass for a long one."""

import numpy as np

from references.problem import Problem
from references.solver.basis import Basis
from references.solver.splitting import UnresolvedError
from references.solver.stepping import straight_part

SMOOTH_POINTS = ((2**14, 2**16), (256, 512))
ROUGH_POINTS = (2**19, 2048)
AT_ONCE = 2**12

Projection = tuple[Basis, np.ndarray]


def projections(problem: Problem) -> tuple[Projection, Projection]:
    """From two different grids. Passes of the solver take them in turn, so its error counts what they miss."""
    for count in SMOOTH_POINTS[problem.dimensions - 1]:
        (basis, first), other = _projected(problem, count), _projected(problem, count + 2)
        if np.abs(first - basis.taken_from(*other)).max() <= 1e-14 * np.abs(first).max():
            return (basis, first), other
    count = ROUGH_POINTS[problem.dimensions - 1]
    return _extrapolated(problem, count), _extrapolated(problem, count * 3 // 4)


def _extrapolated(problem: Problem, count: int) -> Projection:
    """A kink at the ends leaves an error that goes as the square of the spacing, and two grids cancel it."""
    basis, coarse = _projected(problem, count // 2)
    return basis, (4 * basis.taken_from(*_projected(problem, count)) - coarse) / 3


def _projected(problem: Problem, count: int) -> Projection:
    basis = Basis(problem.region, (count,) * problem.dimensions)
    x, *across = basis.points
    blocks = np.array_split(x, -(-basis.size // (AT_ONCE * 64 ** len(across))))
    u = np.concatenate([problem.initial(block, *across) for block in blocks]) - straight_part(problem, x).get((0, 0), 0)
    if not np.isfinite(u).all():
        raise UnresolvedError("its start is not finite everywhere")
    return basis, basis.spectrum(u)
