"""`spinodal publish`."""

from pathlib import Path
from typing import Annotated

import typer

from benchmarks.commands.options import Folders, OnlyBudgets, OnlyCases, OnlyMethods, option, read_results


def publish(
    folders: Folders,
    to: Annotated[Path, option("--to", "DIR", "The site. Runs that are there already stay.")],
    method: OnlyMethods = None,
    case: OnlyCases = None,
    budget: OnlyBudgets = None,
    with_source: Annotated[
        bool, typer.Option("--with-source", help="Publish your methods' code and data too.")
    ] = False,
) -> None:
    """Write a static site and a Markdown leaderboard, ready to commit."""
    from benchmarks.console import say, terminal
    from reports.publish import publish as publish_site

    publish_site(read_results(folders, method, case, budget), to, with_source)
    say(terminal(), f"Published: {to / 'index.html'}")
