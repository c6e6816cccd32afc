"""`spinodal run`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.commands.options import (
    SECONDS,
    Cases,
    Device,
    DeviceChoice,
    Jobs,
    Scheduler,
    StopAfter,
    numbers,
    option,
)

STEPS = {"step": 1, "k": 1000}


def run(
    suite: Annotated[
        str | None, typer.Argument(metavar="[SUITE | FILE.toml]", help="By default quick, or with --tuned first-look.")
    ] = None,
    method: Annotated[list[str] | None, option("--method", "NAME | FILE.py", "Repeatable.")] = None,
    case: Cases = None,
    seconds: Annotated[list[str] | None, option("--seconds", "S[,S...]", "A budget in device time.")] = None,
    steps: Annotated[list[str] | None, option("--steps", "N[,N...]", "A budget in optimizer steps.")] = None,
    seeds: Annotated[str | None, option("--seeds", "COUNT | FIRST-LAST", "A count starts from seed 0.")] = None,
    assignments: Annotated[
        list[str] | None, option("--set", "[METHOD.]KEY=VALUE[,VALUE...]", "Change or sweep a setting. Repeatable.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The result folder.")] = Path("results"),
    tuned: Annotated[
        bool | None, typer.Option("--tuned/--untuned", help="Use the settings that `tune` found.", show_default=False)
    ] = None,
    device: Device = DeviceChoice.auto,
    jobs: Jobs = None,
    shard: Annotated[str | None, option("--shard", "I/N", "Make only share I of N, counted from 1.")] = None,
    scheduler: Scheduler = None,
    stop_after: StopAfter = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the runs and their device time.")] = False,
    debug: Annotated[
        bool, typer.Option("--debug", help="Train in this process, for breakpoints. Saves nothing.")
    ] = False,
    report: Annotated[bool, typer.Option(help="Bring DIR/report up to date afterwards.")] = True,
) -> None:
    """Train methods on cases, and print the leaderboard. Options override the suite."""
    if debug and device == DeviceChoice.gpu:
        os.environ["JAX_PLATFORMS"] = "cuda,cpu"  # Before JAX is imported.
    from benchmarks.console import terminal
    from benchmarks.execution.campaign import Campaign
    from benchmarks.planning.plan import list_jobs, read_blocks, read_options
    from benchmarks.planning.settings import Assignment

    budgets = {"seconds": numbers("--seconds", seconds, SECONDS), "steps": numbers("--steps", steps, STEPS)}
    options = read_options(methods=method, cases=case, seeds=seeds, tuned=tuned, **budgets)
    blocks = read_blocks(suite, options, [Assignment.parse(typed) for typed in assignments or []])
    campaign = Campaign(blocks, out, terminal(), device.value, jobs, shard, scheduler, stop_after)
    if dry_run:
        campaign.preview()
    elif debug:
        from benchmarks.auditing.debug import debug as debug_run
        from benchmarks.execution.devices import find_devices

        hardware = find_devices("gpu" if device == DeviceChoice.gpu else "cpu")[0].hardware
        if [job for job in list_jobs(blocks, hardware) if not debug_run(job, terminal())]:
            raise typer.Exit(1)
    elif any(not result.record.has_ended for result in campaign.run(report)):
        raise typer.Exit(1)
