"""A method's three functions, compiled ahead of time for one problem. Between them, state is a list of arrays."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.refereeing.spans import Stretch
from methods.parts.interface import Info, Method, PyTree, Span
from references.problem import Problem

TIMES_AT_ONCE = 3

Leaves = list[Any]


class ContractError(Exception):
    """The method does not keep to the interface."""


def _is_key(leaf: Any) -> bool:
    return jax.dtypes.issubdtype(jax.dtypes.result_type(leaf), jax.dtypes.prng_key)


def _fits(array: np.ndarray, like: jax.ShapeDtypeStruct) -> bool:
    return (array.shape, array.itemsize) == (like.shape, like.dtype.itemsize)


class Layout:
    """The structure, shapes and types of a method's state."""

    def __init__(self, state: PyTree) -> None:
        paths = jax.tree.leaves_with_path(state)
        self.structure: Any = jax.tree.structure(state)
        self.names = [f"{index}:{jax.tree_util.keystr(path)}" for index, (path, _) in enumerate(paths)]
        self.generators = [jax.random.key_impl(leaf) if _is_key(leaf) else None for _, leaf in paths]
        self.shapes = [jax.ShapeDtypeStruct(leaf.shape, leaf.dtype) for leaf in self._plain(state)]

    def flatten(self, state: PyTree) -> Leaves:
        if self.structure != jax.tree.structure(state):
            raise ContractError(f"advance changes the state from {self.structure} to {jax.tree.structure(state)}")
        leaves = self._plain(state)
        for name, old, new in zip(self.names, self.shapes, leaves, strict=True):
            if (old.shape, old.dtype) != (new.shape, new.dtype):
                raise ContractError(
                    f"advance changes state{name.partition(':')[2]} from {old.dtype}{list(old.shape)} to "
                    f"{new.dtype}{list(new.shape)}, so it would have to be compiled again"
                )
        return leaves

    def unflatten(self, leaves: Leaves) -> PyTree:
        pairs = zip(leaves, self.generators, strict=True)
        return self.structure.unflatten([jax.random.wrap_key_data(a, impl=kind) if kind else a for a, kind in pairs])

    def named(self, leaves: Leaves) -> dict[str, np.ndarray]:
        """A copy on the host, which outlives the donation of `leaves`."""
        return {name: np.array(leaf) for name, leaf in zip(self.names, leaves, strict=True)}

    def restored(self, arrays: dict[str, np.ndarray]) -> Leaves:
        """Raises ValueError if the arrays are another state's."""
        if list(arrays) != self.names:
            raise ValueError("it holds other arrays than this method's state")
        if not all(map(_fits, arrays.values(), self.shapes)):
            raise ValueError("its arrays have other shapes than this method's state")
        return self.salvaged(arrays)

    def salvaged(self, arrays: dict[str, np.ndarray]) -> Leaves:
        """The arrays that still have a place in the state, and zeros for the rest."""
        by_path = {name.partition(":")[2]: array for name, array in arrays.items()}
        leaves = []
        for name, like in zip(self.names, self.shapes, strict=True):
            array = arrays.get(name, by_path.get(name.partition(":")[2]))
            # NumPy saves a type that it does not know, such as bfloat16, as raw bytes.
            is_kept = array is not None and _fits(array, like)
            leaves.append(np.asarray(array).view(like.dtype).copy() if is_kept else np.zeros(like.shape, like.dtype))
        return jax.device_put(leaves)

    @staticmethod
    def _plain(state: PyTree) -> Leaves:
        return [jax.random.key_data(leaf) if _is_key(leaf) else jnp.asarray(leaf) for leaf in jax.tree.leaves(state)]


class Traced:
    """The three functions, traced for these counts of positions on each axis. JAX's float type must be the method's."""

    def __init__(self, method: Method, problem: Problem, *positions: int) -> None:
        def init(seed: jax.Array) -> Leaves:
            state = method.init(problem, jax.random.key(seed))
            self.layout, self.parameters = Layout(state), _count_parameters(method, state)
            return self.layout.flatten(state)

        def advance(leaves: Leaves, span: Span) -> tuple[Leaves, Info]:
            result = method.advance(problem, self.layout.unflatten(leaves), span)
            return self.layout.flatten(_checked(result)[0]), result[1]

        def predict(leaves: Leaves, *grid: jax.Array) -> jax.Array:
            u, shape = jnp.asarray(method.predict(problem, self.layout.unflatten(leaves), *grid)), tuple(map(len, grid))
            if u.shape != shape or not jnp.issubdtype(u.dtype, jnp.floating):
                raise ContractError(f"predict must give real u of shape {shape}, not {u.dtype} of {u.shape}")
            return u

        self.real = np.dtype(method.precision).type
        self.whole = np.int64 if method.precision == "float64" else np.int32
        self.init = jax.jit(init).trace(np.uint32(0))
        self.advance = jax.jit(advance, donate_argnums=0).trace(self.layout.shapes, self.span(Stretch(1, 0, 1)))
        grid = [np.zeros(count, self.real) for count in (TIMES_AT_ONCE, *positions)]
        self.predict = jax.jit(predict).trace(self.layout.shapes, *grid)

    def span(self, stretch: Stretch) -> Any:
        return Span(*jax.device_put((self.whole(stretch.steps), self.real(stretch.start), self.real(stretch.end))))


class Compiled:
    """Each call waits for its result, so a clock read after it is true."""

    def __init__(self, traced: Traced) -> None:
        self.traced, self.layout = traced, traced.layout
        self._init, self._advance = traced.init.lower().compile(), traced.advance.lower().compile()
        self._predict = traced.predict.lower().compile()

    def init(self, seed: int) -> Leaves:
        return jax.block_until_ready(self._init(np.uint32(seed)))

    def advance(self, leaves: Leaves, stretch: Stretch) -> tuple[Leaves, Info]:
        """`leaves` are donated, and must not be used again."""
        return jax.block_until_ready(self._advance(leaves, self.traced.span(stretch)))

    def predict(self, leaves: Leaves, t: np.ndarray, *space: np.ndarray) -> np.ndarray:
        real = self.traced.real
        blocks = np.pad(t, (0, -len(t) % TIMES_AT_ONCE), mode="edge").astype(real).reshape(-1, TIMES_AT_ONCE)
        axes = [x.astype(real) for x in space]
        return np.concatenate([self._predict(leaves, block, *axes) for block in blocks], dtype=float)[: len(t)]


def _count_parameters(method: Method, state: PyTree) -> int | None:
    weights = method.parameters(state)
    return None if weights is None else sum(int(np.size(leaf)) for leaf in jax.tree.leaves(weights))


def _checked(result: Any) -> tuple[PyTree, Info]:
    if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], Info)):
        raise ContractError("advance must return the new state and an Info")
    info = result[1]
    if "total" not in info.losses:
        raise ContractError('Info.losses must hold "total"')
    if any(jnp.ndim(value) for value in (info.steps, info.window, info.stop, *info.losses.values())):
        raise ContractError("Info's steps, window, stop and each of its losses must be scalars")
    return result
