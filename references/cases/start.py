"""A case's start, from a formula or from samples."""

import functools
from collections.abc import Mapping

import numpy as np

from references import series
from references.cases.samples import checked
from references.equations import terms
from references.equations.expression import Scope
from references.equations.terms import AXES, Term
from references.region import Region

CHECKED_POINTS = (4097, 129)
ROUNDING = 1e-10
SEAM = 1e-3
"""A jump of up to this share of the start's range is taken for a rounded period, and spread over the domain."""
WALLS = 'if the ends are walls, add boundary = "no-flux"'


def read_start(given: str | tuple, region: Region, coefficients: Mapping[str, float]) -> Term:
    """Raises ValueError."""
    space = [terms.coordinate(name) for name in AXES[: len(region.ranges)]]
    if not isinstance(given, str):
        samples = checked(np.array(given, float), region)
        _refuse_jump_in_samples(samples, region)
        return terms.opaque(series.through(region, samples), *space)

    @functools.cache
    def noise(modes: float, seed: float) -> Term:
        return terms.opaque(series.noise(region, modes, seed), *space)

    values = {term.detail: term for term in space} | {name: terms.number(value) for name, value in coefficients.items()}
    start = Scope(values, noise=noise).read(given)
    for axis in range(len(space)):
        start = _joined(start, space, region, axis)
    return start


def _joined(start: Term, space: list[Term], region: Region, axis: int) -> Term:
    grid = np.ix_(*(np.linspace(*ends, CHECKED_POINTS[len(space) - 1]) for ends in region.ranges))
    with np.errstate(all="ignore"):
        u = terms.evaluate([start], dict(zip(space, grid, strict=True)))[0] + 0 * sum(grid)
    if not np.isfinite(u).all():
        where = zip(AXES, grid, np.argwhere(~np.isfinite(u))[0], strict=False)
        raise ValueError(f"it is not finite at {', '.join(f'{name} = {x.flat[index]:g}' for name, x, index in where)}")
    (left, right), name = region.ranges[axis], AXES[axis]
    first, last = (np.ravel(np.take(u, index, axis)) for index in (0, -1))
    worst = np.abs(first - last).argmax()
    if region.has_walls or (jump := abs(first[worst] - last[worst])) <= ROUNDING * max(1, np.abs(u).max()):
        return start
    if jump > SEAM * np.ptp(u):
        raise ValueError(
            f"it is not periodic: it is {first[worst]:.12g} at {name} = {left:g} and {last[worst]:.12g} at "
            f"{name} = {right:g}; {WALLS}"
        )

    def at(end: float) -> Term:
        # An array, since noise takes no plain number.
        held = terms.apply("*", terms.ZERO, space[axis]) + terms.number(end)
        return terms.substituted(start, {space[axis]: held})

    share = (space[axis] - terms.number((left + right) / 2)) / terms.number(right - left)
    return start - (at(right) - at(left)) * share


def _refuse_jump_in_samples(samples: np.ndarray, region: Region) -> None:
    for axis in range(0 if region.has_walls else samples.ndim):
        jump = np.abs(samples.take(0, axis) - samples.take(-1, axis)).max()
        if jump > 3 * np.abs(np.diff(samples, axis=axis)).max():
            raise ValueError(f"it is not periodic: it jumps by {jump:.3g} across the ends of {AXES[axis]}; {WALLS}")
