"""A run's solution on the scoring grid, or on the strided part of it that a published site keeps."""

import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from references.files import StorageError, read_arrays, replacing
from references.solver.solution import POSITIONS, TIMES

PREVIEW_STRIDE = 4
FLOAT32_DOWN_TO = 1e-4
"""Rounding to float32 moves u by up to 6e-8, which would show in the error map of a better solution."""
PREVIEW_LEVELS = 256
"""Of u, to a typical error. A picture shows no more, and the bits below would not compress."""
MAX_BYTES = 4 * TIMES * POSITIONS * 8


class DamagedFieldError(StorageError):
    """A report goes on without this run's maps."""


@dataclass(frozen=True)
class Field:
    t: np.ndarray
    x: np.ndarray
    u: np.ndarray

    def of(self, full: np.ndarray) -> np.ndarray:
        """The same part of another array on the scoring grid."""
        return full[:: (TIMES - 1) // (len(self.t) - 1), :: POSITIONS // len(self.x)]


def read_field(path: Path) -> Field:
    try:
        with zipfile.ZipFile(path) as archive:
            small = sum(member.file_size for member in archive.infolist()) <= MAX_BYTES
        arrays = read_arrays(path) if small else {}
        t, x, u = (arrays[name] for name in "txu")
        sound = (
            all(array.dtype.kind == "f" and np.isfinite(array).all() for array in (t, x, u))
            and u.shape == (len(t), len(x)) == t.shape + x.shape
            and (TIMES - 1) % (len(t) - 1) == POSITIONS % len(x) == 0
        )
    except Exception:  # NumPy and zipfile have a dozen ways to say that a file is not what it should be
        sound = False
    if not sound:
        raise DamagedFieldError(f"{path} is damaged: it does not hold t, x and u on the scoring grid")
    return Field(t, x, u)


def write_preview(path: Path, field: Field, error: float) -> None:
    """Every fourth time and position of a solution with this relative error. A preview is copied as it is."""
    stride = PREVIEW_STRIDE if field.u.shape == (TIMES, POSITIONS) else 1
    u = field.u[::stride, ::stride]
    if stride > 1 and (typical := min(error, 1) * np.abs(u).mean()) > 0:
        grain = 2 ** np.floor(np.log2(typical / PREVIEW_LEVELS))
        u = np.round(u / grain) * grain
    if FLOAT32_DOWN_TO <= error <= 1 / FLOAT32_DOWN_TO:
        u = u.astype(np.float32)
    with replacing(path) as file:
        np.savez_compressed(file, t=field.t[::stride], x=field.x[::stride], u=u)
