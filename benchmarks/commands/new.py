"""`spinodal new`."""

import re
from pathlib import Path

TEMPLATE = '''\
"""{name}: say here, in one line, what the method does differently."""

from dataclasses import dataclass

from methods.causal_adaptive import CausalAdaptive
from methods.parts.interface import Count, Width
from methods.parts.presets import OptimizerName


@dataclass(frozen=True)
class {kind}(CausalAdaptive):
    citation = "Unpublished"

    # Each typed field is a setting that --set can change. `spinodal list causal-adaptive` explains the inherited ones.
    optimizer: OptimizerName = "soap"
    width: Width = 32
    times: Count = 8

    # To change more, override network, ansatz, residual, sampler, weightings, constraints, marching or descent.
'''


def new(name: str) -> None:
    """Write a working method module to start from."""
    from benchmarks.console import say, terminal
    from benchmarks.planning.catalog import built_in_methods
    from benchmarks.planning.sources import ROOT
    from references.inputs import InputError

    name = name.removesuffix(".py").lower().replace("_", "-")
    if not re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)*", name) or len(name) > 40:
        raise InputError(
            f"{name!r:.60} is no name for a method: use up to 40 letters, digits and hyphens, like my-pinn"
        )
    if name in built_in_methods() or name == "parts":
        raise InputError(f"the name {name!r} is taken")
    here = Path.cwd().resolve()
    in_checkout = here.is_relative_to(ROOT) and (ROOT / "noxfile.py").exists()
    path = ((ROOT / "methods") if in_checkout else here) / f"{name.replace('-', '_')}.py"
    kind = name.title().replace("-", "") + "Method"
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(TEMPLATE.format(name=name, kind=kind))
    except FileExistsError:
        raise InputError(f"{path} exists already") from None
    argument = name if in_checkout else path.name
    say(terminal(), f"Wrote {path}. Next: spinodal check {argument}, then spinodal run --method {argument}")
