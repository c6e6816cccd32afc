"""A prediction in a file that any code has saved, read onto a grid. What could mean two things is refused."""

import itertools
import math
import re
import zipfile
from pathlib import Path

import numpy as np

from references.cases import Definition
from references.cases.definition import MAX_SCORED
from references.files import foreign_arrays
from references.inputs import InputError, unknown
from references.solver.elsewhere import ROUNDING
from reports.store.fields import Field

SUFFIXES = (".npz", ".mat", ".npy")
MAX_BYTES = 50 * MAX_SCORED
LEAST_TIMES, LEAST_POSITIONS = 5, 8
COORDINATE = re.compile(r"(?i)(?:(t)(?:t|s|imes?)?|(x)[xs]?|(y)[ys]?)(?:_?(?:star|grid|test|eval))?")


def read_prediction(path: Path, case: Definition, variable: str | None = None, axes: str | None = None) -> Field:
    """Times and positions rise, and lie exactly on the scoring grid if they were meant to. u need not be finite."""
    names = "txy"[: len(case.counts)]
    try:
        if axes is not None and sorted(axes := re.sub(r"[\s,]", "", axes.lower())) != sorted(names):
            raise ValueError(f"--axes must name each of {', '.join(names)} once, in the array's order")
        u, given = _contents(path, names, variable)
        if not given:
            field = _on_scoring_grid(u, case, axes)
        elif missing := set(names) - given.keys():
            raise ValueError(f"it has {' and '.join(given)} but no {min(missing)}: save all the coordinates beside u")
        elif all(values.size == u.size for values in given.values()):
            field = _from_points(u, [given[name] for name in names])
        else:
            field = _from_axes(u, [given[name] for name in names], case, axes)
        return _tidied(field, case)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def _contents(path: Path, names: str, variable: str | None) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    if path.suffix.lower() not in SUFFIXES:
        raise ValueError(f"a prediction is a {', '.join(SUFFIXES)} file")
    if _size(path) > MAX_BYTES:
        raise ValueError(f"larger than the limit of {MAX_BYTES:,} bytes")
    arrays = {name: np.squeeze(array) for name, array in foreign_arrays(path).items()}
    if variable is not None and variable not in arrays:
        raise ValueError(unknown("variable", variable, arrays))
    given, others = dict[str, str](), []
    for name in (name for name in arrays if name != variable and arrays[name].size > 1):
        found = COORDINATE.fullmatch(name)
        axis = "".join(filter(None, found.groups())).lower() if found else "?"
        if axis not in names:
            others.append(name)
        elif axis not in given or arrays[name].size < arrays[given[axis]].size:  # x, and not its meshgrid X.
            given[axis] = name
    if variable is None and len(others) != 1:
        raise ValueError(f"it holds {', '.join(arrays) or 'nothing'}: name the prediction with --variable")
    u, coordinates = arrays[variable or others[0]], {axis: arrays[name] for axis, name in given.items()}
    if any(array.dtype.kind not in "iuf" for array in (u, *coordinates.values())):
        raise ValueError("u and its coordinates must be real numbers")
    if not all(np.isfinite(array).all() for array in coordinates.values()):
        raise ValueError("its coordinates must be finite")
    if u.size > MAX_SCORED:
        raise ValueError(f"u has {u.size:,} points, over the limit of {MAX_SCORED:,}")
    return u.astype(float), {axis: array.astype(float) for axis, array in coordinates.items()}


def _size(path: Path) -> int:
    if not zipfile.is_zipfile(path):
        return path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())


def _from_points(u: np.ndarray, coordinates: list[np.ndarray]) -> Field:
    """Each value has coordinates of its own, as from a meshgrid."""
    if any(values.shape != u.shape for values in coordinates):
        raise ValueError("u and its coordinates have different shapes, so their points cannot be paired")
    grid, places = zip(*(np.unique(values.ravel(), return_inverse=True) for values in coordinates), strict=True)
    shape = tuple(map(len, grid))
    if math.prod(shape) != u.size or len(np.unique(order := np.ravel_multi_index(places, shape))) != u.size:
        raise ValueError("its points must form a whole grid, with each point once")
    return Field(grid, u.ravel()[np.argsort(order)].reshape(shape))


def _from_axes(u: np.ndarray, grid: list[np.ndarray], case: Definition, axes: str | None) -> Field:
    if any(axis.ndim != 1 for axis in grid):
        raise ValueError("its coordinates must all be vectors, or all have u's shape")
    counts = tuple(map(len, grid))
    if u.ndim == 1 and u.size == math.prod(counts):
        if axes is None:
            raise ValueError(
                "u is flat, so its order cannot be told: reshape it, or pass --axes with the slowest first"
            )
        u = u.reshape([counts["txy".index(name)] for name in axes])
    fields = [Field(tuple(grid), each) for each in _orders(u, axes) if each.shape == counts]
    if not fields:
        raise ValueError(f"u has shape {u.shape}, but its coordinates have lengths {counts}")
    return _the_one(fields, case)


def _on_scoring_grid(u: np.ndarray, case: Definition, axes: str | None) -> Field:
    """Without coordinates: that grid, to which a periodic axis may add its right end."""
    t, *space = case.scoring_grid
    closed = [np.append(x, right) for x, (_, right) in zip(space, case.region.ranges, strict=True)]
    grids = [(t, *space)] + [(t, *closed)] * (not case.region.has_walls)
    fields = [Field(grid, each) for grid in grids for each in _orders(u, axes) if each.shape == tuple(map(len, grid))]
    if not fields:
        raise ValueError(f"u has shape {u.shape}, and the scoring grid {case.counts}: save t and x beside it")
    field = _the_one(fields, case)
    with_both_ends = (np.linspace(*ends, len(x)) for ends, x in zip(case.region.ranges, field.grid[1:], strict=True))
    if _misfit(Field((t, *with_both_ends), field.u), case) < 0.9 * _misfit(field, case):
        raise ValueError("its positions may include the right end, which the scoring grid's do not: save t and x")
    return field


def _orders(u: np.ndarray, axes: str | None) -> list[np.ndarray]:
    """Each way to read the array with t first, then x."""
    if axes is not None and len(axes) == u.ndim:
        return [u.transpose([axes.index(name) for name in sorted(axes)])]
    return [u.transpose(order) for order in itertools.permutations(range(u.ndim))] if u.ndim <= 3 else []


def _the_one(fields: list[Field], case: Definition) -> Field:
    """The plane's usual grid is square, so there the start tells x from y, if it does so beyond doubt."""
    first, *others = sorted(fields, key=lambda field: _misfit(field, case))
    is_time_clear = len(first.grid[0]) not in first.u.shape[1:]
    for other in others:
        is_worse = is_time_clear and _misfit(other, case) > 10 * _misfit(first, case) + 1e-6
        if not (is_worse or np.allclose(first.u, other.u, 0, 1e-9, equal_nan=True)):
            example = "txy"[: first.u.ndim]
            raise ValueError(
                f"u has axes of equal length, so their order cannot be told: pass it, as in --axes {example}"
            )
    return first


def _misfit(field: Field, case: Definition) -> float:
    """Of the earliest profile to the initial condition."""
    start = case.problem.initial(*np.ix_(*field.grid[1:]))
    return float(np.sqrt(np.mean((field.u[field.grid[0].argmin()] - start) ** 2)))


def _tidied(field: Field, case: Definition) -> Field:
    u, grid = field.u, []
    ranges = ((0.0, case.end_time), *case.region.ranges)
    for number, (axis, usual, (left, right)) in enumerate(zip(field.grid, case.scoring_grid, ranges, strict=True)):
        name, least, order = "txy"[number], LEAST_POSITIONS if number else LEAST_TIMES, np.argsort(axis)
        axis, slack = axis[order], ROUNDING * max(abs(left), abs(right))
        if len(axis) < least or not (np.diff(axis) > 0).all():
            raise ValueError(f"{name} needs {least} values or more, all different")
        # An error over a part of the problem would flatter.
        reach = min(np.diff(axis).max(), (right - left) / (least - 1)) + slack
        if not (left - slack <= axis[0] <= left + reach and right - reach <= axis[-1] <= right + slack):
            raise ValueError(
                f"its {name} runs from {axis[0]:g} to {axis[-1]:g}, and the case's from {left:g} to {right:g}"
            )
        if number and not case.region.has_walls and axis[-1] - axis[0] > right - left - 2 * slack:
            axis, order = axis[:-1], order[:-1]
        # A finer grid that holds all the scoring grid's points is scored on those.
        nearest = np.searchsorted(axis, usual - slack).clip(max=len(axis) - 1)
        if np.abs(axis[nearest] - usual).max() <= slack:
            axis, order = usual, order[nearest]
        u = np.take(u, order, number)
        grid.append(axis)
    return Field(tuple(grid), u)
