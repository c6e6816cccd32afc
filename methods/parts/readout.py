"""A network's last layer, started from its window's starting profile."""

import jax
import jax.numpy as jnp

from methods.parts.interface import PyTree
from methods.parts.loop.training import Profile, Training
from methods.parts.sampling import even_positions

TIMES, POSITIONS = 8, 128
RIDGE = 1e-3
"""Without it the fit uses large, cancelling weights, whose derivatives are wild."""


def fit_readout(training: Training, params: PyTree, profile: Profile) -> PyTree:
    """Fit the layer named "readout" by least squares, so that u is `profile` at all times."""
    problem, tau = training.problem, jnp.linspace(0, 1, TIMES)[:, None]
    space = even_positions(problem, POSITIONS)
    rows = [x[None, :] for x in space]
    features = training.ansatz.embedding.features(problem, tau, *rows)

    def u_if_the_network_gives(value: float) -> jax.Array:
        outputs = jnp.full((*features.shape[:-1], len(training.terms)), value)
        return training.ansatz.outputs(problem, lambda _: outputs, tau, 0 * tau, *rows)[..., 0].ravel()

    # An ansatz may scale and shift the output.
    shift = u_if_the_network_gives(0.0)
    hidden = jnp.asarray(training.network.apply(params, features, method="hidden")).reshape(len(shift), -1)
    hidden *= (u_if_the_network_gives(1.0) - shift)[:, None]
    gram = hidden.T @ hidden / len(hidden) + RIDGE * jnp.eye(hidden.shape[1])
    fit = jnp.linalg.solve(gram, hidden.T @ (jnp.tile(profile(*space), TIMES) - shift) / len(hidden))
    layers = params["params"]
    kernel = jnp.zeros_like(layers["readout"]["kernel"]).at[:, 0].set(fit)
    return {"params": {**layers, "readout": {**layers["readout"], "kernel": kernel}}}
