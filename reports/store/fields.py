"""A run's solution on the scoring grid, or on the part of it that a published site keeps."""

import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from references.cases.definition import MAX_SCORED
from references.files import StorageError, read_arrays, replacing
from references.solver.solution import Reference

PREVIEW_POINTS = (51, 128), (6, 64, 64)
"""About as many times and positions are kept, on a line and on the plane."""
FLOAT32_DOWN_TO = 1e-4
"""Rounding to float32 moves u by up to 6e-8, which would show in the error map of a better solution."""
PREVIEW_LEVELS = 256
"""Of u, to a typical error. A picture shows no more, and the bits below would not compress."""
MAX_BYTES = 24 * MAX_SCORED


class DamagedFieldError(StorageError):
    """A report goes on without this run's maps."""


@dataclass(frozen=True)
class Field:
    grid: tuple[np.ndarray, ...]
    """t and x, and on the plane y."""
    u: np.ndarray
    truth: np.ndarray | None = None
    """The reference, if the grid is the prediction's own."""

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return (
            dict(zip("txy", self.grid, strict=False))
            | {"u": self.u}
            | ({} if self.truth is None else {"reference": self.truth})
        )

    def thinned(self, strides: tuple[int, ...]) -> "Field":
        cuts = tuple(slice(None, None, stride) for stride in strides[: self.u.ndim])
        grid = tuple(axis[cut] for axis, cut in zip(self.grid, cuts, strict=True))
        return Field(grid, self.u[cuts], None if self.truth is None else self.truth[cuts])

    def of(self, reference: Reference) -> np.ndarray:
        """The reference at the same points."""
        if self.truth is not None:
            return self.truth
        whole = list(reference.grid.values())
        places = [np.rint((own - axis[0]) / (axis[1] - axis[0])) for own, axis in zip(self.grid, whole, strict=False)]
        if len(whole) != len(self.grid) or any(
            at[0] < 0 or at[-1] >= len(axis) for at, axis in zip(places, whole, strict=True)
        ):
            raise DamagedFieldError("its solution is not on the scoring grid")
        return reference.u[np.ix_(*(at.astype(int) for at in places))]


def read_field(path: Path) -> Field:
    try:
        with zipfile.ZipFile(path) as archive:
            small = sum(member.file_size for member in archive.infolist()) <= MAX_BYTES
        arrays = read_arrays(path) if small else {}
        u = arrays["u"]
        truth = arrays.get("reference", u)
        grid = tuple(arrays[name] for name in "txy"[: u.ndim])
        sound = (
            all(array.dtype.kind == "f" and np.isfinite(array).all() for array in (*grid, u, truth))
            and truth.shape == u.shape
            and u.ndim > 1
            and min(u.shape) > 1
            and [axis.shape for axis in grid] == [(count,) for count in u.shape]
            and all((np.diff(axis) > 0).all() for axis in grid)
        )
    except Exception:  # NumPy and zipfile have a dozen ways to say that a file is not what it should be
        sound = False
    if not sound:
        raise DamagedFieldError(f"{path} is damaged: it does not hold u with its times and positions")
    return Field(grid, u, arrays.get("reference"))


def write_preview(path: Path, field: Field, error: float) -> None:
    """Some times and positions of a solution with this relative error."""
    wanted = PREVIEW_POINTS[field.u.ndim - 2]
    field = field.thinned(
        tuple(max(1, (count - 1) // (few - 1)) for count, few in zip(field.u.shape, wanted, strict=True))
    )
    u = field.u
    if (typical := min(error, 1) * np.abs(u).mean()) > 0:
        grain = 2 ** np.floor(np.log2(typical / PREVIEW_LEVELS))
        u = np.round(u / grain) * grain
    if FLOAT32_DOWN_TO <= error <= 1 / FLOAT32_DOWN_TO:
        u = u.astype(np.float32)
    with replacing(path) as file:
        np.savez_compressed(file, allow_pickle=False, **field.arrays | {"u": u})
