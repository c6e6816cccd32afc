"""Derivatives of any pointwise function of time and position, for a whole batch in one forward pass.

The function is traced, and each of its operations is applied to jets. A dense layer then costs 2 + order matrix
products, where nested differentiation costs up to 2^order. Two choices make that faster still:

- A derivative keeps its small shape for as long as it can, so on a grid the first layer's are computed once for
  each time or position.
- Jets hold their features on the first axis. The weights' gradient then contracts the last axis of both
  factors, the one transposed product that XLA computes at nearly full speed on a CPU.

Every point moves at once, so a function whose output at one point depends on other points gets wrong
derivatives. `check_pointwise` detects that.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend import core

from methods.parts.calculus import jets
from methods.parts.calculus.jets import Jet

Field = Callable[..., jax.Array]
"""(t, x), or (t, x, y), → outputs on a new last axis. The inputs have one rank, and broadcast together."""

ARITHMETIC: dict[str, Callable[..., Jet]] = {
    "add": Jet.plus,
    "sub": lambda a, b: a.plus(b.map(operator.neg)),
    "neg": lambda a: a.map(operator.neg),
    "mul": jets.product,
    "tanh": jets.tanh,
    "logistic": jets.logistic,
}
ELEMENTWISE = {
    *("sin", "cos", "exp", "expm1", "log", "log1p", "erf", "erfc"),
    *("sqrt", "rsqrt", "square", "integer_pow", "sinh", "cosh", "atan"),
}
LINEAR = {
    *("reduce_sum", "convert_element_type", "copy", "select_n", "pad", "broadcast_in_dim"),
    *("reshape", "squeeze", "transpose", "concatenate", "stack", "slice", "split", "rev"),
}


def derivatives(field: Field, t: jax.Array, x: jax.Array, order: int) -> list[Jet]:
    """For each output of the field: its value, its ∂t, and its ∂x up to `order`, from 1 to 4."""
    return jets_of(field, t, [moving(x, 1, order)])


def moving(position: jax.Array, speed: Any, order: int) -> Jet:
    """A coordinate, along a line on which it changes at this speed."""
    if not 1 <= order <= 4:
        raise ValueError(f"the order must be from 1 to 4, not {order}")
    return Jet(None, (position, jnp.full_like(position, speed), *(None,) * (order - 1)))


def jets_of(field: Field, t: jax.Array, space: Sequence[Jet]) -> list[Jet]:
    """For each output of the field, given the jets of its positions."""
    order = len(space[0].x) - 1
    seeds = [Jet(jnp.ones_like(t), (t, *(None,) * order)), *space]
    traced = jax.make_jaxpr(field)(*(seed.x[0] for seed in seeds))
    (result,) = _propagate(traced, [seed.map(_features_first) for seed in seeds], order)
    jet = _as_jet(result, order)
    full = [jnp.broadcast_to(0 if part is None else part, jet.x[0].shape) for part in (jet.t, jet.y, *jet.x)]
    outputs = (Jet(t, tuple(x), y) for t, y, *x in zip(*full, strict=True))
    return [output.map(lambda part: part.astype(jet.x[0].dtype)) for output in outputs]


def check_pointwise(field_at: Callable[[], Field], t: jax.Array, x: jax.Array) -> None:
    """Raise ValueError unless ∂t and ∂x on the grid of the vectors t and x are those of each point alone."""

    def both_ways() -> tuple[jax.Array, jax.Array]:
        field = field_at()
        batched = jnp.array([[jet.t, jet.x[1]] for jet in derivatives(field, t[:, None], x[None, :], 1)])
        slopes = jax.jacfwd(lambda point: field(point[:1, None], point[1:, None])[0, 0])
        alone = jax.vmap(jax.vmap(slopes))(jnp.stack(jnp.meshgrid(t, x, indexing="ij"), axis=-1))
        return batched, alone.transpose(2, 3, 0, 1)

    batched, alone = map(np.asarray, jax.jit(both_ways)())
    if np.abs(batched - alone).max() > 1e-4 * np.abs(alone).max():
        raise ValueError(
            "the network couples points, as batch normalisation does, so it is no function of (t, x): "
            "its derivatives in a batch differ from those of each point alone"
        )


def _features_first(array: Any) -> Any:
    return jnp.moveaxis(array, -1, 0) if jnp.ndim(array) > 1 else array


def _features_last(array: Any) -> Any:
    return jnp.moveaxis(array, 0, -1) if jnp.ndim(array) > 1 else array


def _as_jet(operand: Any, order: int) -> Jet:
    return operand if isinstance(operand, Jet) else Jet.constant(_features_first(operand), order)


def _propagate(closed: core.ClosedJaxpr, inputs: Sequence[Any], order: int) -> list[Any]:
    """Evaluate a jaxpr on jets, and on plain arrays for what does not depend on t or x."""

    def read(atom: Any) -> Any:
        return atom.val if isinstance(atom, core.Literal) else known[atom]

    jaxpr = closed.jaxpr
    known = dict(zip([*jaxpr.constvars, *jaxpr.invars], [*closed.consts, *inputs], strict=True))
    summands: dict[int, list[Jet]] = {}
    for equation in jaxpr.eqns:
        operands = [read(atom) for atom in equation.invars]
        if operands and id(operands[0]) in summands and _is_dense_layer(equation, operands):
            first, second = (_dense(operands[1], jet) for jet in summands[id(operands[0])])
            results: Sequence[Any] = [first.plus(second)]
        else:
            results = _apply(jaxpr, equation, operands, order)
        if equation.primitive.name == "add" and _is_outer_sum(operands, results[0]):
            summands[id(results[0])] = operands
        known.update(zip(equation.outvars, results, strict=True))
    return [read(atom) for atom in jaxpr.outvars]


def _apply(jaxpr: core.Jaxpr, equation: core.JaxprEqn, operands: list[Any], order: int) -> Sequence[Any]:
    name, operation = equation.primitive.name, as_function(jaxpr, equation)
    varies = [isinstance(operand, Jet) for operand in operands]
    is_real = [jnp.issubdtype(type_of(variable).dtype, jnp.inexact) for variable in equation.outvars]
    if not any(varies) or not any(is_real):
        return operation(*(_features_last(item.x[0]) if isinstance(item, Jet) else item for item in operands))
    if name == "jit":
        return _propagate(equation.params["jaxpr"], operands, order)
    if _is_dense_layer(equation, operands):
        return [_dense(operands[1], operands[0])]
    if name == "div" and varies == [True, False]:
        return [operands[0].map(lambda part: part / _features_first(operands[1]))]
    inputs = [_as_jet(operand, order) for operand in operands]
    if name in ARITHMETIC:
        return [ARITHMETIC[name](*inputs)]
    if name in ELEMENTWISE:
        return [jets.elementwise(operation, *inputs)]

    plain = list(map(_in_full, inputs))
    if name == "dot_general":
        results = [jets.product(plain[0], plain[1], multiply=lambda a, b: operation(a, b)[0])]
    else:
        results = (jets.linear if name in LINEAR else jets.general)(operation, plain)
    return [jet.map(_features_first) if real else jet.x[0] for jet, real in zip(results, is_real, strict=True)]


def _in_full(jet: Jet) -> Jet:
    """With features last, and every derivative in the value's shape."""
    return jet.map(lambda part: _features_last(part if part is jet.x[0] else jnp.broadcast_to(part, jet.x[0].shape)))


def type_of(atom: Any) -> Any:
    return atom.aval


def _is_outer_sum(operands: list[Any], result: Any) -> bool:
    """Such as a part in t plus a part in x. A dense layer is cheaper on the two parts than on their sum."""
    return all(isinstance(jet, Jet) and jet.x[0].ndim > 1 and jet.x[0].size < result.x[0].size for jet in operands)


def _is_dense_layer(equation: core.JaxprEqn, operands: list[Any]) -> bool:
    if equation.primitive.name != "dot_general" or [isinstance(item, Jet) for item in operands] != [True, False]:
        return False
    inputs, weights = map(type_of, equation.invars)
    return weights.ndim == 2 and equation.params["dimension_numbers"] == (((inputs.ndim - 1,), (0,)), ((), ()))


def _dense(weights: jax.Array, inputs: Jet) -> Jet:
    def product(part: jax.Array) -> jax.Array:
        columns = jnp.broadcast_to(part, (len(weights), *part.shape[1:])).reshape(len(weights), -1)
        return (weights.T @ columns).reshape(-1, *part.shape[1:])

    return inputs.map(product)


def as_function(jaxpr: core.Jaxpr, equation: core.JaxprEqn) -> jets.Operation:
    primitive = equation.primitive
    if primitive.name in {*ARITHMETIC, *ELEMENTWISE, *LINEAR} and not primitive.multiple_results:
        return lambda *operands: [primitive.bind(*operands, **equation.params)]
    # JAX's own evaluator knows how to bind the operations that hold functions.
    names: list[Any] = [core.Var(atom.aval) for atom in equation.invars]
    alone = jaxpr.replace(
        constvars=[],
        invars=names,
        outvars=equation.outvars,
        eqns=[equation.replace(invars=names)],
        debug_info=jaxpr.debug_info.with_unknown_names(),
    )
    return core.jaxpr_as_fun(core.ClosedJaxpr(alone, []))
