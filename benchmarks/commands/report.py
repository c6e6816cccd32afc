"""`spinodal report`."""

from pathlib import Path
from typing import Annotated

from benchmarks.commands.options import Folders, OnlyBudgets, OnlyCases, OnlyMethods, option, read_results


def report(
    folders: Folders,
    out: Annotated[Path | None, option("--out", "DIR", "By default, report/ in the first folder.")] = None,
    method: OnlyMethods = None,
    case: OnlyCases = None,
    budget: OnlyBudgets = None,
) -> None:
    """Rebuild a report, or merge several result folders into one."""
    from benchmarks.console import say, terminal
    from reports.render.report import write_report
    from reports.render.terminal import print_leaderboard

    results, out, console = read_results(folders, method, case, budget), out or folders[0] / "report", terminal()
    write_report(results, out)
    print_leaderboard(results, console)
    say(console, f"Report: {out / 'index.html'}")
