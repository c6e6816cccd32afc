"""A Fourier spectral solver in float64, with fourth-order exponential time differencing (Krogstad 2005).

A first pass chooses the steps by bisection, and the modes by the tail of the spectrum. Each further pass halves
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


def solve(problem: Problem, times: int, positions: int) -> tuple[np.ndarray, float]:
    """u at equally spaced times (both ends in) and positions (right end out), and its estimated error."""
    modes, allowance = MIN_MODES, _Allowance()
    while modes <= MAX_MODES:
        try:
            with np.errstate(all="ignore"):
                return _refine(problem, modes, times, positions, allowance)
        except _TooFewModesError:
            modes *= 2
    raise UnresolvedError(
        f"it needs more than the limit of {MAX_MODES:,} Fourier modes: the interfaces are too thin, "
        "or the initial condition is not smooth (across the ends of the domain, too)"
    )


def _refine(
    problem: Problem, modes: int, times: int, positions: int, allowance: _Allowance
) -> tuple[np.ndarray, float]:
    steppers = Stepper(problem, modes), Stepper(problem, modes * 9 // 8)
    spectra, mesh = _adaptive_pass(steppers[0], times, allowance)
    u, change, halvings = _sample(spectra, positions), np.inf, 0
    while True:
        halvings += 1
        allowance.spend(2**halvings * sum(map(len, mesh)), modes)
        spectra = _divided_pass(steppers[halvings % 2], mesh, 2**halvings)
        truncation = 2 * np.abs(spectra[:, -modes // 32 :]).sum(axis=1).max()
        if truncation > TOLERANCE / 10:
            raise _TooFewModesError
        coarse, u = u, _sample(spectra, positions)
        last_change, change = change, np.abs(u - coarse).max()
        gain = min(last_change / max(change, 1e-300), ERROR_RATIO)
        error = float(change / max(gain - 1, 1) + truncation)
        if error < TOLERANCE:
            return u, error
        if not gain > 1.5:
            raise UnresolvedError(f"the case amplifies rounding errors to {change:.0e}, over {TOLERANCE:g}")


def _adaptive_pass(stepper: Stepper, times: int, allowance: _Allowance) -> tuple[np.ndarray, list[list[float]]]:
    """The spectra at each time, and the steps that led from each time to the next."""
    interval = stepper.problem.end_time / (times - 1)
    spectrum = stepper.start()
    spectra, mesh, level = [spectrum], [], 0
    for _ in range(times - 1):
        done, steps = 0, []  # `done` counts steps of the present size, interval / 2**level.
        while done < 2**level:
            if np.abs(spectrum[-stepper.modes // 32 :]).max() > 1e-12:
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


def _sample(spectra: np.ndarray, positions: int) -> np.ndarray:
    stride = -(-2 * spectra.shape[1] // positions)
    return np.fft.irfft(spectra, stride * positions, norm="forward")[:, ::stride]
