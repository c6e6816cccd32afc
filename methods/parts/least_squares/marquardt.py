"""One Levenberg–Marquardt step on all the weights, taken along a curve that keeps the function in place.

Moving the hidden layers shifts the phase of every feature, so a straight step in the weights is only good for
tiny moves. Here the hidden weights take their step, and the output weights are then refitted to the function that
the linear model promised. To first order that is the same step. Like geodesic acceleration it corrects for the
curvature of the model, but to all orders.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from methods.parts.control import pick
from methods.parts.descent.normal_equations import damped_solver
from methods.parts.least_squares import network
from methods.parts.least_squares.jacobian import Jacobian
from methods.parts.least_squares.network import Weights
from methods.parts.least_squares.objective import Fit, Objective

OUTPUT_DAMPING = 1e-4
"""The residuals are nearly linear in the output weights, which therefore need little damping."""
ROUNDING = 5e-13
"""This share of JᵀJ's diagonal is always added, so that rounding cannot make it indefinite."""
LEAST_DAMPING, MOST_DAMPING = 0.05, 1e12
EASING, TIGHTENING = 5, 20
NARROWEST = 2
"""A unit's least width, in mean spacings of the positions. A narrower one can hide between them and trap training."""


class Outcome(NamedTuple):
    fit: Fit
    damping: jax.Array
    loss: jax.Array
    accepted: jax.Array
    change: jax.Array
    """The root mean square of the change in u that the step proposed."""


def direction(
    jacobian: Jacobian, residuals: jax.Array, hidden: jax.Array, damping: jax.Array, hidden_damping: float
) -> Weights:
    """−(JᵀJ + D)⁻¹ Jᵀr, for a diagonal D in proportion to the damping and to the loss.

    While the loss is large, that holds the hidden layers still and the outputs take Newton steps. The hidden
    layers then move to remove what the outputs cannot. A centre's move is measured in its unit's widths, and a
    width is damped ever more as it nears the narrowest.
    """
    loss = jnp.sum(residuals**2)
    gram, gradient = jacobian.gram(), jacobian.transposed_times(residuals)
    outputs = len(gradient) - hidden.size
    log_widths = hidden[:, 2]
    room = jnp.maximum(log_widths - np.log(NARROWEST * 2 * np.pi / residuals.shape[1]), 1e-3)
    on_hidden = jnp.stack([jnp.ones_like(room), jnp.exp(-2 * jnp.minimum(log_widths, 0)), 1 + room**-2], 1)
    scales = jnp.append(jnp.full(outputs, OUTPUT_DAMPING * jnp.minimum(loss, 1)), hidden_damping * loss * on_hidden)
    guard = ROUNDING * (1 + damping) * (jnp.diag(gram) + ROUNDING)
    flat = -damped_solver(gram, damping * scales + guard)(gradient)
    return {"hidden": flat[outputs:].reshape(hidden.shape), "output": flat[:outputs].reshape(len(residuals), -1)}


def moved(
    objective: Objective, fit: Fit, step: Weights, profile: Callable[[jax.Array], jax.Array]
) -> tuple[Fit, jax.Array, jax.Array]:
    """The fit after a step, with its new points; the size of the change in u; and whether the points were found."""
    hidden, output = fit.weights["hidden"], fit.weights["output"][1:]
    new = hidden + step["hidden"]
    angles, found = network.unwarp(new, jnp.asarray(objective.s), fit.angles)
    old = network.trace(hidden, angles)
    shift, *later = jnp.einsum("lw,lwp->lp", step["hidden"].reshape(len(hidden), -1), old.by_weight[:, 0])
    for own, derivatives in zip(later, old.derivatives[1:], strict=True):
        shift = shift * derivatives[1] + own
    series = jnp.concatenate([network.differentiated(output, highest=1), step["output"][None]])
    u, u_s, direct = network.readout(series, old.s)
    change, start = direct + u_s * shift, profile(angles)
    weights = {"hidden": new, "output": objective.projected(jnp.vstack([start, u + change]))}
    return Fit(weights, angles, start), jnp.sqrt(jnp.mean(change**2)), found


def step(
    objective: Objective,
    fit: Fit,
    length: jax.Array,
    damping: jax.Array,
    profile: Callable[[jax.Array], jax.Array],
) -> Outcome:
    """`profile` gives the window's starting profile at any angles."""
    residuals, jacobian = objective.linearised(fit, length)
    proposal = direction(jacobian, residuals, fit.weights["hidden"], damping, objective.hidden_damping)
    trial, change, found = moved(objective, fit, proposal, profile)
    before, after = jnp.sum(residuals**2), jnp.sum(objective.residuals(trial, length) ** 2)
    accepted = found & (after < before)
    damping = jnp.clip(damping * jnp.where(accepted, 1 / EASING, TIGHTENING), LEAST_DAMPING, MOST_DAMPING)
    fit, loss = pick(accepted, (fit, before), (trial, after))
    return Outcome(fit, damping, loss, accepted, change)
