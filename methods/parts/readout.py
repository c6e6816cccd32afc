"""A network's last layer, started from its window's starting profile."""

import jax.numpy as jnp

from methods.parts.interface import PyTree
from methods.parts.loop.training import Profile, Training
from methods.parts.sampling import even_positions

TIMES, POSITIONS = 8, 128
RIDGE = 1e-3
"""Without it the fit uses large, cancelling weights, whose derivatives are wild."""


def fit_readout(training: Training, params: PyTree, profile: Profile) -> PyTree:
    """Fit the layer named "readout" by least squares, so that u is `profile` at all times."""
    x = even_positions(training.problem, POSITIONS)
    features = training.ansatz.embedding.features(training.problem, jnp.linspace(0, 1, TIMES)[:, None], x[None, :])
    hidden = jnp.asarray(training.network.apply(params, features, method="hidden")).reshape(TIMES * POSITIONS, -1)
    gram = hidden.T @ hidden / len(hidden) + RIDGE * jnp.eye(hidden.shape[1])
    fit = jnp.linalg.solve(gram, hidden.T @ jnp.tile(profile(x), TIMES) / len(hidden))
    layers = params["params"]
    kernel = jnp.zeros_like(layers["readout"]["kernel"]).at[:, 0].set(fit)
    return {"params": {**layers, "readout": {**layers["readout"], "kernel": kernel}}}
