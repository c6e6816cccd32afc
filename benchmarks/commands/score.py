"""`spinodal score`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.commands.options import one_budget, option


class TrackChoice(StrEnum):
    network = "network"
    hybrid = "hybrid"


def score(
    files: Annotated[list[Path], typer.Argument(metavar="FILE.npz | FILE.mat...", help="One for each seed.")],
    case: Annotated[str, option("--case", "NAME | FILE.toml", "The problem that was solved.")],
    name: Annotated[str, option("--name", "NAME", "The row's name.")],
    seconds: Annotated[
        str | None, option("--seconds", "S", "What training took. It is shown, and never ranked.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0, max=2**30, help="Of the first file.")] = 0,
    variable: Annotated[str | None, option("--variable", "NAME", "The array that is the prediction.")] = None,
    axes: Annotated[str | None, option("--axes", "tx | xt | txy", "That array's order, if it cannot be told.")] = None,
    track: TrackChoice = TrackChoice.network,
    citation: Annotated[str, option("--citation", "TEXT", "For the report's bibliography.")] = "",
    replace: Annotated[bool, typer.Option("--replace", help="Replace an earlier prediction for this seed.")] = False,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The result folder.")] = Path("results"),
    report: Annotated[bool, typer.Option(help="Bring DIR/report up to date afterwards.")] = True,
) -> None:
    """Score predictions that any other code has made. They are marked as self-reported."""
    from benchmarks.console import say, terminal
    from benchmarks.outsiders.prediction import read_prediction
    from benchmarks.outsiders.scoring import outsider, record_prediction
    from references.cases import load_case
    from reports.render.report import write_report
    from reports.render.terminal import print_leaderboard
    from reports.store.results import load_results

    problem, method, console = load_case(case), outsider(name, track.value, citation), terminal()
    spent = 0 if seconds is None else one_budget("--seconds", seconds)
    fields = [read_prediction(path.expanduser(), problem.definition, variable, axes) for path in files]
    results = [
        record_prediction(field, method, problem, seed + index, spent, out, replace)
        for index, field in enumerate(fields)
    ]
    print_leaderboard(results, console)
    if report:
        write_report(load_results([out]), out / "report")
        say(console, f"Report: {out / 'report' / 'index.html'}")
