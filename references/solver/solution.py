"""The reference solution on the scoring grid, cached per user."""

import hashlib
import logging
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from references.cases import Case
from references.files import StorageError, cache_folder, read_arrays, write_arrays
from references.inputs import InputError
from references.problem import Problem
from references.solver import spectral
from references.solver.measures import energy, mass

TIMES, POSITIONS = 201, 512


@dataclass(frozen=True)
class Reference:
    t: np.ndarray
    x: np.ndarray
    u: np.ndarray
    mass: np.ndarray
    energy: np.ndarray
    """Both at each time, and from the solver's own modes, which may be far more than the scoring grid holds."""
    error: float
    """The solver's estimate of its largest pointwise error."""
    seconds: float
    """What the solver took, refinement included."""

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(np.ascontiguousarray(self.u).tobytes()).hexdigest()[:16]


def scoring_grid(problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    return np.linspace(0, problem.end_time, TIMES), np.linspace(*problem.domain, POSITIONS, endpoint=False)


def fresh_reference(case: Case) -> Reference:
    problem, started = case.definition.problem, time.perf_counter()
    try:
        spectra, error = spectral.solve(problem, TIMES)
    except spectral.UnresolvedError as reason:
        raise InputError(f"the reference solver cannot resolve case {case.name!r}: {reason}") from None
    u, fine = spectral.sample(spectra, POSITIONS), spectral.sample(spectra, 4 * (spectra.shape[1] - 1))
    if not np.abs(u).max() > 1e-8:
        raise InputError(f"case {case.name!r} is zero at every point that is scored, so it has no relative error")
    return Reference(
        *scoring_grid(problem), u, mass(problem, fine), energy(problem, fine), error, time.perf_counter() - started
    )


def cache_path(case: Case) -> Path:
    sources = sorted(Path(__file__).parent.parent.rglob("*.py"))
    solver = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:8]
    return cache_folder("references") / f"{case.definition.fingerprint}-{solver}.npz"


def load_reference(case: Case) -> Reference:
    path = cache_path(case)
    if path.exists():
        try:
            saved = read_arrays(path)
            fields: dict[str, Any] = {name: array if array.ndim else array.item() for name, array in saved.items()}
            return Reference(**fields)
        except StorageError as error:
            logging.getLogger(__name__).warning("%s; solving the case again", error)
    reference = fresh_reference(case)
    write_arrays(path, vars(reference))
    return reference
