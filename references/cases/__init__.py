"""Case files: a problem with a name."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, StrictFloat, field_validator, model_validator

from references.equations.expression import Expression
from references.inputs import FileModel, InputError, read_toml, unknown
from references.problem import Problem

BUILT_IN = Path(__file__).parent

Coefficient = Annotated[StrictFloat, Field(gt=0)]


class Definition(FileModel):
    """The keys of a case file."""

    equation: Literal["cahn-hilliard"]
    alpha: Coefficient
    kappa: Coefficient
    domain: tuple[StrictFloat, StrictFloat] = (-1.0, 1.0)
    end_time: Coefficient = 1.0
    initial: str

    @field_validator("initial")
    @classmethod
    def _canonical(cls, typed: str) -> str:
        return Expression.parse(typed).text

    @field_validator("domain")
    @classmethod
    def _ordered(cls, ends: tuple[float, float]) -> tuple[float, float]:
        if ends[0] >= ends[1]:
            raise ValueError("the left end must come first, and be less than the right end")
        return ends

    @model_validator(mode="after")
    def _finite_and_periodic(self) -> Self:
        x = np.linspace(*self.domain, 4097)
        u = self.problem.initial(x)
        if not np.isfinite(u).all():
            raise ValueError(f"key 'initial' is not finite at x = {x[~np.isfinite(u)][0]:g}")
        if abs(u[0] - u[-1]) > 1e-10 * max(1, np.abs(u).max()):
            raise ValueError(
                f"key 'initial' is not periodic: it is {u[0]:.12g} at x = {x[0]:g} and {u[-1]:.12g} at x = {x[-1]:g}"
            )
        return self

    @property
    def problem(self) -> Problem:
        return Problem(self.alpha, self.kappa, Expression(self.initial), self.domain, self.end_time)

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Case:
    name: str
    definition: Definition


def built_in_cases() -> dict[str, Path]:
    return {path.stem: path for path in sorted(BUILT_IN.glob("*.toml"))}


def load_case(name: str, folder: Path = Path()) -> Case:
    """A built-in case by name, or a case file relative to `folder`."""
    if name.lower().endswith(".toml"):
        path = folder / Path(name).expanduser()
    elif name.lower() in built_in_cases():
        path = built_in_cases()[name.lower()]
    else:
        raise InputError(unknown("case", name, built_in_cases()) + ", or a FILE.toml")
    return Case(path.stem, read_toml(path, Definition))
