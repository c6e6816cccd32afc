"""Starts that are sums of a region's own waves: seeded noise, and the curve or surface through given samples."""

import hashlib
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from references.region import Region

MAX_NOISE_MODES = (512, 64)
"""On a line, and on the plane."""


@dataclass(frozen=True, eq=False)
class Series:
    region: Region
    weights: np.ndarray
    """Of `waves`, on each axis."""
    ends: tuple[float, float] = (0, 0)
    """Of a straight line that is added."""

    def __call__(self, *space: Any) -> Any:
        library = space[0].__array_namespace__()
        shares = [(x - left) / (right - left) for x, (left, right) in zip(space, self.region.ranges, strict=True)]
        tables = [waves(self.region, share, count) for share, count in zip(shares, self.weights.shape, strict=True)]
        values = tables[0] @ library.asarray(self.weights, dtype=tables[0].dtype)
        if len(space) > 1:
            return library.einsum("...j,...j->...", values, tables[1])
        return values + self.ends[0] + (self.ends[1] - self.ends[0]) * shares[0]


def waves(region: Region, shares: Any, count: int) -> Any:
    """On a new last axis: cos kθ from k = 0; sin kθ from k = 1; or, if periodic, 1, sin θ, cos θ, sin 2θ and so on."""
    library, index = shares.__array_namespace__(), np.arange(count)
    orders = {"periodic": (index + 1) // 2, "no-flux": index, "dirichlet": index + 1}[region.boundary]
    is_sine = index % 2 if region.boundary == "periodic" else np.full(count, region.boundary == "dirichlet")
    turns, lags = (library.asarray(part, dtype=shares.dtype) for part in (region.turn * orders, np.pi / 2 * is_sine))
    return library.cos(shares[..., None] * turns - lags)


def noise(region: Region, modes: float, seed: float) -> Series:
    """Normal weights up to that mode on each axis, with zero mean and a root mean square of 1."""
    most = MAX_NOISE_MODES[len(region.ranges) - 1]
    if not (modes.is_integer() and seed.is_integer() and 1 <= modes <= most and seed >= 0):
        raise ValueError(f"noise(MODES, SEED) takes from 1 to {most} modes, and a whole seed from 0")
    count = {"periodic": 2 * int(modes) + 1, "no-flux": int(modes) + 1, "dirichlet": int(modes)}[region.boundary]
    shape = (count,) * len(region.ranges)
    weights = np.reshape([_normal(int(seed), place) for place in np.ndindex(shape)], shape)
    if region.boundary == "dirichlet":
        means, squares = (1 + (-1.0) ** np.arange(count)) / (np.pi * np.arange(1, count + 1)), np.full(count, 0.5)
        weights = weights - means * (weights @ means) / (means @ means)
        if count == 1:
            raise ValueError("between fixed ends, noise needs at least 2 modes")
    else:
        squares = np.where(np.arange(count), 0.5, 1)
        weights.flat[0] = 0
    return Series(region, weights / np.sqrt(np.sum(weights**2 * math.prod(np.ix_(*[squares] * len(shape))))))


def through(region: Region, samples: np.ndarray) -> Series:
    """The samples lie on `region.grid`."""
    if region.boundary == "dirichlet":
        count, shares = len(samples) - 2, np.linspace(0, 1, len(samples))
        bend = samples - samples[0] - (samples[-1] - samples[0]) * shares
        return Series(region, 2 / (count + 1) * bend @ waves(region, shares, count), (samples[0], samples[-1]))
    for axis, count in enumerate(samples.shape):
        shares = np.linspace(0, 1, count, endpoint=region.has_walls)
        table, share_of_each = waves(region, shares, count + (not region.has_walls and count % 2 == 0)), np.ones(count)
        share_of_each[[0, -1]] = 0.5 if region.has_walls else 1
        # The waves are orthogonal on the grid, but for the shortest sine, which vanishes on it.
        sizes = share_of_each @ table**2
        fit = table * share_of_each[:, None] / np.where(sizes > 1e-6, sizes, np.inf)
        samples = np.moveaxis(np.tensordot(fit, samples, (0, axis)), 0, axis)
    return Series(region, samples)


def _normal(seed: int, place: tuple[int, ...]) -> float:
    """From a hash by Box and Muller's formula, since a library's generator may change between releases."""
    digest = hashlib.sha256(" ".join(map(str, (seed, *place))).encode()).digest()
    first, second = ((int.from_bytes(digest[start : start + 6]) + 0.5) / 2**48 for start in (0, 6))
    return math.sqrt(-2 * math.log(first)) * math.cos(2 * math.pi * second)
