"""The arithmetic of jets: a value carried together with its ∂t and its first few ∂x."""

import functools
import math
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

Operation = Callable[..., Sequence[Any]]
"""Arrays → a list of arrays."""


class Jet(NamedTuple):
    """None stands for a derivative that is zero. A derivative need only broadcast to the value's shape."""

    t: Any
    x: tuple[Any, ...]
    """x[n] is the n-th derivative in x, and x[0] the value."""
    y: Any = None
    """On the plane, up to second order: ∂y, and x[2] is then the whole Laplacian, which spares carrying ∂yy."""

    @classmethod
    def constant(cls, value: Any, order: int) -> "Jet":
        return cls(None, (value, *(None,) * order))

    def map(self, function: Callable[[Any], Any]) -> "Jet":
        """The jet of a linear function."""
        return jax.tree.map(function, self)

    def plus(self, other: "Jet") -> "Jet":
        in_space = tuple(map(_sum, zip(self.x, other.x, strict=True)))
        return Jet(_sum([self.t, other.t]), in_space, _sum([self.y, other.y]))


def _sum(terms: Iterable[Any]) -> Any:
    present = [term for term in terms if term is not None]
    return functools.reduce(operator.add, present) if present else None


def _product(left: Any, right: Any, count: int = 1, multiply: Callable[..., Any] = operator.mul) -> Any:
    if left is None or right is None:
        return None
    return multiply(left, right) if count == 1 else count * multiply(left, right)


def product(a: Jet, b: Jet, multiply: Callable[..., Any] = operator.mul) -> Jet:
    """Leibniz's rule, for any bilinear `multiply`."""

    def first(of_a: Any, of_b: Any) -> Any:
        return _sum([_product(of_a, b.x[0], 1, multiply), _product(a.x[0], of_b, 1, multiply)])

    def in_space(n: int) -> Any:
        across = _product(a.y, b.y, 2, multiply) if n == 2 else None
        return _sum([*(_product(a.x[k], b.x[n - k], math.comb(n, k), multiply) for k in range(n + 1)), across])

    return Jet(first(a.t, b.t), tuple(map(in_space, range(len(a.x)))), first(a.y, b.y))


def elementwise(operation: Operation, z: Jet) -> Jet:
    return chain([outputs[0] for outputs in _repeated_jvp(operation, z.x[0], len(z.x) - 1)], z)


def tanh(z: Jet) -> Jet:
    """As `elementwise`, with shorter formulas for tanh's own derivatives, up to the fourth."""
    y = jnp.tanh(z.x[0])
    slope = 1 - y * y
    return chain([y, slope, -2 * y * slope, slope * (4 - 6 * slope), y * slope * (24 * slope - 8)], z)


def logistic(z: Jet) -> Jet:
    y = jax.lax.logistic(z.x[0])
    slope, odd = y * (1 - y), 1 - 2 * y
    return chain([y, slope, slope * odd, slope * (1 - 6 * slope), slope * odd * (1 - 12 * slope)], z)


def chain(slopes: list[jax.Array], z: Jet) -> Jet:
    """Faà di Bruno's formula for f(z), given f, f′, f″… The partial Bell polynomials follow their recurrence."""

    @functools.cache
    def bell(n: int, k: int) -> Any:
        if k == 1:
            return z.x[n]
        along = (_product(z.x[i], bell(n - i, k - 1), math.comb(n - 1, i - 1)) for i in range(1, n - k + 2))
        return _sum([*along, _product(z.y, z.y)])

    in_space = (_sum(_product(slopes[k], bell(n, k)) for k in range(1, n + 1)) for n in range(1, len(z.x)))
    return Jet(_product(slopes[1], z.t), (slopes[0], *in_space), _product(slopes[1], z.y))


def linear(operation: Operation, operands: Sequence[Jet]) -> list[Jet]:
    """An operation that is affine in the operands that vary. Their derivatives must have their full shape."""
    values = [jet.x[0] for jet in operands]
    outputs = operation(*values)

    def image(derivatives: list[Any]) -> Sequence[Any]:
        moving = {index: derivative for index, derivative in enumerate(derivatives) if derivative is not None}
        if not moving:
            return [None] * len(outputs)
        return jax.jvp(
            lambda moved: operation(*(moved.get(index, value) for index, value in enumerate(values))),
            ({index: values[index] for index in moving},),
            (moving,),
        )[1]

    in_time, across = image([jet.t for jet in operands]), image([jet.y for jet in operands])
    in_space = [image([jet.x[n] for jet in operands]) for n in range(1, len(operands[0].x))]
    return [Jet(t, tuple(x), y) for t, y, *x in zip(in_time, across, outputs, *in_space, strict=True)]


def general(operation: Operation, operands: Sequence[Jet]) -> list[Jet]:
    """Any operation, differentiated by JAX along its operands' Taylor polynomials."""

    def polynomial(terms: Sequence[Any], shift: jax.Array) -> Any:
        return _sum(
            term * (shift**n / math.factorial(n)).astype(term.dtype) if n else term
            for n, term in enumerate(terms)
            if term is not None
        )

    def along(series: list[tuple[Any, ...]]) -> list[Sequence[Any]]:
        return _repeated_jvp(
            lambda shift: operation(*(polynomial(terms, shift) for terms in series)),
            jnp.zeros(()),
            len(series[0]) - 1,
        )

    in_time = along([(jet.x[0], jet.t) for jet in operands])[1]
    in_space = along([jet.x for jet in operands])
    across: Sequence[Any] = [None] * len(in_time)
    if any(jet.y is not None for jet in operands):
        _, across, *bends = along([(jet.x[0], jet.y, None)[: len(in_space)] for jet in operands])
        in_space[2:] = [list(map(_sum, zip(in_space[2], bend, strict=True))) for bend in bends]
    return [Jet(t, tuple(x), y) for t, y, *x in zip(in_time, across, *in_space, strict=True)]


def _repeated_jvp(operation: Operation, at: jax.Array, order: int) -> list[Sequence[Any]]:
    """The outputs, then their first derivatives, and so on."""
    if order == 0:
        return [operation(at)]
    lower, slopes = jax.jvp(lambda z: _repeated_jvp(operation, z, order - 1), (at,), (jnp.ones_like(at),))
    return [*lower, slopes[-1]]
