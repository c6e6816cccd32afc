"""`spinodal tune`."""

from pathlib import Path
from typing import Annotated

import typer

from benchmarks.commands.options import (
    Cases,
    Device,
    DeviceChoice,
    Jobs,
    Scheduler,
    StopAfter,
    one_budget,
    option,
)

MAX_TRIALS = 1000
CONFIRMED, CONFIRMING_FACTOR = 3, 4


def tune(
    methods: Annotated[list[str] | None, typer.Argument(metavar="NAME | FILE.py...")] = None,
    every: Annotated[bool, typer.Option("--all", help="Every built-in method.")] = False,
    case: Cases = None,
    trials: Annotated[int, typer.Option(metavar="N", min=1, max=MAX_TRIALS, help="The defaults are one.")] = 24,
    seconds: Annotated[str, typer.Option(metavar="S", help="Of a trial on each case.")] = "15",
    confirm: Annotated[
        str | None, option("--confirm", "S", "The seconds of the best three on fresh seeds: by default 4 times S.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the trials' runs and tables.")] = Path("results/tuning"),
    device: Device = DeviceChoice.auto,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    stop_after: StopAfter = None,
) -> None:
    """Search for a method's best settings, and write them beside it for `run --tuned`."""
    from benchmarks.console import terminal
    from benchmarks.planning.catalog import built_in_methods
    from benchmarks.planning.plan import read_cases, read_methods
    from benchmarks.tuning.session import Session
    from references.inputs import InputError
    from reports.store.record import Effort

    if not methods and not every:
        raise InputError("name a method to tune, or pass --all")
    cases, trial_seconds = read_cases(case or ["case1", "case2"]), one_budget("--seconds", seconds)
    effort = Effort(
        trials=trials,
        seconds=trial_seconds,
        confirmed=min(CONFIRMED, trials),
        confirming_seconds=CONFIRMING_FACTOR * trial_seconds if confirm is None else one_budget("--confirm", confirm),
        cases=[each.name for each in cases],
        equations=sorted({each.definition.family for each in cases}),
    )
    files = read_methods([*(built_in_methods() if every else ()), *(methods or ())])
    if not Session(files, cases, effort, out, terminal(), device.value, jobs, scheduler, stop_after).run():
        raise typer.Exit(1)
