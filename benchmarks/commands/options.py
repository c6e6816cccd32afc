"""The options that commands share."""

import re
from collections.abc import Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from reports.store.merging import Result

SECONDS = {"s": 1, "sec": 1, "second": 1, "min": 60, "minute": 60, "h": 3600, "hour": 3600}


class DeviceChoice(StrEnum):
    auto = "auto"
    cpu = "cpu"
    gpu = "gpu"


def option(name: str, metavar: str, text: str, **limits: Any) -> Any:
    return typer.Option(name, metavar=metavar, help=text, show_default=False, **limits)


Cases = Annotated[list[str] | None, option("--case", "NAME | FILE.toml", "Repeatable.")]
Device = Annotated[DeviceChoice, typer.Option(help="auto takes a GPU when there is one.")]
Jobs = Annotated[int | None, option("--jobs", "N", "At most this many runs at once.", min=1)]
Scheduler = Annotated[str | None, option("--scheduler", "ADDRESS", "Send the runs to a Dask cluster.")]
StopAfter = Annotated[
    int | None, option("--stop-after", "SECONDS", "Save and stop then; the same command carries on.", min=1)
]
Folders = Annotated[list[Path], typer.Argument(metavar="DIR...", help="Result folders, or published sites.")]
OnlyMethods = Annotated[list[str] | None, option("--method", "NAME", "Keep only this method. Repeatable.")]
OnlyCases = Annotated[list[str] | None, option("--case", "NAME", "Keep only this case. Repeatable.")]
OnlyBudgets = Annotated[list[str] | None, option("--budget", "60s|500steps", "Keep only this budget. Repeatable.")]


def numbers(name: str, typed: Sequence[str] | None, units: Mapping[str, float]) -> list[float]:
    from references.inputs import InputError, refuse_thousands

    def number(text: str) -> float:
        digits, unit = re.findall(r"(?s)^(.+?)((?<=[\d ])[a-z]*|)$", text.strip().lower())[0]
        return float(digits) * ({"": 1} | dict(units))[unit.removesuffix("s") or unit]

    for values in typed or []:
        refuse_thousands(name, values)
    try:
        return [number(value) for values in typed or [] for value in values.split(",")]
    except (ValueError, LookupError):
        raise InputError(f"{name}: write a number, or several with commas between, not {typed}") from None


def one_budget(name: str, typed: str) -> float:
    """In seconds."""
    from references.inputs import InputError

    seconds, *more = numbers(name, [typed], SECONDS)
    if more or not 0 < seconds <= 1e7:
        raise InputError(f"{name}: write one number of seconds, above 0 and up to 1e7, not {typed!r:.40}")
    return seconds


def read_results(
    folders: Sequence[Path],
    methods: Sequence[str] | None,
    cases: Sequence[str] | None,
    budgets: Sequence[str] | None,
    **options: Any,
) -> "list[Result]":
    from references.files import StorageError
    from references.inputs import InputError
    from reports.store.results import load_results

    try:
        return load_results(folders, methods or (), cases or (), budgets or (), **options)
    except StorageError as error:
        raise InputError(str(error)) from None
