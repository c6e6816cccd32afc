"""A start given as numbers in a file: CSV or other text, NumPy, or MATLAB."""

import codecs
import csv
import re
from pathlib import Path

import numpy as np

from references.files import foreign_arrays
from references.inputs import FileModel, unknown
from references.region import Region

MAX_BYTES = 20_000_000
MAX_SAMPLES = (4097, 257)
"""On each axis of a line, and of the plane."""
LEAST_SAMPLES = 4


class SampleFile(FileModel):
    file: str
    variable: str | None = None
    right_end: bool | None = None
    """Whether periodic samples without positions include the right end."""


def read_samples(given: SampleFile, folder: Path, region: Region) -> np.ndarray:
    """u on `region.grid`. Raises ValueError, naming the file."""
    path = folder / Path(given.file).expanduser()
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"larger than the limit of {MAX_BYTES:,} bytes")
        table = np.squeeze(_numbers(path, given.variable))
        if table.dtype.kind not in "iuf" or not np.isfinite(table).all():
            raise ValueError("it must hold finite real numbers only")
        return checked(_on_grid(table.astype(float), region, given.right_end), region)
    except OSError as error:
        raise ValueError(f"{given.file}: {error.strerror or error}") from None
    except ValueError as error:
        raise ValueError(f"{given.file}: {error}") from None


def checked(samples: np.ndarray, region: Region) -> np.ndarray:
    most = MAX_SAMPLES[len(region.ranges) - 1]
    if samples.ndim != len(region.ranges) or not all(LEAST_SAMPLES <= count <= most for count in samples.shape):
        raise ValueError(
            f"it has shape {samples.shape}, and each axis of the domain needs {LEAST_SAMPLES} to {most} samples"
        )
    return samples


def _numbers(path: Path, variable: str | None) -> np.ndarray:
    if path.suffix.lower() not in (".npy", ".npz", ".mat"):
        return _text_table(path.read_bytes())
    arrays = foreign_arrays(path)
    if path.suffix.lower() == ".npy":
        return arrays["u"]
    candidates = [name for name, array in arrays.items() if name.lower() not in ("x", "y", "t") and array.size > 1]
    if variable is None and len(candidates) != 1:
        raise ValueError(
            f'it holds {", ".join(arrays) or "nothing"}: name one, as in {{ file = ..., variable = "u0" }}'
        )
    if (variable := variable or candidates[0]) not in arrays:
        raise ValueError(unknown("variable", variable, arrays))
    u, x = np.squeeze(arrays[variable]), np.squeeze(arrays.get("x", np.zeros(0)))
    return np.stack([x, u], axis=1) if u.ndim == 1 and x.shape == u.shape else u


def _text_table(content: bytes) -> np.ndarray:
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if is_wide else "utf-8-sig", "replace").replace("−", "-").replace("\u00a0", " ")
    lines = [line.strip() for line in text.splitlines() if line.strip(" \t,;") and not re.match(r"\s*(#|%|sep=)", line)]
    body = "\n".join(lines[1:] or lines)
    separator = next((mark for mark in ";\t," if mark in body), " ")
    rows = [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=separator, skipinitialspace=True)]
    rows = [row[:-1] if len(row) > 1 and not row[-1] else row for row in rows]
    header = (
        rows.pop(0)
        if rows and any(re.fullmatch(r"|[^\W\d].*", cell) and cell.lower() != "nan" for cell in rows[0])
        else []
    )
    if len({len(row) for row in rows}) != 1:
        raise ValueError("it holds no numbers" if not rows else "its rows are not all of one length")
    if (
        separator == ","
        and len(rows[0]) == 2
        and all(re.fullmatch(r"-?\d,\d+", line) for line in lines[bool(header) :])
    ):
        raise ValueError("its commas may be decimal points or separators: save it with decimal points")
    try:
        table = np.array([[float(cell.replace(",", ".")) for cell in row] for row in rows])
    except ValueError as error:
        raise ValueError(f"it must hold numbers only: {error}") from None
    names = [name.lower() for name in header]
    if names[:1] == ["x"] and table.shape[1] == 1:
        raise ValueError("it has positions, but no values beside them")
    if names[:1] == [""] and len(names) == table.shape[1]:  # pandas writes its index first, with no name.
        table, names = table[:, 1:], names[1:]
    if "x" in names and len(names) == table.shape[1]:
        table = table[:, sorted(range(len(names)), key=lambda column: {"x": 0, "y": 1}.get(names[column], 2))]
    return np.asarray(table)


def _on_grid(table: np.ndarray, region: Region, right_end: bool | None) -> np.ndarray:
    """Two or three columns are positions and values; no axis has so few samples."""
    columns = len(region.ranges) + 1
    if table.ndim == 2 and columns in table.shape:
        *positions, values = table.T if table.shape[1] == columns else table
        axes, places = zip(*(np.unique(column, return_inverse=True) for column in positions), strict=True)
        samples = (
            np.full([len(axis) for axis in axes], np.nan) if np.prod(list(map(len, axes))) == len(values) else None
        )
        if samples is not None:
            samples[places] = values
        if samples is None or np.isnan(samples).any():
            raise ValueError("its positions must form a whole grid, with each point once")
        checked(samples, region)
        for number, axis in enumerate(axes):
            samples = np.moveaxis(_resampled(np.moveaxis(samples, number, 0), axis, region, number), 0, number)
        return samples
    for number in range(0 if region.has_walls else checked(table, region).ndim):
        u, size = np.moveaxis(table, number, 0), 1e-6 * np.ptp(table)
        repeats = np.abs(u[0] - u[-1]).max() <= size
        if right_end is None and repeats and np.abs(u[0] - u[1]).max() <= size < np.ptp(u, axis=0).max():
            raise ValueError(
                "it is flat at its ends, and may or may not hold the right end: add right_end = true or false"
            )
        table = np.delete(table, -1, number) if (repeats if right_end is None else right_end) else table
    return table


def _resampled(u: np.ndarray, x: np.ndarray, region: Region, axis: int) -> np.ndarray:
    """Along the first axis. Positions that are even but for the digits saved count as even."""
    from scipy.interpolate import CubicSpline

    (left, right), gap = region.ranges[axis], np.diff(x).max()
    slack = min(1e-3 * (right - left), 0.1 * np.diff(x).min())
    if not (left - slack <= x[0] <= left + gap + slack and right - gap - slack <= x[-1] <= right + slack):
        raise ValueError(f"its positions run from {x[0]:g} to {x[-1]:g}, and the domain from {left:g} to {right:g}")
    if not region.has_walls and x[-1] - x[0] > right - left - slack:
        x, u = x[:-1], u[:-1]
    even = np.linspace(left, right, len(x), endpoint=region.has_walls)
    if np.abs(x - even).max() <= slack:
        return u
    if region.has_walls:
        return CubicSpline(x, u)(even)
    return CubicSpline(np.append(x, x[0] + right - left), np.concatenate([u, u[:1]]), bc_type="periodic")(even)
