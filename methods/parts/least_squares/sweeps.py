"""Training: sweeps over the time span, window by window, each sweep more exacting than the one before.

The first sweep is paced to end within the budget. A later one replaces it only as far as it has got, so there is a
prediction for all times whenever the budget ends.
"""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from methods.parts.control import choose, pick, when
from methods.parts.interface import Info, Span, Stop
from methods.parts.least_squares import pacing
from methods.parts.least_squares.archive import Archive
from methods.parts.least_squares.network import WarpedFourierNet
from methods.parts.least_squares.objective import Objective
from methods.parts.least_squares.pacing import Pacing
from methods.parts.least_squares.window import Window

SETBACK = 30
"""A sweep starts again if a window's error in space is this many times the last sweep's worst."""
UNSEEN_LIMIT = 1e-5
"""Training has converged only if no window of a sweep at the tightest tolerance errs by more between its positions."""


class Sweep(NamedTuple):
    number: jax.Array
    effort: jax.Array
    cost: jax.Array
    """The steps taken so far."""
    worst: jax.Array
    """The largest error in space so far, or the tolerance if that is larger."""
    worst_before: jax.Array
    unseen: jax.Array
    """The largest error so far on positions that were not trained on."""


class State(NamedTuple):
    window: Window
    opening: Window
    """The first window as last trained, from which the next sweep starts."""
    sweep: Sweep
    archive: Archive
    loss: jax.Array
    converged: jax.Array


@dataclass(frozen=True)
class Sweeps:
    network: WarpedFourierNet
    objective: Objective
    pacing: Pacing
    capacity: int

    def init(self, key: jax.Array) -> State:
        window = Window.first(self.objective, self.network.init(key, jnp.zeros(1))["params"])
        archive = Archive.holding(window.fit.weights, window.end, self.capacity)
        none, zero = jnp.zeros((), int), jnp.zeros(())
        sweep = Sweep(none, jnp.ones(()), none, zero, zero, zero)
        return State(window, window, sweep, archive, zero, jnp.zeros((), bool))

    def advance(self, state: State, span: Span) -> tuple[State, Info]:
        budget = span.steps / jnp.maximum(span.end - span.start, 1e-12)

        def step(carry: tuple[State, jax.Array]) -> tuple[State, jax.Array]:
            state, taken = carry
            steps_left = budget * jnp.maximum(pacing.DEADLINE - span.progress(taken + 1), 0)
            return self._step(state, budget, steps_left), taken + 1

        def going(carry: tuple[State, jax.Array]) -> jax.Array:
            return (carry[1] < span.steps) & ~carry[0].converged

        state, taken = jax.lax.while_loop(going, step, (state, jnp.zeros_like(span.steps)))
        return state, Info(
            steps=taken,
            losses={"total": state.loss, "equation": state.loss},
            window=state.window.number,
            stop=jnp.where(state.converged, Stop.CONVERGED.value, Stop.RUNNING.value),
            arrays={"times": state.window.start + state.window.length * self.objective.times.nodes[1:]},
        )

    def predict(self, state: State, t: jax.Array, x: jax.Array) -> jax.Array:
        problem = self.objective.problem
        angles = 2 * np.pi * (x - problem.domain[0]) / problem.length

        def at(time: jax.Array) -> jax.Array:
            weights, tau = state.archive.at(time)
            outputs = jnp.asarray(self.network.apply({"params": weights}, angles))
            return outputs @ self.objective.times.interpolation(tau)

        return jax.lax.map(at, t)

    def _step(self, state: State, budget: jax.Array, steps_left: jax.Array) -> State:
        objective, end_time, sweep = self.objective, self.objective.problem.end_time, state.sweep
        window, seen = state.window.trained(objective)

        # Only the first sweep has to reach the end, so only it eases off and hurries.
        first, slots = sweep.number == 0, self.capacity - window.number
        paced = pacing.first_effort(budget, steps_left, 1 - window.start / end_time)
        effort, allowed = choose(first, (paced, steps_left), (sweep.effort, jnp.full((), jnp.inf)))
        demands = self.pacing.demands(effort, window.number == 0, allowed)
        windows = jnp.where(first, jnp.minimum(steps_left / (pacing.FEWEST_STEPS + 1), slots), jnp.inf)
        least_ratio = pacing.shortest(end_time - window.start, windows) / window.length
        verdict = pacing.verdict(demands, seen, window.length / end_time, least_ratio, self.pacing.degree)

        is_full = (slots == 1) & (window.end < end_time)
        abandoned = verdict.finished & ~first & (is_full | (seen.space_error > SETBACK * sweep.worst_before))
        kept = verdict.finished & ~abandoned
        swept = kept & (window.end == end_time)
        bounds = jnp.array([window.start, window.end])
        archive = state.archive.stored(sweep.number, window.number, window.fit.weights, bounds, kept | first)

        length = jnp.maximum(verdict.ratio * window.length, pacing.shortest(end_time - window.end, windows - 1))
        opening = pick(kept & (window.number == 0), state.opening, window.afresh())
        shortened, following = window.shortened(objective, verdict.ratio), window.following(objective, length)
        over = swept | abandoned
        upcoming = pick(jnp.where(over, 3, 2 * kept + verdict.retry), window, shortened, following, opening)

        worst = jnp.maximum(sweep.worst, jnp.where(kept, jnp.maximum(seen.space_error, demands.tolerance), 0))
        effort = jnp.where(first, pacing.first_effort(budget, budget, 1.0), sweep.effort)
        is_tightest = demands.tolerance <= pacing.TIGHTEST
        unseen = when(kept & is_tightest, lambda old: jnp.maximum(old, window.unseen_error(objective)), sweep.unseen)
        sweep = Sweep(sweep.number, effort, sweep.cost + 1, worst, sweep.worst_before, unseen)
        again = Sweep(
            number=sweep.number + swept,
            effort=pacing.next_effort(effort, sweep.cost, jnp.where(swept, steps_left, 0)),
            cost=jnp.zeros_like(sweep.cost),
            worst=jnp.zeros(()),
            worst_before=jnp.where(swept, worst, sweep.worst_before),
            unseen=jnp.zeros(()),
        )
        converged = swept & is_tightest & (unseen <= UNSEEN_LIMIT)
        return State(upcoming, opening, pick(over, sweep, again), archive, seen.residual**2, converged)
