"""What is measured of a solution on the scoring grid, in NumPy float64."""

import numpy as np

from references.problem import Problem

VANISHED = 1e-3
"""Once a solution has decayed below this share of its greatest size, errors are measured against that share."""


def relative_l2(u: np.ndarray, truth: np.ndarray, axis: int | None = None) -> np.ndarray:
    return np.asarray(np.linalg.norm(u - truth, axis=axis) / np.linalg.norm(truth, axis=axis))


def mass(problem: Problem, u: np.ndarray) -> np.ndarray:
    """∫u dx at each time."""
    return problem.length * u.mean(axis=-1)


def energy(problem: Problem, u: np.ndarray) -> np.ndarray:
    """∫ α/2 u_x² + (u² − 1)²/4 dx at each time, with a spectral u_x."""
    positions = u.shape[-1]
    wavenumbers = 2 * np.pi * np.fft.rfftfreq(positions, problem.length / positions)
    u_x = np.fft.irfft(1j * wavenumbers * np.fft.rfft(u), positions)
    return problem.length * problem.energy_density(u, u_x).mean(axis=-1)


def relative_l2_by_time(u: np.ndarray, truth: np.ndarray) -> np.ndarray:
    sizes = np.linalg.norm(truth, axis=1)
    return np.linalg.norm(u - truth, axis=1) / np.maximum(sizes, VANISHED * sizes.max())
