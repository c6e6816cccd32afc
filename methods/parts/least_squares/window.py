"""The window in training: a step on it, and the ways in which it gives place to another."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp

from methods.parts.least_squares import marquardt, network
from methods.parts.least_squares.network import Weights
from methods.parts.least_squares.objective import Fit, Objective
from methods.parts.least_squares.pacing import GROWTH, Evidence

FIRST_SHARE = 1e-3
"""The first window's share of the time span, before any retry."""
UNSEEN_OFFSET = 0.381966
"""The golden section: no wave that the positions alias looks the same this far between them."""


class Window(NamedTuple):
    fit: Fit
    before: Weights
    """The network of the window before, whose end is this one's starting profile."""
    number: jax.Array
    start: jax.Array
    end: jax.Array
    steps: jax.Array
    damping: jax.Array

    @classmethod
    def first(cls, objective: Objective, weights: Weights) -> "Window":
        """With new hidden layers, and outputs fitted to the initial condition held still."""
        s = jnp.asarray(objective.s)
        angles, _ = network.unwarp(weights["hidden"], s, s)
        profile = objective.initial(angles)
        weights = {**weights, "output": jnp.broadcast_to(objective.projected(profile), weights["output"].shape)}
        none, end = jnp.zeros((), int), jnp.full((), FIRST_SHARE * objective.problem.end_time, float)
        return cls(Fit(weights, angles, profile), weights, none, jnp.zeros(()), end, none, jnp.ones(()))

    @property
    def length(self) -> jax.Array:
        return self.end - self.start

    def trained(self, objective: Objective) -> tuple["Window", Evidence]:
        """The window after one more step, and what that showed."""
        outcome = marquardt.step(objective, self.fit, self.length, self.damping, partial(self._profile, objective))
        output = outcome.fit.weights["output"]
        highest = output.reshape(len(output), 2, -1)[..., -max(objective.modes // 12, 1) :]
        seen = Evidence(
            steps=self.steps + 1,
            accepted=outcome.accepted,
            change=outcome.change,
            residual=jnp.sqrt(outcome.loss),
            time_error=jnp.sqrt(jnp.sum((objective.times.to_legendre[-1] @ output) ** 2) / 2),
            space_error=jnp.sqrt(jnp.sum(highest**2) / (2 * len(output))),
        )
        return self._replace(fit=outcome.fit, steps=seen.steps, damping=outcome.damping), seen

    def unseen_error(self, objective: Objective) -> jax.Array:
        """Between the positions that it was trained on: the residual's root mean square, or the start's misfit's."""
        between, weights = replace(objective, offset=UNSEEN_OFFSET), self.fit.weights
        angles, _ = network.unwarp(weights["hidden"], jnp.asarray(between.s), self.fit.angles)
        fit = Fit(weights, angles, self._profile(objective, angles))
        return jnp.sqrt(jnp.maximum(jnp.sum(between.residuals(fit, self.length) ** 2), between.start_misfit(fit)))

    def _profile(self, objective: Objective, angles: jax.Array) -> jax.Array:
        inherited = network.readout(self.before["output"][-1], network.trace(self.before["hidden"], angles).s)
        return jnp.where(self.number == 0, objective.initial(angles), inherited)

    def afresh(self) -> "Window":
        """A window that ended on refused steps passes on only part of its caution."""
        damping = jnp.minimum(self.damping, jnp.sqrt(self.damping))
        return self._replace(steps=jnp.zeros_like(self.steps), damping=damping)

    def shortened(self, objective: Objective, ratio: jax.Array) -> "Window":
        fit = _mixed(self.fit, objective.times.shortened(ratio))
        return self.afresh()._replace(fit=fit, end=self.start + ratio * self.length)

    def following(self, objective: Objective, length: jax.Array) -> "Window":
        """The next window, which runs to the end of the time span rather than leave a sliver."""
        weights, end_time = self.fit.weights, objective.problem.end_time
        end = jnp.where(self.end + 1.1 * length < end_time, self.end + length, end_time)
        # The slope at this window's end is trusted no further than windows normally grow.
        fit = _mixed(self.fit, objective.times.continued(jnp.minimum((end - self.end) / self.length, GROWTH)))
        fit = fit._replace(profile=weights["output"][-1] @ objective.features)
        return self.afresh()._replace(fit=fit, before=weights, number=self.number + 1, start=self.end, end=end)


def _mixed(fit: Fit, matrix: jax.Array) -> Fit:
    return fit._replace(weights={**fit.weights, "output": matrix @ fit.weights["output"]})
