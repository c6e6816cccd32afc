"""`spinodal reference`."""

from pathlib import Path
from typing import Annotated

import typer

from benchmarks.commands.options import option


def reference(
    case: Annotated[str, typer.Argument(metavar="CASE | FILE.toml")],
    out: Annotated[Path, option("--out", "FILE.npz", "Gets the arrays t, x and u, and on the plane y.")],
) -> None:
    """Export a case's reference solution."""
    from benchmarks.console import say, terminal
    from references.cases import load_case
    from references.files import export_arrays
    from references.inputs import InputError
    from references.solver.solution import load_reference

    if out.suffix.lower() != ".npz":
        raise InputError(f"--out {out}: the file's name must end in .npz")
    solution = load_reference(load_case(case))
    try:
        export_arrays(out, solution.grid | {"u": solution.u})
    except FileExistsError as error:
        raise InputError(f"--out {error}") from None
    say(terminal(), f"Wrote {out}; the estimated error is {solution.error:.1e}.")
