"""Suite files: which methods, cases, seeds, budgets and settings to run."""

import re
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, StrictBool, StrictFloat, StrictInt, model_validator

from benchmarks.planning.settings import Assignment
from references.inputs import FileModel, InputError, read_toml, unknown
from reports.store.record import Budget

BUILT_IN = Path(__file__).parent.with_name("suites")
MAX_SECONDS, MAX_STEPS, MAX_SEED = 10_000_000, 1_000_000_000, 2**31 - 1


def _listed(value: Any) -> Any:
    return list(value) if isinstance(value, list | tuple | range) else [value]


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _seed_span(given: Any) -> tuple[int, int]:
    """The first and last seed, from a count or from FIRST-LAST."""
    found = re.fullmatch(r"\s*(\d{1,10})\s*(?:[-–]\s*(\d{1,10})\s*)?", str(_whole(given)))
    first, last = (0, -1) if not found else (int(found[1]), int(found[2])) if found[2] else (0, int(found[1]) - 1)
    if not first <= last <= MAX_SEED:
        raise ValueError(f'write a count from 1, or "FIRST-LAST" in rising order up to {MAX_SEED}, not {given!r:.40}')
    return first, last


Several = BeforeValidator(_listed)
Seconds = Annotated[StrictFloat, Field(gt=0, le=MAX_SECONDS)]
Steps = Annotated[StrictInt, Field(gt=0, le=MAX_STEPS), BeforeValidator(_whole)]


class Group(FileModel):
    """Every combination of these is a run. The command line's options are a group too."""

    methods: Annotated[list[str], Field(min_length=1), Several] | None = None
    cases: Annotated[list[str], Field(min_length=1), Several] | None = None
    seeds: Annotated[tuple[int, int], BeforeValidator(_seed_span)] | None = None
    seconds: Annotated[list[Seconds], Field(min_length=1), Several] | None = None
    steps: Annotated[list[Steps], Field(min_length=1), Several] | None = None
    set: dict[str, Any] = Field(default_factory=dict)
    tuned: StrictBool | None = None
    """Whether each method has the settings that `spinodal tune` found for it."""
    controlled: StrictBool | None = None
    """Whether `set` gives all the methods one network, points and optimizer."""

    @model_validator(mode="after")
    def _one_kind_of_budget(self) -> Self:
        if self.seconds and self.steps:
            raise ValueError("give a budget in 'seconds' or in 'steps', not both")
        return self

    @property
    def budgets(self) -> list[Budget]:
        return [Budget(seconds=value) for value in self.seconds or []] + [Budget(steps=n) for n in self.steps or []]

    def assignments(self, origin: str) -> list[Assignment]:
        """`apm.width = 32` is a table within `set`, and `"apm.width" = 32` is not. Both work."""
        flat: dict[str, Any] = {}
        for name, value in self.set.items():
            flat |= {f"{name}.{key}": item for key, item in value.items()} if isinstance(value, dict) else {name: value}
        return [Assignment.of(target, _listed(values), origin) for target, values in flat.items()]


class Suite(Group):
    """A suite's own keys hold for each of its groups that does not give them."""

    description: str = ""
    group: list[Group] = Field(default_factory=list)


def built_in_suites() -> dict[str, Path]:
    return {path.stem: path for path in sorted(BUILT_IN.glob("*.toml"))}


def find_suite(name: str) -> Path:
    if name.lower().endswith(".toml"):
        return Path(name).expanduser()
    if name.lower() not in built_in_suites():
        raise InputError(unknown("suite", name, built_in_suites()) + ", or a FILE.toml")
    return built_in_suites()[name.lower()]


def read_suite(path: Path) -> Suite:
    return read_toml(path, Suite)
