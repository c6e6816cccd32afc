"""An equation's terms, evaluated on a field with as few derivatives as they need."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from methods.parts.calculus.derivatives import Field, jets_of, moving
from methods.parts.calculus.jets import Jet
from references.equations import terms
from references.equations.equation import UNKNOWN, are_alike, random_values
from references.equations.terms import AXES, Orders, Term

RATE = terms.coordinate("∂u/∂t")


def evaluated(
    formulas: Sequence[Term], field: Field, t: jax.Array, *space: jax.Array, outputs: Sequence[str] = (UNKNOWN,)
) -> list[jax.Array]:
    """Each formula at each point. `outputs` names the field's outputs, and RATE stands for the first one's ∂t."""
    order = max(1, terms.order_of(*formulas))
    if len(space) == 1:
        jets = jets_of(field, t, [moving(space[0], 1, order)])
        rate, partials = jets[0].t, [{(n, 0): part for n, part in enumerate(jet.x)} for jet in jets]
    elif count := directions_needed(tuple(formulas)):
        # The compiler shares what does not depend on the direction. A batch of directions is three times as slow.
        angles = (np.pi * np.arange(count) / count).tolist()
        rays = [
            jets_of(field, t, [moving(space[0], math.cos(a), order), moving(space[1], math.sin(a), order)])
            for a in angles
        ]
        rate = rays[0][0].t
        partials = [
            _from_directions(list(zip(*(jet.x for jet in output), strict=True)), count)
            for output in zip(*rays, strict=True)
        ]
    else:
        across = Jet(None, (space[1], *(None,) * order), jnp.ones_like(space[1]))
        jets = jets_of(field, t, [moving(space[0], 1, order), across])
        rate, partials = jets[0].t, [_from_laplacian(jet.x, jet.y) for jet in jets]
    known = {RATE: rate, **dict(zip(map(terms.coordinate, ("t", *AXES)), (t, *space), strict=False))}
    for name, found in zip(outputs, partials, strict=False):
        known |= {terms.field(name, orders): part for orders, part in found.items()}
    return [jnp.broadcast_to(value, rate.shape).astype(rate.dtype) for value in terms.evaluate(formulas, known, jnp)]


@functools.cache
def directions_needed(formulas: tuple[Term, ...]) -> int:
    """On the plane: 0 if the gradient and the Laplacian will do, or else how many evenly spread directions will.

    Any derivative of order n follows from n + 1 directions, but Δ² needs only three.
    """
    order, names = max(1, terms.order_of(*formulas)), sorted({leaf.detail[0] for leaf in terms.leaves(*formulas)})
    every = [(n - k, k) for n in range(order + 1) for k in range(n + 1)]
    true = random_values(*formulas, *(terms.field(name, orders) for name in names for orders in every))

    def seen(name: str, count: int) -> dict[Orders, np.ndarray]:
        by_order = [np.array([true[terms.field(name, (n - k, k))] for k in range(n + 1)]) for n in range(order + 1)]
        if count:
            return _from_directions([_directional(n, count) @ parts for n, parts in enumerate(by_order)], count)
        along = [parts[0] + (parts[2] if len(parts) == 3 else 0) for parts in by_order]
        return _from_laplacian(along, by_order[1][1])

    def suffices(count: int) -> bool:
        found = {terms.field(name, orders): part for name in names for orders, part in seen(name, count).items()}
        return are_alike(list(formulas), true, true | found)

    return next(filter(suffices, [0] * (order <= 2) + list(range(2, order + 1))), order + 1)


def _directional(order: int, count: int) -> np.ndarray:
    """The derivatives of one order, from all in x to all in y, → that order's derivative in each direction."""
    angles, k = np.pi * np.arange(count)[:, None] / count, np.arange(order + 1)
    return np.array([math.comb(order, i) for i in k]) * np.cos(angles) ** (order - k) * np.sin(angles) ** k


def _from_directions(series: Sequence[Any], count: int) -> dict[Orders, Any]:
    """With too few directions to tell them apart, the least derivatives that fit."""
    found = {(0, 0): series[0][0]}
    for order, along in enumerate(series[1:], start=1):
        for k, weights in enumerate(np.linalg.pinv(_directional(order, count), rtol=1e-10).tolist()):
            parts = [weight * along[index] for index, weight in enumerate(weights) if abs(weight) > 1e-12]
            found[order - k, k] = sum(parts[1:], parts[0]) if parts else 0 * along[0]
    return found


def _from_laplacian[Array: (np.ndarray, jax.Array)](along: Sequence[Array], across: Array) -> dict[Orders, Array]:
    return {(0, 1): across, (1, 1): 0 * across, (0, 2): 0 * across} | {(n, 0): part for n, part in enumerate(along)}
