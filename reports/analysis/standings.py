"""The project's published rows in compact form, which the package carries without their records."""

import bisect
import math
from collections.abc import Sequence
from importlib.resources import files

from pydantic import TypeAdapter

from reports.analysis.ranking import Board
from reports.store.record import Budget, Hardware, Part, Question, Settings, Track

FILE = "standings.json"


class Standing(Part):
    case: str
    """Its definition's fingerprint."""
    label: str
    name: str
    version: int | None
    changed: Settings
    optimizer: str
    question: Question
    track: Track
    hardware: Hardware
    budget: Budget
    seeds: int
    median: float | None
    """None if most seeds failed."""
    seconds: float
    steps: int


STANDINGS = TypeAdapter(list[Standing])


def standings_of(boards: Sequence[Board]) -> list[Standing]:
    return [
        Standing(
            **row.method.model_dump(include={"name", "version", "changed", "optimizer", "question", "track"}),
            case=board.case.definition.fingerprint,
            label=row.label,
            hardware=board.hardware,
            budget=board.budget,
            seeds=len(row.results),
            median=float(f"{max(row.median, board.solver_error):.3g}") if math.isfinite(row.median) else None,
            seconds=round(row.seconds, 2),
            steps=row.steps,
        )
        for board in boards
        for row in board.rows
    ]


def standings_text(standings: Sequence[Standing]) -> str:
    return "[\n" + ",\n".join(standing.model_dump_json() for standing in standings) + "\n]\n"


def published_standings() -> list[Standing]:
    return STANDINGS.validate_json(files("reports").joinpath(FILE).read_bytes())


def error_at(ladder: Sequence[Standing], seconds: float) -> float | None:
    """On a straight line in logarithms between one variant's budgets. None beyond them."""
    points = sorted((each.budget.seconds, each.median) for each in ladder if each.budget.seconds and each.median)
    if len(points) < 2 or not points[0][0] <= seconds <= points[-1][0]:
        return None
    place = max(1, bisect.bisect_left(points, (seconds, 0)))
    (early, before), (late, after) = points[place - 1 : place + 1]
    return before * (after / before) ** (math.log(seconds / early) / math.log(late / early))
