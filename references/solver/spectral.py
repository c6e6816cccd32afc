"""The spectral solver, in float64: how fine to solve, and how wrong the result may be.

A pilot chooses the steps by bisection, and the modes by the tail of the spectrum. Passes on those steps then add
modes until the result stops changing, and further passes halve every step. The changes give the error. Limits are
counted in work, not in seconds, so that every machine stops at the same solution.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from references.problem import Problem
from references.solver.basis import Basis
from references.solver.projection import projections
from references.solver.splitting import Split, UnresolvedError, stiff_part
from references.solver.stepping import Stepper, straight_part

TOLERANCE = 1e-10
GOOD_ENOUGH, WORST_ERROR = 1e-5, 1e-4
"""Beyond its usual work, the solver goes on only for the first. It refuses an error over the second."""
MAX_BISECTIONS, GRADING = 40, 14
# Halving the steps divides the error by 16, or by 8 where stiffness costs an order. Assume the worse.
ERROR_RATIO = 8
STEP_OVERHEAD = 700
"""A step's fixed cost, in points."""

Progress = Callable[[str], None]
Mesh = list[list[float]]
"""The steps that lead from each time to the next."""


class Effort(NamedTuple):
    points: tuple[int, ...]
    """The resolutions to try, along the longer axis."""
    pilot_points: int
    tail: float
    step_error: float
    space_error: float
    """No modes are added for an error below this."""
    usual_work: float
    most_work: float
    """Steps × (points + STEP_OVERHEAD), over all passes."""


ON_A_LINE = Effort(
    tuple(factor * 2**power for power in range(6, 14) for factor in (2, 3))[:-1],
    8192,
    2e-11,
    2e-8,
    TOLERANCE / 2,
    1.2e8,
    6e8,
)
ON_THE_PLANE = Effort((32, 48, 64, 96, 128, 192, 256, 320, 384, 512, 640, 768), 384, 2e-6, 2e-5, 1e-9, 4.5e8, 1.5e9)


@dataclass(frozen=True)
class Solution:
    problem: Problem
    basis: Basis
    spectra: np.ndarray
    """At equally spaced times, with both ends."""

    def on(self, counts: tuple[int, ...], times: slice = slice(None)) -> np.ndarray:
        """u on `region.grid(counts)`."""
        line = straight_part(self.problem, self.problem.region.grid(counts)[0]).get((0, 0), 0)
        return self.basis.sampled(self.spectra[times], counts) + line


def solve(
    problem: Problem, counts: tuple[int, ...], progress: Progress = lambda _: None, effort: Effort | None = None
) -> tuple[Solution, float]:
    """The solution, and its largest error on the grid of these counts of times and positions, after t = 0."""
    with np.errstate(all="ignore"):
        return _Solver(problem, counts, progress, effort or (ON_A_LINE, ON_THE_PLANE)[problem.dimensions - 1]).solve()


class _Solver:
    def __init__(self, problem: Problem, counts: tuple[int, ...], progress: Progress, effort: Effort) -> None:
        self.problem, self.counts, self.progress, self.effort = problem, counts, progress, effort
        self.interval, self.work, self.passes = problem.end_time / (counts[0] - 1), 0.0, 0
        self.split, self.starts = Split.of(problem), projections(problem)
        coarse = Stepper(problem, self._basis(4), self.split, {})
        start = coarse.known(self._smoothed_start(coarse.basis), coarse.readings([problem.equation.direct]))
        self.stiff = stiff_part(problem, self.split, start)

    def solve(self) -> tuple[Solution, float]:
        rung, mesh = self._pilot()
        rung, solution, space_error = self._refine_in_space(rung, mesh)
        solution, time_error = self._refine_in_time(rung, mesh, solution, space_error)
        error = space_error + time_error + self._left_out(rung)
        if not error <= WORST_ERROR:
            cause = (
                "it needs more Fourier modes than the limit, as a jump does"
                if space_error > time_error
                else "it is too stiff or too long"
            )
            raise UnresolvedError(
                f"its error is {error:.0e}, over the limit of {WORST_ERROR:g}: {cause}, or it amplifies rounding errors"
            )
        return solution, float(error)

    def _pilot(self) -> tuple[int, Mesh]:
        effort = self.effort
        most = effort.points.index(effort.pilot_points)
        rung = next((rung for rung in range(most) if self._left_out(rung) < effort.tail), most)
        stepper, mesh, level = self._stepper(rung), [], 0
        spectrum = stepper.basis.taken_from(*self.starts[0])
        for index in range(self.counts[0] - 1):
            self._tell("choosing steps", index, stepper)
            steps: list[float] = []
            done = 0  # Steps of the present size, interval / 2**level.
            while done < 2**level:
                self.work += 3 * (stepper.basis.size + STEP_OVERHEAD)
                if level > MAX_BISECTIONS or self.work > effort.most_work / 2:
                    raise UnresolvedError(
                        f"it needs ever more time steps near t = {index * self.interval:.3g}: the solution blows up, "
                        "or the case is too stiff or too long"
                    )
                dt = self.interval / 2**level
                t = index * self.interval + done * dt
                halved = stepper.step(stepper.step(spectrum, t, dt / 2), t + dt / 2, dt / 2)
                error = np.abs(halved - stepper.step(spectrum, t, dt)).sum()
                if not error < 32 * effort.step_error:
                    level, done = level + 1, 2 * done
                    continue
                # A rough start has a tail at first, which no number of modes would end.
                if rung < most and (index or done + 1 == 2**level) and _tail(stepper.basis, halved[None]) > effort.tail:
                    rung, coarser, stepper = rung + 1, stepper.basis, self._stepper(rung + 1)
                    halved = stepper.basis.taken_from(coarser, halved)
                spectrum, done = halved, done + 1
                steps.append(dt)
                if error < effort.step_error and level > 0 and done % 2 == 0:
                    level, done = level - 1, done // 2
            mesh.append(steps)
        if _tail(stepper.basis, stepper.basis.taken_from(*self.starts[0])[None]) > 1e-13:
            # A kink is smoothed on every scale of time, and halving one step would gain almost nothing.
            mesh[0][:1] = [mesh[0][0] / 2 ** min(depth, GRADING) for depth in range(GRADING + 1, 0, -1)]
        return rung, mesh

    def _refine_in_space(self, rung: int, mesh: Mesh) -> tuple[int, Solution, float]:
        coarse, change = self._pass(rung, mesh, 1), math.inf
        while True:
            fine = self._pass(rung + 1, mesh, 1)
            last_change, change = change, self._change(coarse, fine)
            if change == math.inf and self._affords(rung + 1, mesh, 4, change):
                # The pilot took each step as two halves, and whole ones may be unstable.
                mesh[:] = [[dt / 2 for dt in steps for _ in range(2)] for steps in mesh]
                coarse = self._pass(rung, mesh, 1)
                continue
            # With no tail, the change is amplified rounding, which more modes would not mend.
            is_noise = (
                _tail(fine.basis, fine.spectra[1:]) + self._left_out(rung) < change / 1e3
                and last_change / 2 < change < GOOD_ENOUGH
            )
            # If the error falls only in proportion to the spacing, the coarse pass's is this many times the change.
            factor = 1 / (1 - coarse.basis.counts[0] / fine.basis.counts[0])
            if factor * change + self._left_out(rung) < self.effort.space_error or is_noise:
                return rung, coarse, factor * max(change, last_change if is_noise else 0)
            error = (factor - 1) * change
            # The passes that halve the steps must still be paid for.
            if rung + 2 == len(self.effort.points) or not self._affords(rung + 2, mesh, 1 + 6, error):
                return rung + 1, fine, error
            rung, coarse = rung + 1, fine

    def _refine_in_time(self, rung: int, mesh: Mesh, coarse: Solution, space_error: float) -> tuple[Solution, float]:
        """Richardson's extrapolation from each two passes cancels the error of fourth order."""
        best, change, parts = coarse, math.nan, 1
        while True:
            fine = self._pass(rung, mesh, parts := 2 * parts)
            last, best = best, replace(fine, spectra=fine.spectra + (fine.spectra - coarse.spectra) / 15)
            last_change, change = change, self._change(last, best)
            gain = 1.5 if parts == 2 else min(last_change / max(change, 1e-300), ERROR_RATIO)
            # Doubled, as the next halving may gain less than the last did.
            error = change * min(2 / max(gain - 1, 0.5), 2)
            is_enough = error + space_error < TOLERANCE or error < space_error / 2
            # One change alone does not show how fast the error falls.
            if is_enough or gain < 1.5 or not self._affords(rung, mesh, 2 * parts, error if parts > 2 else math.inf):
                return best, error
            coarse = fine

    def _pass(self, rung: int, mesh: Mesh, parts: int) -> Solution:
        stepper, self.passes = self._stepper(rung), self.passes + 1
        self.work += self._cost(rung, mesh, parts)
        spectra = [spectrum := stepper.basis.taken_from(*self.starts[self.passes % 2])]
        for index, steps in enumerate(mesh):
            self._tell(f"pass {self.passes}", index, stepper)
            t = index * self.interval
            for dt in steps:
                for part in range(parts):
                    spectrum = stepper.step(spectrum, t + part * dt / parts, dt / parts)
                t += dt
            spectra.append(spectrum)
        return Solution(self.problem, stepper.basis, np.array(spectra))

    def _change(self, coarse: Solution, fine: Solution) -> float:
        later = slice(1, None)
        change = np.abs(fine.on(self.counts[1:], later) - coarse.on(self.counts[1:], later)).max()
        return float(change) if np.isfinite(change) else math.inf

    def _left_out(self, rung: int) -> float:
        """What would remain, by the first time that is scored, of the start's waves that this resolution lacks."""
        (basis, spectrum), own = self.starts[0], self._basis(rung)
        dropped = np.abs(spectrum - basis.taken_from(own, own.taken_from(basis, spectrum)))
        linear = (*self.split.linear.items(), *self.stiff.items())
        rates = sum(factor * basis.symbol(orders).real for orders, factor in linear)
        surviving = dropped * np.exp(np.minimum(np.maximum(rates * self.interval, rates * self.problem.end_time), 30))
        return 2 * float(surviving[dropped > 1e-15 * np.abs(spectrum).max()].sum())

    def _smoothed_start(self, basis: Basis) -> np.ndarray:
        """By Fejér's weights, so that it stays within the start's range."""
        weights = math.prod(1 - np.abs(modes) / np.abs(modes).max() for modes in basis.modes)
        return weights * basis.taken_from(*self.starts[0])

    def _affords(self, rung: int, mesh: Mesh, parts: int, error: float) -> bool:
        limit = self.effort.usual_work if error < GOOD_ENOUGH else self.effort.most_work
        return self.work + self._cost(rung, mesh, parts) <= limit

    def _cost(self, rung: int, mesh: Mesh, parts: int) -> float:
        return parts * sum(map(len, mesh)) * (self._basis(rung).size + STEP_OVERHEAD)

    def _basis(self, rung: int) -> Basis:
        region, points = self.problem.region, self.effort.points[rung]
        shares = (max(length / max(region.lengths), 0.25) for length in region.lengths)
        return Basis(region, tuple(4 * math.ceil(points * share / 4) for share in shares))

    def _stepper(self, rung: int) -> Stepper:
        return Stepper(self.problem, self._basis(rung), self.split, self.stiff)

    def _tell(self, doing: str, index: int, stepper: Stepper) -> None:
        self.progress(
            f"{doing} on {' × '.join(map(str, stepper.basis.counts))} points, {index / (self.counts[0] - 1):.0%}"
        )


def _tail(basis: Basis, spectra: np.ndarray) -> float:
    return 2 * float(np.abs(spectra[:, basis.reach > 0.9]).sum(axis=1).max())
