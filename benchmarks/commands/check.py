"""`spinodal check`."""

from typing import Annotated

import typer


def check(method: Annotated[str, typer.Argument(metavar="NAME | FILE.py")]) -> None:
    """Does this method keep the contract?"""
    from benchmarks.auditing.check import LIMITS, check_method
    from benchmarks.console import say, terminal

    findings, console = check_method(method), terminal()
    for rule, fault in findings.items():
        cause, *traceback = (fault or "").split("\n")
        limit = f" ({LIMITS[rule]})" if rule in LIMITS else ""
        say(console, f"FAIL  {rule}: {cause}{limit}" if fault else f"ok    {rule}{limit}", "red" if fault else None)
        for line in traceback:
            say(console, line)
    if any(findings.values()):
        raise typer.Exit(1)
