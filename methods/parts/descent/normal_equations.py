"""The damped normal equations of a least-squares step."""

from collections.abc import Callable
from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np

BLOCK, MOST_BLOCKS = 160, 4


def gram(rows: jax.Array) -> jax.Array:
    """rows @ rowsᵀ, by blocks. Those below the diagonal are left at 0, which spares up to three eighths of the work."""
    edges = np.linspace(0, len(rows), min(-(-len(rows) // BLOCK), MOST_BLOCKS) + 1).astype(int)
    blocks = [rows[first:last] for first, last in pairwise(edges)]
    return jnp.block(
        [
            [a @ b.T if i <= j else jnp.zeros((len(a), len(b)), a.dtype) for j, b in enumerate(blocks)]
            for i, a in enumerate(blocks)
        ]
    )


def damped_solver(gram: jax.Array, damping: jax.Array) -> Callable[[jax.Array], jax.Array]:
    """b → (gram + diag(damping))⁻¹ b, from the upper triangle. It gives NaN if that matrix is not definite."""
    damped = gram.at[np.diag_indices(len(gram))].add(damping)
    # The transpose is already laid out as LAPACK wants it.
    factor = jax.lax.linalg.cholesky(damped.T, symmetrize_input=False)
    return lambda vector: jax.scipy.linalg.cho_solve((factor, True), vector)
