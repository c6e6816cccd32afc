"""A region's waves at one resolution: Fourier modes, cosines between no-flux walls, or sines between fixed ends."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft, sparse

from references.equations.terms import Orders
from references.region import Region


@dataclass(frozen=True)
class Basis:
    """A spectrum is scaled so that it is the same at any resolution that holds it."""

    region: Region
    counts: tuple[int, ...]
    """Of points on each axis; all even."""

    @property
    def size(self) -> int:
        return math.prod(self.counts)

    @cached_property
    def points(self) -> tuple[np.ndarray, ...]:
        """They broadcast together. Between walls, they are the middles of the cells."""
        shares = ((np.arange(count) + 0.5 * self.region.has_walls) / count for count in self.counts)
        return np.ix_(
            *(left + (right - left) * share for (left, right), share in zip(self.region.ranges, shares, strict=True))
        )

    @cached_property
    def modes(self) -> tuple[np.ndarray, ...]:
        """The number of each wave, on each axis of a spectrum."""
        if self.region.has_walls:
            return np.ix_(*map(np.arange, self.counts))
        *whole, half = self.counts
        return np.ix_(*(fft.ifftshift(np.arange(count) - count // 2) for count in whole), np.arange(half // 2 + 1))

    @cached_property
    def reach(self) -> np.ndarray:
        """How far out each wave is, from 0 to 1 at the shortest."""
        shares = [np.abs(modes) / np.abs(modes).max() for modes in self.modes]
        return np.maximum(shares[0], shares[-1])

    def symbol(self, orders: Orders, analysing: bool = False) -> np.ndarray:
        """What a derivative multiplies a spectrum by: u's own, or if `analysing` one that then becomes u's kind."""
        factor = np.ones(())
        for order, modes, length, count in zip(orders, self.modes, self.region.lengths, self.counts, strict=False):
            power = (self.region.turn / length * modes) ** order * (-1) ** (order // 2)
            if order % 2 and self.region.has_walls:
                power = power * (1 if self._is_sine(order * analysing) else -1)
            elif order % 2:
                power = 1j * power * (np.abs(modes) < count // 2)
            factor = factor * power
        return factor

    def values(self, spectrum: np.ndarray, orders: Orders = (0, 0)) -> np.ndarray:
        """At the points, of a spectrum that has been multiplied by that derivative's symbol."""
        if not self.region.has_walls:
            return (
                np.fft.irfft(spectrum, norm="forward") if spectrum.ndim == 1 else fft.irfft2(spectrum, norm="forward")
            )
        for axis, order in enumerate(orders[: spectrum.ndim]):
            if self._is_sine(order):
                spectrum = fft.idst(np.roll(spectrum * (self.modes[axis] > 0), -1, axis), axis=axis, norm="forward")
            else:
                spectrum = fft.idct(spectrum, axis=axis, norm="forward")
        return spectrum

    def spectrum(self, values: np.ndarray, orders: Orders = (0, 0)) -> np.ndarray:
        """Of values whose derivative of these orders is of u's kind."""
        if not self.region.has_walls:
            return np.fft.rfft(values, norm="forward") if values.ndim == 1 else fft.rfft2(values, norm="forward")
        for axis, order in enumerate(orders[: values.ndim]):
            if self._is_sine(order):
                values = np.roll(fft.dst(values, axis=axis, norm="forward"), 1, axis) * (self.modes[axis] > 0)
            else:
                values = fft.dct(values, axis=axis, norm="forward")
        return values

    def made_real(self, spectrum: np.ndarray) -> np.ndarray:
        """In place. The waves along x are held twice, and a difference that rounding leaves could grow unchecked."""
        if spectrum.ndim > 1 and not self.region.has_walls:
            spectrum[:, 0] = (spectrum[:, 0] + spectrum[-self.modes[0][:, 0], 0].conj()) / 2
        return spectrum

    def taken_from(self, other: "Basis", spectrum: np.ndarray) -> np.ndarray:
        """The waves of another resolution that this one holds too."""
        most = [
            min(np.abs(own).max(), np.abs(theirs).max()) for own, theirs in zip(self.modes, other.modes, strict=True)
        ]
        shared = np.ix_(
            *(modes.ravel()[np.abs(modes.ravel()) < limit] for modes, limit in zip(self.modes, most, strict=True))
        )
        taken = np.zeros(self.reach.shape, spectrum.dtype)
        taken[shared] = spectrum[shared]
        return taken

    def sampled(self, spectra: np.ndarray, counts: tuple[int, ...]) -> np.ndarray:
        """u on `region.grid(counts)`, for each of a stack of spectra."""
        values = spectra
        for axis, (modes, count) in enumerate(zip(self.modes, counts, strict=True), start=1):
            numbers, period = modes.ravel(), 2 * (count - 1) if self.region.has_walls else count
            is_half = self.region.has_walls or axis == len(counts)
            # On an even grid, waves whose numbers differ by its period are one wave.
            weights = np.where(is_half & (numbers > 0), 2.0, 1)
            folding = sparse.csr_array((weights, (numbers % period, np.arange(len(numbers)))), (period, len(numbers)))
            moved = np.moveaxis(values, axis, 0)
            summed = fft.ifft(folding @ moved.reshape(len(numbers), -1), axis=0, norm="forward")[:count]
            summed = (summed.imag if self._is_sine(0) else summed.real) if is_half else summed
            values = np.moveaxis(summed.reshape(count, *moved.shape[1:]), 0, axis)
        return np.ascontiguousarray(values)

    def at(self, spectra: np.ndarray, *space: np.ndarray) -> np.ndarray:
        """As `sampled`, but on the grid of any positions, and slower."""
        values = spectra
        for axis, (modes, x, (left, right)) in enumerate(zip(self.modes, space, self.region.ranges, strict=True), 1):
            numbers, is_half = modes.ravel(), self.region.has_walls or axis == len(space)
            table = np.exp(1j * self.region.turn * np.outer((x - left) / (right - left), numbers))
            summed = np.tensordot(table * np.where(is_half & (numbers > 0), 2, 1), values, (1, axis))
            summed = (summed.imag if self._is_sine(0) else summed.real) if is_half else summed
            values = np.moveaxis(summed, 0, axis)
        return values

    def _is_sine(self, order: int) -> bool:
        return (self.region.boundary == "dirichlet") != (order % 2 == 1)
