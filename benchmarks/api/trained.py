"""A finished run: its predictions and their derivatives, its weights and its history."""

import functools
import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from benchmarks.api.objects import MethodLike, Name, method_argument
from benchmarks.planning.catalog import MethodFile, find_method, load_copy, load_method
from benchmarks.planning.loading import is_maker, lasting_settings, method_path, needs
from benchmarks.planning.settings import build, defaults_of
from benchmarks.refereeing.compiled import Layout
from methods.parts.interface import PyTree
from references.files import StorageError, read_arrays
from references.inputs import InputError
from reports.store.fields import Field, read_field
from reports.store.record import SOLUTION, SOURCE, STATE, Record, read_record

POINTS_AT_ONCE = 4096
HIGHEST_ORDER = 6


def load_run(folder: Name, method_file: MethodLike | None = None, *, use_saved_source: bool = False) -> "TrainedRun":
    """`folder` is DIR/runs/<id>. Code that is not built in runs only if you ask for it.

    Name its file or class, or use the copy of its source that the run keeps. That copy is a program: trust it first.
    """
    folder, record = Path(folder), read_record(Path(folder))
    try:
        if use_saved_source and (record.method.file or (folder / SOURCE).exists()):
            return TrainedRun(folder, record, load_copy(folder / SOURCE))
        named = [find_method(method_argument(method_file))] if method_file else []
        return TrainedRun(folder, record, load_method(method_path(record, named)))
    except InputError as error:
        can_help = (folder / SOURCE).exists() and not use_saved_source
        hint = "; use_saved_source=True runs the copy that the run keeps" if can_help else ""
        raise InputError(f"cannot load {folder}: {error}{hint}") from None


class TrainedRun:
    def __init__(self, folder: Path, record: Record, file: MethodFile) -> None:
        self.record, self._imports = record, file.imports
        method, problem = (
            build(file, defaults_of(file) | lasting_settings(record, file)),
            record.case_definition.problem,
        )
        self._real = np.dtype(method.precision)
        with self._computing():
            layouts: list[Layout] = []
            jax.eval_shape(lambda: layouts.append(Layout(method.init(problem, jax.random.key(0)))))
            arrays = read_arrays(folder / STATE)
            # Only a saved solution can show that a state with other parts still predicts rightly.
            has_solution = (folder / SOLUTION).exists()
            try:
                self._state = layouts[0].unflatten(
                    (layouts[0].salvaged if has_solution else layouts[0].restored)(arrays)
                )
            except ValueError as error:
                raise StorageError(f"{folder / STATE} is damaged: {error}") from None
        self._method = method
        self._compiled = functools.cache(
            lambda orders: jax.jit(_derived(functools.partial(method.predict, problem), orders))
        )
        if not (
            self._gives(read_field(folder / SOLUTION)) if record.scores and has_solution else is_maker(file, record)
        ):
            raise InputError(f"today's code does not give its saved solution: {needs(record)}")

    @property
    def state(self) -> PyTree:
        """All that the method kept. If it is made of parts, `state.trained` stacks each window's weights."""
        return self._state

    @property
    def weights(self) -> PyTree:
        """What the last step trained, as NumPy arrays."""
        with self._computing():
            return jax.tree.map(np.asarray, self._method.parameters(self._state))

    @property
    def history(self) -> pd.DataFrame:
        """A row for each snapshot: seconds, steps, window, the error where it was taken, and each loss."""
        return pd.DataFrame(
            {"seconds": each.seconds, "steps": each.steps, "window": each.window, "rel_l2": each.rel_l2}
            | {f"loss_{name}": loss for name, loss in each.losses.items()}
            for each in self.record.history
        )

    @contextmanager
    def _computing(self) -> Iterator[None]:
        with self._imports, jax.enable_x64(self._real == np.float64), jax.default_matmul_precision("highest"):
            yield

    def _gives(self, saved: Field) -> bool:
        """To within rounding, which differs from one device to another."""
        some = saved.thinned((5, 7, 7))
        gap = np.abs(self.predict(*some.grid) - some.u).max()
        return bool(gap <= np.finfo(self._real).eps ** 0.6 * np.abs(saved.u).max())

    def predict(self, t: ArrayLike, x: ArrayLike, y: ArrayLike | None = None) -> np.ndarray:
        """u on the grid t × x, or on the plane t × x × y. Positions outside a periodic domain wrap round."""
        return self.derivative("", t, x, y)

    def derivative(self, of: str, t: ArrayLike, x: ArrayLike, y: ArrayLike | None = None) -> np.ndarray:
        """As `predict`, by automatic differentiation: "t" gives u_t, and "xx" or "u_xx" gives u_xx."""
        problem, letters = self.record.case_definition.problem, of.removeprefix("u").removeprefix("_")
        names = "txy"[: 1 + problem.dimensions]
        if not set(letters) <= set(names) or len(letters) > HIGHEST_ORDER:
            raise InputError(f"name a derivative by up to {HIGHEST_ORDER} of the letters {names}, not {of!r:.40}")
        compiled = self._compiled(tuple(sorted(map(names.index, letters))))
        if (y is None) != (problem.dimensions == 1):
            raise InputError("the run is on the plane, so give y too" if y is None else "the run has no y")
        times, *space = (np.atleast_1d(np.asarray(values, float)) for values in (t, x, y)[: 1 + problem.dimensions])
        if times.ndim != 1 or not all(axis.ndim == 1 and np.isfinite(axis).all() for axis in space):
            raise InputError("times and positions must be finite numbers or vectors; the result is on their grid")
        if not ((times >= 0) & (times <= problem.end_time * (1 + 1e-12))).all():
            raise InputError(f"the run covers times from 0 to {problem.end_time:g} only")
        # Where a method clips t to its ends, JAX would halve the slope.
        margin = 8 * np.finfo(self._real).eps * problem.end_time * ("t" in letters)
        grid = [times.clip(margin, problem.end_time - margin)]
        for axis, (left, right) in zip(space, problem.region.ranges, strict=True):
            is_outside = np.abs(axis - (left + right) / 2) > (right - left) / 2 * (1 + 1e-12)
            if problem.region.has_walls and is_outside.any():
                raise InputError(f"the run has walls at {left:g} and {right:g}, and no solution beyond them")
            grid.append(np.where(is_outside, left + (axis - left) % (right - left), axis))
        u, room, steps = np.empty(list(map(len, grid))), POINTS_AT_ONCE, list[int]()
        for axis in reversed(grid):
            steps.insert(0, max(1, min(len(axis), room)))
            room //= steps[0]
        cuts = [
            [slice(at, at + step) for at in range(0, len(axis), step)] for axis, step in zip(grid, steps, strict=True)
        ]
        with self._computing():
            for block in itertools.product(*cuts):
                u[block] = compiled(
                    self._state, *(axis[cut].astype(self._real) for axis, cut in zip(grid, block, strict=True))
                )
        return u


def _derived(predict: Callable[..., jax.Array], axes: tuple[int, ...]) -> Callable[..., jax.Array]:
    """u at a point depends on that point alone, so moving all of an axis at once gives each one's derivative."""
    if not axes:
        return predict
    inner, axis = _derived(predict, axes[1:]), axes[0]

    def derivative(state: PyTree, *grid: jax.Array) -> jax.Array:
        def moved(shift: jax.Array) -> jax.Array:
            return inner(state, *(values + shift * (number == axis) for number, values in enumerate(grid)))

        return jax.jacfwd(moved)(jnp.zeros((), grid[0].dtype))

    return derivative
