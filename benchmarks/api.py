"""The Python interface: run a suite, load results, and predict with a finished run."""

import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import jax
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from rich.console import Console

from benchmarks.execution.campaign import Campaign
from benchmarks.execution.devices import DeviceKind
from benchmarks.planning.catalog import MethodFile, find_method, load_copy, load_method
from benchmarks.planning.loading import is_maker, lasting_settings, method_path, needs
from benchmarks.planning.plan import read_blocks, read_options
from benchmarks.planning.settings import build, defaults_of
from benchmarks.planning.suite import Group
from benchmarks.refereeing.compiled import Layout
from references.files import StorageError, read_arrays
from references.inputs import InputError
from reports.render.frames import run_rows
from reports.store import results
from reports.store.fields import Field, read_field
from reports.store.record import SOLUTION, SOURCE, STATE, Record, read_record

__all__ = ["InputError", "StorageError", "TrainedRun", "load_results", "load_run", "run_suite"]

# JAX would take three quarters of a GPU's memory as soon as a method makes an array here, and the workers need it.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

Name = str | PathLike[str]
POINTS_AT_ONCE = 4096


def run_suite(
    suite: Name = "quick",
    *,
    methods: Name | Sequence[Name] = (),
    cases: Name | Sequence[Name] = (),
    seconds: float | Sequence[float] | None = None,
    steps: int | Sequence[int] | None = None,
    seeds: int | str | None = None,
    settings: Mapping[str, Any] | None = None,
    out: Name = "results",
    device: DeviceKind = "auto",
    jobs: int | None = None,
    scheduler: str | None = None,
    report: bool = True,
) -> pd.DataFrame:
    """As `spinodal run`, with a list in `settings` for a sweep. Returns a row for each run that was asked for."""
    if device not in ("auto", "cpu", "gpu") or (jobs is not None and jobs < 1):
        raise InputError("device must be 'auto', 'cpu' or 'gpu', and jobs at least 1")
    options = read_options(methods=_names(methods), cases=_names(cases), seconds=seconds, steps=steps, seeds=seeds)
    blocks = read_blocks(fspath(suite), options, Group(set=dict(settings or {})).assignments("--set"))
    campaign = Campaign(blocks, Path(out), Console(highlight=False), device, jobs, scheduler=scheduler)
    return run_rows(campaign.run(report))


def load_results(*folders: Name) -> pd.DataFrame:
    """A row for each run in these result folders or published sites, with the columns of runs.csv."""
    return run_rows(results.load_results([Path(folder) for folder in folders or ["results"]]))


def load_run(folder: Name, method_file: Name | None = None, *, use_saved_source: bool = False) -> "TrainedRun":
    """`folder` is DIR/runs/<id>. Code that is not built in runs only if you ask for it.

    Name its file, or use the copy of its source that the run keeps. That copy is a program: trust it first.
    """
    folder, record = Path(folder), read_record(Path(folder))
    try:
        if use_saved_source and (record.method.file or (folder / SOURCE).exists()):
            return TrainedRun(folder, record, load_copy(folder / SOURCE))
        named = [find_method(fspath(method_file))] if method_file else []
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
        self._predict = jax.jit(lambda state, *grid: method.predict(problem, state, *grid))
        if not (
            self._gives(read_field(folder / SOLUTION)) if record.scores and has_solution else is_maker(file, record)
        ):
            raise InputError(f"today's code does not give its saved solution: {needs(record)}")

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
        problem = self.record.case_definition.problem
        if (y is None) != (problem.dimensions == 1):
            raise InputError("the run is on the plane, so give y too" if y is None else "the run has no y")
        times, *space = (np.atleast_1d(np.asarray(values, float)) for values in (t, x, y)[: 1 + problem.dimensions])
        if times.ndim != 1 or not all(axis.ndim == 1 and np.isfinite(axis).all() for axis in space):
            raise InputError("times and positions must be finite numbers or vectors; the result is on their grid")
        if not ((times >= 0) & (times <= problem.end_time * (1 + 1e-12))).all():
            raise InputError(f"the run covers times from 0 to {problem.end_time:g} only")
        grid = [times]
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
                u[block] = self._predict(
                    self._state, *(axis[cut].astype(self._real) for axis, cut in zip(grid, block, strict=True))
                )
        return u


def _names(given: Name | Sequence[Name]) -> list[str]:
    return [fspath(given)] if isinstance(given, str | PathLike) else [fspath(name) for name in given]
