"""Windows that size themselves: a quick sweep finds where the problem is hard, and a second one spends the budget so.

A sweep follows a schedule, which says how far in time it must be at each share of its budget. Each window gets about
the same number of steps, so windows are short where the schedule is slow, and a larger budget buys both more windows
and more steps for each.
"""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from methods.parts.calculus.formulas import evaluated
from methods.parts.control import choose
from methods.parts.marching import Outcome, Windows
from methods.parts.sampling import even_positions
from methods.parts.scene import Scene, Window, held_still
from references.equations import terms
from references.equations.equation import UNKNOWN
from references.problem import Problem

SCOUTS, FEWEST_STEPS, DEADLINE = 12, 4, 0.995


class Schedule(NamedTuple):
    """By each of the `times`, so much of the work is done."""

    times: jax.Array
    work: jax.Array


class Plan(NamedTuple):
    schedule: Schedule
    findings: Schedule
    """The schedule for the second sweep, as far as the first has got."""
    is_scouting: jax.Array
    done: jax.Array
    """The share of the sweep's work that lies before the window's end."""
    began: jax.Array
    due: jax.Array
    """The run's progress at the window's beginning and end."""
    steps: jax.Array
    """Of the run, before this window."""


@dataclass(frozen=True, kw_only=True)
class PacedWindows(Windows):
    """At most `count` windows. The first sweep has `scouting` of the budget, and up to twelve."""

    scouting: float
    patience: float
    """A window's steps, over the square root of the run's."""
    focus: float = 0.15
    """The second sweep's work in a stretch of time goes as the first's loss there, to this power."""
    grading: float = 3
    """The first sweep's windows grow geometrically from this many times the time in which u would change by itself."""
    onset: float = 2
    """Within the first of those, the second sweep's time goes as its work to one more than this power."""

    def first(self, problem: Problem) -> Window:
        space = [x[None] for x in even_positions(problem, 512)]
        formulas = [problem.equation.direct, terms.field(UNKNOWN)]
        rate, size = (jnp.std(each) for each in evaluated(formulas, held_still(problem), jnp.zeros((1, 1)), *space))
        haste = jnp.clip(jnp.nan_to_num(problem.end_time * rate / size / self.grading), 0.01, 1e6)
        work = jnp.linspace(0, 1, SCOUTS + 1)
        schedule = Schedule(problem.end_time * jnp.expm1(work * jnp.log1p(haste)) / haste, work)
        zero, none = jnp.zeros(()), jnp.zeros((), int)
        blank = Schedule(jnp.zeros(SCOUTS + 1), jnp.zeros(SCOUTS + 1))
        plan = Plan(schedule, blank, jnp.array(True), zero, zero, zero, none)
        return self._window_after(problem, Window(none - 1, zero, zero, plan), zero, zero)

    def after(self, finished: Scene, outcome: Outcome) -> Window:
        window, plan = finished.window, finished.window.plan
        later = jnp.arange(SCOUTS + 1) > window.number
        demand = jnp.clip(jnp.nan_to_num(outcome.loss, nan=1), 1e-30, 1) ** self.focus
        findings = Schedule(jnp.where(later, window.end, plan.findings.times), plan.findings.work + later * demand)
        plan = plan._replace(findings=findings, steps=plan.steps + finished.step)
        # So short a training gives a noisy loss, which is therefore shared with the neighbours.
        demands = jnp.pad(jnp.diff(findings.work), 1, "edge")
        shared = (demands[1:-1] > 0) * (demands[:-2] + 2 * demands[1:-1] + demands[2:])
        schedule = Schedule(findings.times, jnp.pad(jnp.cumsum(shared), (1, 0)) / shared.sum())
        zero = jnp.zeros(())
        second = plan._replace(schedule=schedule, is_scouting=jnp.array(False), done=zero)
        anew = Window(jnp.full_like(window.number, -1), zero, zero, second)
        last = choose(window.end >= finished.problem.end_time, anew, window._replace(plan=plan))
        return self._window_after(finished.problem, last, outcome.progress, outcome.progress / plan.steps)

    def is_last(self, problem: Problem, window: Window) -> jax.Array:
        return (window.end >= problem.end_time) & ~window.plan.is_scouting

    def progress_in(self, window: Window, progress: jax.Array) -> jax.Array:
        return (progress - window.plan.began) / (window.plan.due - window.plan.began)

    def _window_after(self, problem: Problem, last: Window, progress: jax.Array, per_step: ArrayLike) -> Window:
        plan, number = last.plan, last.number + 1
        left = jnp.maximum(jnp.where(plan.is_scouting, self.scouting, DEADLINE) - progress, 1e-9)
        effort = jnp.where(number == 0, self.first_effort, 1)
        wanted = jnp.floor(left / (self.patience * jnp.sqrt(per_step)) - effort + 1.5)
        slots = jnp.minimum(jnp.where(plan.is_scouting, SCOUTS - number, wanted), self.count - number)
        windows = jnp.maximum(jnp.minimum(slots, jnp.floor(left / (FEWEST_STEPS * per_step))), 1)
        done = plan.done + (1 - plan.done) / windows
        # A start's finest features die at once, so windows grow from very short ones.
        onset = jnp.minimum(done / plan.schedule.work[1], 1) ** self.onset
        end = jnp.where(windows == 1, problem.end_time, onset * jnp.interp(done, *reversed(plan.schedule)))
        due = progress + left * effort / (windows - 1 + effort)
        return Window(number, last.end, end, plan._replace(done=done, began=progress, due=due))
