"""`spinodal check`."""

from typing import Annotated

import typer


def check(method: Annotated[str, typer.Argument(metavar="NAME | FILE.py")]) -> None:
    """Does this method keep the contract?"""
    from benchmarks.auditing.check import check_method
    from benchmarks.console import say, terminal

    findings, console = check_method(method), terminal()
    for rule, fault in findings.items():
        say(console, f"FAIL  {rule}: {fault}" if fault else f"ok    {rule}", "red" if fault else None)
    if any(findings.values()):
        raise typer.Exit(1)
