"""`spinodal list`."""

from typing import Annotated

import typer


def list_all(
    method: Annotated[str | None, typer.Argument(metavar="[NAME | FILE.py]", help="Explain this method.")] = None,
) -> None:
    """List the methods with their settings, the cases and the suites."""
    from benchmarks.console import terminal
    from benchmarks.planning import listing

    if method:
        listing.explain_method(method, terminal())
    else:
        listing.list_everything(terminal())
