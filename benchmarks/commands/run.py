"""`spinodal run`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.commands.options import numbers, option

SECONDS = {"s": 1, "sec": 1, "second": 1, "min": 60, "minute": 60, "h": 3600, "hour": 3600}
STEPS = {"step": 1, "k": 1000}


class DeviceChoice(StrEnum):
    auto = "auto"
    cpu = "cpu"
    gpu = "gpu"


def run(
    suite: Annotated[str, typer.Argument(metavar="[SUITE | FILE.toml]")] = "quick",
    method: Annotated[list[str] | None, option("--method", "NAME | FILE.py", "Repeatable.")] = None,
    case: Annotated[list[str] | None, option("--case", "NAME | FILE.toml", "Repeatable.")] = None,
    seconds: Annotated[list[str] | None, option("--seconds", "S[,S...]", "A budget in device time.")] = None,
    steps: Annotated[list[str] | None, option("--steps", "N[,N...]", "A budget in optimizer steps.")] = None,
    seeds: Annotated[str | None, option("--seeds", "COUNT | FIRST-LAST", "A count starts from seed 0.")] = None,
    assignments: Annotated[
        list[str] | None, option("--set", "[METHOD.]KEY=VALUE[,VALUE...]", "Change or sweep a setting. Repeatable.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The result folder.")] = Path("results"),
    device: Annotated[DeviceChoice, typer.Option(help="auto takes a GPU when there is one.")] = DeviceChoice.auto,
    jobs: Annotated[int | None, option("--jobs", "N", "At most this many runs at once.", min=1)] = None,
    shard: Annotated[str | None, option("--shard", "I/N", "Make only share I of N, counted from 1.")] = None,
    scheduler: Annotated[str | None, option("--scheduler", "ADDRESS", "Send the runs to a Dask cluster.")] = None,
    stop_after: Annotated[
        int | None, option("--stop-after", "SECONDS", "Save and stop then; the same command carries on.", min=1)
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the runs and their device time.")] = False,
    report: Annotated[bool, typer.Option(help="Bring DIR/report up to date afterwards.")] = True,
) -> None:
    """Train methods on cases, and print the leaderboard. Options override the suite."""
    from benchmarks.console import terminal
    from benchmarks.execution.campaign import Campaign
    from benchmarks.planning.plan import read_blocks, read_options
    from benchmarks.planning.settings import Assignment

    budgets = {"seconds": numbers("--seconds", seconds, SECONDS), "steps": numbers("--steps", steps, STEPS)}
    options = read_options(methods=method, cases=case, seeds=seeds, **budgets)
    blocks = read_blocks(suite, options, [Assignment.parse(typed) for typed in assignments or []])
    campaign = Campaign(blocks, out, terminal(), device.value, jobs, shard, scheduler, stop_after)
    if dry_run:
        campaign.preview()
    elif any(not result.record.has_ended for result in campaign.run(report)):
        raise typer.Exit(1)
