"""The reference solution on the scoring grid, cached per user."""

import hashlib
import logging
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from references.cases import Case
from references.equations.terms import Term
from references.files import StorageError, cache_folder, read_arrays, write_arrays
from references.inputs import InputError
from references.solver.measures import integral

if TYPE_CHECKING:
    from references.solver.spectral import Solution

PROGRESS_SECONDS = 5


@dataclass(frozen=True)
class Reference:
    t: np.ndarray
    x: np.ndarray
    u: np.ndarray
    error: float
    """The solver's estimate of its largest pointwise error."""
    seconds: float
    """What the solver took, refinement included."""
    y: np.ndarray | None = None
    mass: np.ndarray | None = None
    energy: np.ndarray | None = None
    """Both at each time, if the equation declares them, and from the solver's own modes, not the scoring grid."""

    @property
    def grid(self) -> dict[str, np.ndarray]:
        return {"t": self.t, "x": self.x} | ({} if self.y is None else {"y": self.y})

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(np.ascontiguousarray(self.u).tobytes()).hexdigest()[:16]


def fresh_reference(case: Case) -> Reference:
    from references.solver import spectral, splitting  # SciPy is slow to import, and a cached reference needs none.

    problem, (t, *space) = case.definition.problem, case.definition.scoring_grid
    started = told = time.perf_counter()

    def tell(text: str) -> None:
        nonlocal told
        if time.perf_counter() - told > PROGRESS_SECONDS:
            told = time.perf_counter()
            logging.getLogger(__name__).info("solving %r: %s", case.name, text)

    try:
        solution, error = spectral.solve(problem, case.definition.counts, tell)
    except splitting.UnresolvedError as reason:
        raise InputError(f"the reference solver cannot resolve case {case.name!r}: {reason}") from None
    u = solution.on(case.definition.counts[1:])
    u[0] = problem.initial(*np.ix_(*space))
    if not np.abs(u).max() > 1e-8:
        raise InputError(f"case {case.name!r} is zero at every point that is scored, so it has no relative error")
    mass, energy = (
        _curve(solution, density, t) if density else None
        for density in (problem.equation.conserved, problem.equation.energy)
    )
    return Reference(
        t, space[0], u, error, time.perf_counter() - started, space[1] if space[1:] else None, mass, energy
    )


def _curve(solution: "Solution", density: Term, t: np.ndarray) -> np.ndarray:
    counts = tuple(2 * count + solution.problem.region.has_walls for count in solution.basis.counts)
    at_once = max(1, 2**19 // solution.basis.size)
    blocks = (slice(start, start + at_once) for start in range(0, len(t), at_once))
    return np.concatenate(
        [integral(solution.problem, density, t[block], solution.on(counts, block)) for block in blocks]
    )


def cache_path(case: Case) -> Path:
    sources = sorted(
        [*Path(__file__).parent.parent.rglob("*.py"), *Path(__file__).parent.parent.glob("equations/*.toml")]
    )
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
    write_arrays(path, {name: value for name, value in vars(reference).items() if value is not None})
    return reference
