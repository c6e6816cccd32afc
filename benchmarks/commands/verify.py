"""`spinodal verify`."""

from pathlib import Path
from typing import Annotated

import typer

from benchmarks.commands.options import OnlyBudgets, OnlyCases, option, read_results


def verify(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A result folder, or a published site.")],
    method: Annotated[
        list[str] | None, option("--method", "NAME | FILE.py", "Only this method. Naming a file runs its code.")
    ] = None,
    case: OnlyCases = None,
    budget: OnlyBudgets = None,
    sample: Annotated[int | None, option("--sample", "N", "Only N runs, drawn at random.", min=1)] = None,
    replay: Annotated[bool, typer.Option(help="Train again from the logs, which takes as long as the runs.")] = True,
) -> None:
    """Rescore and replay submitted runs."""
    from benchmarks.auditing.verify import verify_runs
    from benchmarks.console import say, terminal
    from benchmarks.planning.catalog import method_name

    files = [Path(name) for name in method or [] if name.endswith(".py")]
    names = [method_name(Path(name)) if name.endswith(".py") else name for name in method or []]
    damaged: list[str] = []
    results = read_results([folder], names, case, budget, on_damage=damaged.append)
    for damage in damaged:
        say(terminal(), f"FAIL  {damage}", "red")
    if not verify_runs(results, files, terminal(), sample, replay) or damaged:
        raise typer.Exit(1)
