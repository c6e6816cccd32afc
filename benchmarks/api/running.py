"""Training, and the reference."""

from collections.abc import Mapping, Sequence
from os import fspath
from pathlib import Path
from typing import Any

import pandas as pd
from rich.console import Console

from benchmarks.api.objects import CaseLike, MethodLike, Name, case_argument, listed, method_argument
from benchmarks.execution.campaign import Campaign
from benchmarks.execution.devices import DeviceKind
from benchmarks.planning.plan import read_blocks, read_options
from benchmarks.planning.suite import Group
from references.cases import load_case
from references.inputs import InputError
from references.solver import solution
from reports.render.frames import run_rows


def run_suite(
    suite: Name | None = None,
    *,
    methods: MethodLike | Sequence[MethodLike] = (),
    cases: CaseLike | Sequence[CaseLike] = (),
    seconds: float | Sequence[float] | None = None,
    steps: int | Sequence[int] | None = None,
    seeds: int | str | None = None,
    settings: Mapping[str, Any] | None = None,
    tuned: bool | None = None,
    out: Name = "results",
    device: DeviceKind = "auto",
    jobs: int | None = None,
    scheduler: str | None = None,
    report: bool = True,
) -> pd.DataFrame:
    """As `spinodal run`, with a list in `settings` for a sweep. Returns a row for each run that was asked for."""
    if device not in ("auto", "cpu", "gpu") or (jobs is not None and jobs < 1):
        raise InputError("device must be 'auto', 'cpu' or 'gpu', and jobs at least 1")
    named = {"methods": [*map(method_argument, listed(methods))], "cases": [*map(case_argument, listed(cases))]}
    options = read_options(**named, seconds=seconds, steps=steps, seeds=seeds, tuned=tuned)
    blocks = read_blocks(
        None if suite is None else fspath(suite), options, Group(set=dict(settings or {})).assignments("--set")
    )
    campaign = Campaign(
        blocks, Path(out), Console(highlight=False, force_jupyter=False), device, jobs, scheduler=scheduler
    )
    return run_rows(campaign.run(report))


def load_reference(case: CaseLike) -> solution.Reference:
    """Its `t`, `x` and `u`, on the plane `y`, and the solver's estimate of its `error`."""
    return solution.load_reference(load_case(case_argument(case)))
