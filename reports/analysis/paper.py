"""Our figures beside the published ones."""

import csv
import functools
import math
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

from reports.analysis.ranking import Board, Row, without_optimizer
from reports.store.record import Record

STEPS_PER_WINDOW = 100_000
FACTOR = 2

# The settings that the paper's tables vary, at the values they have where a row does not name them.
BASELINES: dict[str, dict[str, float]] = {
    "apm": {"times": 16, "windows": 4, "threshold": 1.3, "split": 2},
    "tcas": {"points": 1000},
    "standard": {"points": 1000},
}
WORDINGS = {
    "times": r"(\d+) times per window",
    "windows": r"(\d+) windows",
    "threshold": r"threshold ([\d.]+)",
    "split": r"split (\d+):1",
    "points": r"(\d+) points",
}


@dataclass(frozen=True)
class Published:
    source: str
    method: str
    case: str
    setting: str
    time: float | None
    """None for the error over all times."""
    rel_l2: float
    sd: float | None

    @functools.cached_property
    def settings(self) -> dict[str, float]:
        return {
            key: float(named[1]) if (named := re.search(WORDINGS[key], self.setting)) else usual
            for key, usual in BASELINES.get(self.method, {}).items()
        }

    def describes(self, board: Board, row: Row) -> bool:
        if (row.method.name, row.method.file, board.built_in_case) != (self.method, None, self.case):
            return False
        used = {**BASELINES.get(self.method, {}), **row.method.settings}
        return all(used[key] == value for key, value in self.settings.items())


@dataclass(frozen=True)
class Comparison:
    published: Published
    verdict: str = "not run"
    ours: float | None = None
    board: Board | None = None
    row: Row | None = None


@functools.cache
def published_figures() -> list[Published]:
    table = files("references").joinpath("published.csv").read_text(encoding="utf-8")
    return [
        Published(
            *(line["source"], line["method"], line["case"], line["setting"]),
            time=None if line["t"] == "all" else float(line["t"]),
            rel_l2=float(line["rel_l2"]),
            sd=float(line["std"]) if line["std"] else None,
        )
        for line in csv.DictReader(table.splitlines())
    ]


def published_error(board: Board, row: Row) -> float | None:
    """The paper's first overall error for this method and case; its headline tables come first."""
    overall = (figure for figure in published_figures() if figure.time is None)
    return next((figure.rel_l2 for figure in overall if figure.describes(board, row)), None)


def apm_error(case: str | None) -> float | None:
    """APM-PINN's headline figure on a built-in case."""
    overall = (figure for figure in published_figures() if figure.time is None)
    return next((figure.rel_l2 for figure in overall if (figure.method, figure.case) == ("apm", case)), None)


def published_times(case: str | None) -> list[float]:
    return sorted({figure.time for figure in published_figures() if figure.case == case and figure.time})


def compare(boards: Sequence[Board]) -> list[Comparison]:
    """A comparison for each published figure, or none at all when no run matches any."""
    comparisons = [_compare(figure, boards) for figure in published_figures()]
    return comparisons if any(comparison.row for comparison in comparisons) else []


def _compare(figure: Published, boards: Sequence[Board]) -> Comparison:
    matches = [(board, row) for board in boards for row in board.rows if figure.describes(board, row)]
    if not matches:
        return Comparison(figure)
    # The run most like the paper's speaks for us, never the one with the best score.
    board, row = min(
        matches,
        key=lambda match: (*_departures(figure, *match).values(), -match[1].steps, -len(match[1].results)),
    )
    ours = statistics.median(_error_at(record, figure.time) for record in row.records)
    if departures := [reason for reason, applies in _departures(figure, board, row).items() if applies]:
        verdict = "no verdict: " + ", ".join(departures)
    elif ours < figure.rel_l2 / FACTOR:
        verdict = "better"
    else:
        verdict = "reproduced" if ours <= figure.rel_l2 * FACTOR else "worse"
    return Comparison(figure, verdict, ours, board, row)


def _departures(figure: Published, board: Board, row: Row) -> dict[str, bool]:
    """Why a run may not be judged against the paper, gravest first."""
    windows = row.method.settings.get("windows")
    full_length = STEPS_PER_WINDOW * (windows if isinstance(windows, int) else 1)
    return {
        "other optimizer": "optimizer" in row.method.changed,
        "other settings": bool(without_optimizer(row.method.changed).keys() - figure.settings.keys()),
        "shortened": (board.budget.steps or row.steps) < full_length,
        "one seed": len(row.results) == 1,
    }


def _error_at(record: Record, time: float | None) -> float:
    if record.scores is None:
        return math.inf
    if time is None:
        return record.scores.rel_l2
    errors = record.scores.rel_l2_by_time
    return errors[round(time / record.case_definition.end_time * (len(errors) - 1))] if errors else math.inf
