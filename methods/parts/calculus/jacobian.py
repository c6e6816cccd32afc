"""Each point's own gradient by the weights: the Jacobian of pointwise residuals, for a backward pass each."""

from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp

from methods.parts.interface import PyTree


def by_point(residuals: Callable[..., PyTree], params: PyTree, sites: Sequence[jax.Array]) -> PyTree:
    """For each array of `residuals(params, *sites)`: its derivatives, with the flattened weights on a first axis."""
    full = jnp.broadcast_arrays(*sites)

    def at_one(*site: jax.Array) -> PyTree:
        alone = [coordinate.reshape((1,) * full[0].ndim) for coordinate in site]
        values, pull_back = jax.vjp(lambda params: residuals(params, *alone), params)
        leaves, structure = jax.tree.flatten(values)
        units = ([jnp.full_like(leaf, leaf is chosen) for leaf in leaves] for chosen in leaves)
        gradients = (jax.tree.leaves(pull_back(jax.tree.unflatten(structure, unit))) for unit in units)
        return jax.tree.unflatten(structure, [jnp.concatenate(list(map(jnp.ravel, each))) for each in gradients])

    rows = jax.vmap(at_one, out_axes=1)(*(coordinate.ravel() for coordinate in full))
    return jax.tree.map(lambda each: each.reshape(-1, *full[0].shape), rows)
