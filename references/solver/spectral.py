"""A Fourier spectral solver in float64, with fourth-order exponential time differencing (Krogstad 2005).

A first pass chooses the steps by bisection, and the modes by what falls outside them. Each further pass halves
every step and changes the number of modes, until the difference between two passes shows the error to be small.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np

from references.problem import Problem

TOLERANCE = 1e-10
STEP_TOLERANCE = 4e-9
MIN_MODES = 128
MAX_MODES = 16_384
MAX_WORK = 2e8
"""Steps × (modes + 500), over all passes; the 500 stands for the fixed cost of a step."""
MAX_BISECTIONS = 40
# Halving the steps divides the error by 16, or by 8 where stiffness costs an order. Assume the worse.
ERROR_RATIO = 8
NEGLIGIBLE = 1e-12
CHECK_EVERY = 8
"""Steps of the first pass between looks at what falls outside the modes."""
FINE_POINTS, GOLDEN_SECTION = 4 * MAX_MODES, 0.381966


class UnresolvedError(Exception):
    """The solver cannot reach its tolerance on this problem within its limits."""


class _TooFewModesError(Exception):
    pass


class Stepper:
    """ETDRK4 on the Fourier coefficients of u."""

    def __init__(self, problem: Problem, modes: int) -> None:
        self.problem, self.modes = problem, modes
        wavenumbers = 2 * np.pi / problem.length * np.arange(modes // 2 + 1)
        self.diffusion = -problem.kappa * wavenumbers**2
        self.linear = self.diffusion * problem.alpha * wavenumbers**2
        self.coefficients = functools.cache(self._coefficients)

    def start(self) -> np.ndarray:
        x = np.linspace(*self.problem.domain, self.modes, endpoint=False)
        return np.fft.rfft(self.problem.initial(x), norm="forward")

    def misses_start(self) -> bool:
        """A wave that is too fine for the grid looks like a coarse one on it, but not between its points."""
        spectrum, turn = self.start(), 2 * np.pi * GOLDEN_SECTION / FINE_POINTS
        between = np.fft.irfft(spectrum * np.exp(1j * turn * np.arange(len(spectrum))), FINE_POINTS, norm="forward")
        x = self.problem.domain[0] + self.problem.length * (np.arange(FINE_POINTS) + GOLDEN_SECTION) / FINE_POINTS
        u = self.problem.initial(x)
        return not np.abs(between - u).max() <= min(TOLERANCE, 1e-6 * np.ptp(u) + 1e-14 * np.abs(u).max())

    def spill(self, spectrum: np.ndarray) -> float:
        """The largest wave that the nonlinear term would raise beyond the last mode.

        The last modes alone do not show it: a symmetric solution leaves most of them empty.
        """
        problem, beyond = self.problem, slice(len(spectrum), None)
        u = np.fft.irfft(spectrum, 4 * self.modes, norm="forward")
        forcing = np.abs(np.fft.rfft(problem.bulk_potential(u), norm="forward")[beyond])
        squares = (2 * np.pi / problem.length * np.arange(2 * self.modes + 1)[beyond]) ** 2
        rates = problem.kappa * squares * (1 - problem.alpha * squares)
        response = problem.kappa * squares * np.expm1(rates * problem.end_time) / rates
        return float((forcing * np.fmin(response, 1000)).max())

    def step(self, spectrum: np.ndarray, dt: float) -> np.ndarray:
        whole, half, half1, half2, phi1, phi2, phi3 = self.coefficients(dt)
        start = self._nonlinear(spectrum)
        midpoint, end = half * spectrum + half1 * start, whole * spectrum + phi1 * start
        # Each stage is the change in the nonlinear term since the start.
        second = self._nonlinear(midpoint) - start
        third = self._nonlinear(midpoint + 2 * half2 * second) - start
        fourth = self._nonlinear(end + 2 * phi2 * third) - start
        middle = second + third
        return end + phi2 * (2 * middle - fourth) + 4 * phi3 * (fourth - middle)

    def _nonlinear(self, spectrum: np.ndarray) -> np.ndarray:
        u = np.fft.irfft(spectrum, norm="forward")
        return self.diffusion * np.fft.rfft(self.problem.bulk_potential(u), norm="forward")

    def _coefficients(self, dt: float) -> list[np.ndarray]:
        whole, half = _phi_functions(dt * self.linear), _phi_functions(dt / 2 * self.linear)
        real = [whole[0], half[0], *(dt / 2 * phi for phi in half[1:3]), *(dt * phi for phi in whole[1:])]
        return [values.astype(complex) for values in real]  # Or NumPy would convert them at every step.


def _phi_functions(z: np.ndarray) -> list[np.ndarray]:
    """φ₀ to φ₃, where φ₀ = exp z and φₖ₊₁ = (φₖ − 1/k!)/z; by their series where that would cancel."""
    small = np.abs(z) < 1
    phis = [np.exp(z)]
    for k in range(1, 4):
        series = np.polyval([1 / math.factorial(n + k) for n in range(18, -1, -1)], np.where(small, z, 0))
        phis.append(np.where(small, series, (phis[-1] - 1 / math.factorial(k - 1)) / np.where(small, 1, z)))
    return phis


@dataclass
class _Allowance:
    work: float = MAX_WORK

    def spend(self, steps: int, modes: int) -> None:
        self.work -= steps * (modes + 500)
        if self.work < 0:
            raise UnresolvedError(
                f"an error under {TOLERANCE:g} takes more time steps than the solver's limit: "
                "the case is too stiff, too long, or too sensitive to rounding"
            )


def solve(problem: Problem, times: int) -> tuple[np.ndarray, float]:
    """The spectra of u at equally spaced times (both ends in), and u's estimated error."""
    modes, allowance = MIN_MODES, _Allowance()
    while modes <= MAX_MODES:
        try:
            with np.errstate(all="ignore"):
                return _refine(problem, modes, times, allowance)
        except _TooFewModesError:
            modes *= 2
    raise UnresolvedError(
        f"it needs more than the limit of {MAX_MODES:,} Fourier modes: the interfaces are too thin, "
        "or the initial condition is not smooth (across the ends of the domain, too)"
    )


def _refine(problem: Problem, modes: int, times: int, allowance: _Allowance) -> tuple[np.ndarray, float]:
    steppers = Stepper(problem, modes), Stepper(problem, modes * 9 // 8)
    if steppers[0].misses_start():
        raise _TooFewModesError
    spectra, mesh = _adaptive_pass(steppers[0], times, allowance)
    u, change, halvings = sample(spectra, 2 * modes), np.inf, 0
    while True:
        halvings += 1
        allowance.spend(2**halvings * sum(map(len, mesh)), modes)
        spectra = _divided_pass(steppers[halvings % 2], mesh, 2**halvings)
        truncation = 2 * np.abs(spectra[:, -modes // 32 :]).sum(axis=1).max()
        if truncation > TOLERANCE / 10:
            raise _TooFewModesError
        coarse, u = u, sample(spectra, 2 * modes)
        last_change, change = change, np.abs(u - coarse).max()
        gain = min(last_change / max(change, 1e-300), ERROR_RATIO)
        error = float(change / max(gain - 1, 1) + truncation)
        if error < TOLERANCE:
            return spectra, error
        if not gain > 1.5:
            raise UnresolvedError(f"the case amplifies rounding errors to {change:.0e}, over {TOLERANCE:g}")


def _adaptive_pass(stepper: Stepper, times: int, allowance: _Allowance) -> tuple[np.ndarray, list[list[float]]]:
    """The spectra at each time, and the steps that led from each time to the next."""
    interval = stepper.problem.end_time / (times - 1)
    spectrum = stepper.start()
    spectra, mesh, level = [spectrum], [], 0
    for _ in range(times - 1):
        steps: list[float] = []
        done = 0  # Steps of the present size, interval / 2**level.
        while done < 2**level:
            tail = np.abs(spectrum[-stepper.modes // 32 :]).max()
            if tail > NEGLIGIBLE or (len(steps) % (2 * CHECK_EVERY) == 0 and stepper.spill(spectrum) > NEGLIGIBLE):
                raise _TooFewModesError
            allowance.spend(3, stepper.modes)
            dt = interval / 2**level
            halved = stepper.step(stepper.step(spectrum, dt / 2), dt / 2)
            error = np.abs(halved - stepper.step(spectrum, dt)).sum()
            if not error < 32 * STEP_TOLERANCE:
                if level == MAX_BISECTIONS:
                    raise UnresolvedError("no time step is small enough: the case is too stiff")
                level, done = level + 1, 2 * done
                continue
            spectrum, done = halved, done + 1
            steps += [dt / 2, dt / 2]
            if error < STEP_TOLERANCE and level > 0 and done % 2 == 0:
                level, done = level - 1, done // 2
        spectra.append(spectrum)
        mesh.append(steps)
    return np.array(spectra), mesh


def _divided_pass(stepper: Stepper, mesh: list[list[float]], parts: int) -> np.ndarray:
    spectra = [spectrum := stepper.start()]
    for steps in mesh:
        for dt in steps:
            for _ in range(parts):
                spectrum = stepper.step(spectrum, dt / parts)
        spectra.append(spectrum)
    return np.array(spectra)


def sample(spectra: np.ndarray, positions: int) -> np.ndarray:
    """u at equally spaced positions, without the right end."""
    stride = -(-2 * spectra.shape[1] // positions)
    return np.fft.irfft(spectra, stride * positions, norm="forward")[:, ::stride]
