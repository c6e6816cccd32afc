"""A network's last layer, started from its window's starting profile."""

import jax
import jax.numpy as jnp

from methods.parts.calculus.formulas import evaluated
from methods.parts.interface import PyTree
from methods.parts.loop.training import Profile, Training
from methods.parts.sampling import even_positions
from references.equations import terms
from references.equations.equation import UNKNOWN

TIMES, POSITIONS = 8, 128


def fit_readout(training: Training, params: PyTree, profile: Profile, ridge: float) -> PyTree:
    """Fit the layer named "readout" by least squares, so that at all times u is `profile`, and each helper field what
    follows from that. Without a ridge the fit uses large, cancelling weights, whose derivatives are wild.
    """
    problem, tau = training.problem, jnp.linspace(0, 1, TIMES)[:, None]
    rows = [x[None, :] for x in even_positions(problem, POSITIONS)]
    features = training.ansatz.embedding.features(problem, tau, *rows)
    fields = [terms.field(UNKNOWN), *map(problem.equation.written_out, training.form.helpers(problem))]
    wanted = evaluated(fields, lambda t, *space: profile(*(x[0] for x in space))[None, :, None], tau[:1], *rows)

    def if_the_network_gives(value: float) -> jax.Array:
        outputs = jnp.full((*features.shape[:-1], len(fields)), value)
        return training.ansatz.outputs(problem, lambda _: outputs, tau, 0 * tau, *rows).reshape(-1, len(fields)).T

    # An ansatz may scale and shift an output.
    shifts = if_the_network_gives(0.0)
    hidden = jnp.asarray(training.network.apply(params, features, method="hidden")).reshape(shifts.shape[1], -1)

    def fitted(scale: jax.Array, values: jax.Array) -> jax.Array:
        scaled = hidden * scale[:, None]
        gram = scaled.T @ scaled / len(hidden) + ridge * jnp.eye(hidden.shape[1])
        return jnp.linalg.solve(gram, scaled.T @ values / len(hidden))

    kernel = jax.vmap(fitted)(if_the_network_gives(1.0) - shifts, jnp.tile(jnp.vstack(wanted), TIMES) - shifts).T
    layers = params["params"]
    return {"params": {**layers, "readout": {**layers["readout"], "kernel": kernel}}}
