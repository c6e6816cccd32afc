"""SOAP (Vyas et al. 2024): Adam in the eigenbases of each weight matrix's two gradient covariances."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax.flatten_util import ravel_pytree

from methods.parts.control import when
from methods.parts.interface import PyTree


class Moments(NamedTuple):
    """For a stack of matrices of one shape, or for a vector, which has no bases and so gets plain Adam."""

    mean: jax.Array
    square: jax.Array
    """In the bases."""
    covariances: tuple[jax.Array, ...]
    bases: tuple[jax.Array, ...]

    def into_bases(self, array: jax.Array) -> jax.Array:
        return self.bases[0].mT @ array @ self.bases[1] if self.bases else array

    def out_of_bases(self, array: jax.Array) -> jax.Array:
        return self.bases[0] @ array @ self.bases[1].mT if self.bases else array


class SoapState(NamedTuple):
    steps: jax.Array
    moments: list[Moments]


def scale_by_soap(b1: float, b2: float, refresh_every: int, eps: float = 1e-12) -> optax.GradientTransformation:
    """The first gradient only sets the bases. They are computed anew every `refresh_every` steps."""
    # Adam's own ratio never exceeds this. Here it could, without limit, where rounding or new bases turn a part of the
    # mean into a direction whose square is nearly zero.
    most = (1 - b1) / ((1 - b2) * (1 - b1**2 / b2)) ** 0.5

    def init(params: PyTree) -> SoapState:
        def blank(weights: jax.Array) -> Moments:
            squares = tuple(jnp.zeros((len(weights), side, side), weights.dtype) for side in weights.shape[1:])
            return Moments(jnp.zeros_like(weights), jnp.zeros_like(weights), squares, squares)

        return SoapState(jnp.zeros((), int), list(map(blank, _stacked(params)[0])))

    def update(updates: PyTree, state: SoapState, params: PyTree = None) -> tuple[PyTree, SoapState]:
        gradients, unstack = _stacked(updates)
        has_bases, steps = state.steps > 0, jnp.maximum(state.steps, 1)
        directions, moments = [], []
        for gradient, old in zip(gradients, state.moments, strict=True):
            mean = has_bases * (b1 * old.mean + (1 - b1) * gradient)
            square = has_bases * (b2 * old.square + (1 - b2) * old.into_bases(gradient) ** 2)
            adam = old.into_bases(mean) / (1 - b1**steps) / (jnp.sqrt(square / (1 - b2**steps)) + eps)
            directions.append(old.out_of_bases(adam.clip(-most, most).astype(gradient.dtype)))
            products = (gradient @ gradient.mT, gradient.mT @ gradient) if old.bases else ()
            covariances = tuple(b2 * c + (1 - b2) * p for c, p in zip(old.covariances, products, strict=True))
            moments.append(Moments(mean, square, covariances, old.bases))
        moments = when(state.steps % refresh_every == 0, lambda old: list(map(_with_new_bases, old)), moments)
        return unstack(directions), SoapState(state.steps + 1, moments)

    return optax.GradientTransformation(init, update)


def _stacked(tree: PyTree) -> tuple[list[jax.Array], Callable[[list[jax.Array]], PyTree]]:
    """A stack for each shape of matrix, then a vector of all else; and the way back. Few arrays compile quickly."""
    leaves, structure = jax.tree.flatten(tree)
    by_shape = defaultdict(list)
    for index, leaf in enumerate(leaves):
        if leaf.ndim == 2:
            by_shape[leaf.shape].append(index)
    others, unravel = ravel_pytree({index: leaf for index, leaf in enumerate(leaves) if leaf.ndim != 2})

    def unstack(arrays: list[jax.Array]) -> PyTree:
        found = unravel(arrays[-1])
        for indices, stack in zip(by_shape.values(), arrays, strict=False):
            found |= dict(zip(indices, stack, strict=True))
        return jax.tree.unflatten(structure, [found[index] for index in range(len(leaves))])

    return [*(jnp.stack([leaves[index] for index in indices]) for indices in by_shape.values()), others], unstack


def _with_new_bases(moments: Moments) -> Moments:
    # Eigenvectors come in the order of their eigenvalues, so each keeps its place among the squares.
    return moments._replace(bases=tuple(jax.lax.linalg.eigh(c, symmetrize_input=False)[0] for c in moments.covariances))
