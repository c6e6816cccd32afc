"""How fast this machine is beside a published one: a few of its rows are run here for a moment, and steps counted."""

import statistics
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console

from benchmarks.execution.folder import run_folder, stored_record
from benchmarks.execution.runner import Venue, fill
from benchmarks.planning.catalog import built_in_methods, load_method
from benchmarks.planning.job import Job, describe_run
from benchmarks.planning.settings import entrant
from references.cases import load_case
from reports.analysis.standings import Standing
from reports.store.merging import grouped
from reports.store.record import Budget

CASE, SECONDS, ROWS = "case1", 3, 3
LEAST_STEPS = 30
"""In a run that short, so that one more makes no difference."""
DRIFT = 1.2
"""One machine's speed moves by this much from minute to minute, so no spread is narrower."""


@dataclass(frozen=True)
class Pace:
    """Seconds of the published machine that do the work of one second here."""

    low: float
    middle: float
    high: float

    @classmethod
    def of(cls, ratios: Sequence[float]) -> "Pace":
        middle = statistics.median(ratios)
        return cls(min(*ratios, middle / DRIFT), middle, max(*ratios, middle * DRIFT))


def measure_pace(published: Sequence[Standing], venue: Venue, console: Console) -> Pace | None:
    """`published` are one machine's rows. None if today's code can repeat none of them."""
    case, jobs = load_case(CASE), list[tuple[Standing, Job]]()
    usable = [
        each
        for each in published
        if each.case == case.definition.fingerprint and each.budget.seconds and each.name in built_in_methods()
        if each.steps * SECONDS >= LEAST_STEPS * each.seconds
    ]
    # Each optimizer loads a device in its own way, so each is heard before any is heard twice.
    by_optimizer = grouped(sorted(usable, key=lambda each: -each.seeds), lambda each: each.optimizer).values()
    for _, standing in sorted((pair for alike in by_optimizer for pair in enumerate(alike)), key=lambda pair: pair[0]):
        file = load_method(built_in_methods()[standing.name])
        if len(jobs) < ROWS and (method := entrant(file, standing.changed)).version == standing.version:
            run = describe_run(method, case, len(jobs), Budget(seconds=SECONDS), venue.hardware)
            jobs.append((standing, Job(run=run, method_path=file.path, assigned=standing.changed)))
    if not jobs:
        return None
    with tempfile.TemporaryDirectory() as folder:
        fill(Path(folder), [job for _, job in jobs], venue, console)
        records = [(standing, stored_record(run_folder(Path(folder), job.run))) for standing, job in jobs]
    ratios = [
        (record.steps / record.clocks.train) / (standing.steps / standing.seconds)
        for standing, record in records
        if record and record.steps and record.status in ("ok", "disturbed")
    ]
    return Pace.of(ratios) if ratios else None
