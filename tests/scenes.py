"""Hand-made things for parts to look at."""

import jax
import jax.numpy as jnp
from commands import cahn_hilliard

from methods.parts.residuals import FORMS
from methods.parts.scene import Evidence, Losses, Points, Scene, Weights, Window

PROBLEM = cahn_hilliard(0.1, 2.0, "cos(pi*x)")
KEY = jax.random.key(0)


def scene(u=lambda t, x: t + 0 * x, window=(0, 0.0, 1.0), step=0, progress=0.0, problem=PROBLEM):
    def field(t, x):
        return u(t, x)[..., None]

    return Scene(problem, FORMS["fourth-order"], field, Window(*map(jnp.array, window[:3])), jnp.array(step), progress)


def evidence(by_time, potential=None, initial=0.0, gradient=None, **options):
    squares = {"equation": by_time} | ({} if potential is None else {"potential": potential})
    losses = Losses({name: jnp.array(row, float)[:, None] for name, row in squares.items()}, {"initial": initial})
    points = Points((jnp.arange(len(by_time))[:, None] + 1) / 10, jnp.zeros((1, 1)))
    return Evidence(scene(**options), points, True, losses, gradient)


def weights(times=3, **terms):
    return Weights({"equation": 1.0, "initial": 10.0} | terms, jnp.ones((times, 1)))
