"""What is measured of a solution on an even grid of times and positions, in NumPy float64."""

import numpy as np

from references.equations import terms
from references.equations.terms import AXES, Orders, Term
from references.problem import Problem
from references.region import Region

VANISHED = 1e-3
"""Once a solution has decayed below this share of its greatest size, errors are measured against that share."""


def relative_l2(u: np.ndarray, truth: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.norm(u - truth) / np.linalg.norm(truth))


def sizes_by_time(u: np.ndarray) -> np.ndarray:
    return np.linalg.norm(u.reshape(len(u), -1), axis=1)


def relative_l2_by_time(u: np.ndarray, truth: np.ndarray) -> np.ndarray:
    sizes = sizes_by_time(truth)
    return sizes_by_time(u - truth) / np.maximum(sizes, VANISHED * sizes.max())


def integral(problem: Problem, density: Term, t: np.ndarray, u: np.ndarray) -> np.ndarray:
    """At each of the times t, with spectral derivatives."""
    region = problem.region
    grid = np.ix_(t, *region.grid(u.shape[1:]))
    known = dict(zip(map(terms.coordinate, ("t", *AXES)), grid, strict=False))
    known |= {leaf: _derivative(region, u, leaf.detail[1]) for leaf in terms.leaves(density)}
    values = np.broadcast_to(terms.evaluate([density], known)[0], u.shape)
    for _ in region.ranges:
        values = np.trapezoid(values, dx=1 / (values.shape[-1] - 1)) if region.has_walls else values.mean(axis=-1)
    return region.size * values


def _derivative(region: Region, u: np.ndarray, orders: Orders) -> np.ndarray:
    for axis, (order, length) in enumerate(zip(orders, region.lengths, strict=False), start=1):
        if order:
            u = np.moveaxis(_along_last(region, np.moveaxis(u, axis, -1), order, length), -1, axis)
    return u


def _along_last(region: Region, u: np.ndarray, order: int, length: float) -> np.ndarray:
    count, is_fixed = u.shape[-1], region.boundary == "dirichlet"
    rise = (u[..., -1:] - u[..., :1]) * is_fixed
    if is_fixed:
        u = u - u[..., :1] - rise * np.linspace(0, 1, count)
    if region.has_walls:
        u = np.concatenate([u, u[..., -2:0:-1] * (-1 if is_fixed else 1)], axis=-1)
    wavenumbers = region.turn / length * np.arange(u.shape[-1] // 2 + 1)
    return np.fft.irfft((1j * wavenumbers) ** order * np.fft.rfft(u), u.shape[-1])[..., :count] + rise / length * (
        order == 1
    )
