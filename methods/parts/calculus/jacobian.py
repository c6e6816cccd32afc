"""Each point's own gradient by the weights: the Jacobian of pointwise residuals, for a backward pass each."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend import core

from methods.parts.calculus.derivatives import as_function, type_of
from methods.parts.interface import PyTree


def by_point(residuals: Callable[..., PyTree], params: PyTree, sites: Sequence[jax.Array]) -> PyTree:
    """For each array in a list or dict of residuals: its derivatives, with the flattened weights on a first axis."""
    full = jnp.broadcast_arrays(*sites)

    def at_one(*site: jax.Array) -> PyTree:
        alone = [coordinate.reshape((1,) * full[0].ndim) for coordinate in site]
        values, pull_back = jax.vjp(lambda params: residuals(params, *alone), params)
        leaves, structure = jax.tree.flatten(values)
        units = ([jnp.full_like(leaf, leaf is chosen) for leaf in leaves] for chosen in leaves)
        return jax.tree.unflatten(structure, [pull_back(jax.tree.unflatten(structure, unit)) for unit in units])

    flat, size = [coordinate.ravel() for coordinate in full], len(jax.tree.leaves(params))
    traced, shapes = jax.make_jaxpr(at_one, return_shape=True)(*(coordinate[0] for coordinate in flat))
    blocks = [each.reshape(-1, *full[0].shape) for each in _points_last(traced, flat)]
    structure = jax.tree.structure(shapes, is_leaf=lambda node: isinstance(node, tuple))
    return jax.tree.unflatten(structure, [jnp.concatenate(each) for each in itertools.batched(blocks, size)])


def _points_last(closed: core.ClosedJaxpr, inputs: Sequence[jax.Array]) -> list[jax.Array]:
    """As `vmap` over a last axis, which here stays last throughout. On a CPU that is three times as fast."""

    def read(atom: Any) -> tuple[Any, bool]:
        return (atom.val, False) if isinstance(atom, core.Literal) else known[atom]

    jaxpr, count = closed.jaxpr, len(inputs[0])
    given = [*((constant, False) for constant in closed.consts), *((each, True) for each in inputs)]
    known = dict(zip([*jaxpr.constvars, *jaxpr.invars], given, strict=True))
    for equation in jaxpr.eqns:
        operands, varies = [read(atom)[0] for atom in equation.invars], [read(atom)[1] for atom in equation.invars]
        operation = as_function(jaxpr, equation)
        if all(varies) and _is_outer_product(equation, operands):
            # Without the barrier, each factor would be computed anew for every entry of the product.
            left, right = jax.lax.optimization_barrier([operand.reshape(-1, count) for operand in operands])
            results = [(left[:, None] * right).reshape(*type_of(equation.outvars[0]).shape, count)]
        elif any(varies):
            results = list(jax.vmap(operation, [-1 if each else None for each in varies], out_axes=-1)(*operands))
        else:
            results = list(operation(*operands))
        known.update((name, (result, any(varies))) for name, result in zip(equation.outvars, results, strict=True))
    return [each if varies else jnp.repeat(each[..., None], count, -1) for each, varies in map(read, jaxpr.outvars)]


def _is_outer_product(equation: core.JaxprEqn, operands: list[Any]) -> bool:
    if equation.primitive.name != "dot_general":
        return False
    (contracted, _), (batched, _) = equation.params["dimension_numbers"]
    return not batched and all(operands[0].shape[axis] == 1 for axis in contracted)
