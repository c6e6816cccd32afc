"""A board as cells and notes: what every format says, before it is escaped and laid out."""

import math
import statistics
from dataclasses import dataclass, field

from reports.analysis.paper import STEPS_PER_WINDOW, published_error
from reports.analysis.ranking import LOW_LOSS, WRONG_ERROR, Board, Row, settings_text
from reports.analysis.significance import seeds_needed
from reports.render.escaping import one_line
from reports.store.merging import grouped
from reports.store.record import Effort

STILL_MARK, LOSS_MARK = "*", "!"
PAPER_STEPS = 4 * STEPS_PER_WINDOW

MEASURE = "Relative L2 error against the spectral reference. A failed run counts as infinite error."
REIMPLEMENTED = "Methods from the literature are reimplementations, not their authors' code."
ANSWERS = {
    "tuned": "Tuned: this table says which method is best when each gets the same care.",
    "untuned": "Untuned: this table says how each method does at its defaults, or with the changes in its label.",
    "controlled": "Controlled: this table says what each strategy adds, with the same network, points and optimizer.",
    "self-reported": "Self-reported: other code made these predictions, at any cost, so only their errors compare.",
}
TUNING_MARKS = {
    "†": "Not tuned, so it ran at its defaults.",
    "‡": "Tuned on other equations, or on another kind of device.",
    "§": "Tuned for code that has since changed.",
}
HYBRID = "Ranked apart from the networks: u here is a sum of fixed basis functions, or values on a grid."
SHORT_BUDGET = (
    "So short a budget is not the paper's: APM-PINN was trained for about 100,000 Adam steps in each of "
    "4 windows, on an RTX 4090. This table ranks methods at this budget, not at their best."
)


@dataclass(frozen=True)
class Cell:
    text: str = ""
    value: float | None = None
    """What a numeric cell sorts by."""


@dataclass(frozen=True)
class Line:
    cells: dict[str, Cell] = field(default_factory=dict)
    row: Row | None = None
    """None for a line that is not ranked."""

    def __getitem__(self, column: str) -> Cell:
        return self.cells.get(column, Cell())


COLUMNS = {
    "rank": "#",
    "method": "Method",
    "seeds": "n",
    "failed": "Failed",
    "median": "Median",
    "min": "Min",
    "max": "Max",
    "mean": "Mean ± SD",
    "published": "Published",
    "seconds": "Time (s)",
    "steps": "Steps",
    "optimizer": "Optimizer",
    "precision": "Precision",
    "parameters": "Parameters",
    "tuning": "Tuning",
    "causes": "Cause of failure",
}
TEXT_COLUMNS = {"method", "optimizer", "precision", "tuning", "causes"}


def scientific(value: float | None, digits: int = 3) -> str:
    if value is None or not math.isfinite(value):
        return "" if value is None else "inf"
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    return f"{mantissa}e{int(exponent)}"


def error_cell(value: float | None) -> Cell:
    return Cell(scientific(value), value)


def floored_cell(board: Board, error: float, digits: int = 3) -> Cell:
    shown = max(error, board.solver_error)
    return Cell("<" * board.is_at_floor(error) + scientific(shown, digits), shown)


def seed_ranges(seeds: list[int]) -> list[tuple[int, int]]:
    """The first and last of each unbroken stretch."""
    stretches = grouped(enumerate(sorted(seeds)), lambda pair: pair[1] - pair[0]).values()
    return [(stretch[0][1], stretch[-1][1]) for stretch in stretches]


def numbers_text(numbers: list[int]) -> str:
    return ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in seed_ranges(numbers))


def seeds_text(seeds: list[int]) -> str:
    return ("seeds " if len(seeds) > 1 else "seed ") + numbers_text(seeds)


def causes(row: Row) -> str:
    alike = grouped(row.failures, lambda record: (record.status, one_line(record.stop_reason, 200)))
    return "; ".join(
        f"{seeds_text([record.seed for record in records])} {status}: {reason}"
        for (status, reason), records in alike.items()
    )


def lines(board: Board) -> list[Line]:
    """The ranked rows, then any that are self-reported, and the two yardsticks."""
    still = {"method": Cell("held still"), "median": error_cell(board.held_still)}
    solver = {
        "method": Cell("spectral solver"),
        "median": error_cell(board.solver_error),
        "seconds": _seconds_cell(board.solver_seconds),
    }
    guests = (
        Line(_line(board, row).cells | {"rank": Cell(), "method": Cell(f"{one_line(row.label, 200)}, self-reported")})
        for row in board.guests
    )
    return [*(_line(board, row) for row in board.rows), *guests, Line(still), Line(solver)]


def shown_columns(table: list[Line]) -> list[str]:
    """Columns with nothing to say are left out: a single seed has no spread."""
    single = all(len(line.row.results) == 1 for line in table if line.row)
    return [
        column
        for column in COLUMNS
        if any(line[column].text for line in table) and not (single and column in ("min", "max", "mean"))
    ]


def is_short(board: Board) -> bool:
    """A tuned or controlled table does not claim to show a method as its paper had it."""
    steps = board.budget.steps or statistics.median(row.steps for row in board.rows)
    return board.question == "untuned" and steps < PAPER_STEPS / 2


def tuning_marks(board: Board, row: Row) -> str:
    if (tuning := row.method.tuning) is None:
        return "†" * (board.question == "tuned")
    is_elsewhere = board.case.definition.family not in tuning.effort.equations or tuning.device != board.hardware.kind
    return "‡" * is_elsewhere + "§" * tuning.is_stale


def effort_text(effort: Effort) -> str:
    return (
        f"{effort.trials} trials of {effort.seconds:g} s on {' and '.join(effort.cases)}, "
        f"and the best {effort.confirmed} again at {effort.confirming_seconds:g} s"
    )


def efforts(board: Board) -> list[str]:
    return sorted({effort_text(row.method.tuning.effort) for row in board.rows if row.method.tuning})


def notes(board: Board, with_causes: bool = False) -> list[str]:
    """What must be read with the table. `with_causes` is for formats with no room for that column."""
    said = [ANSWERS[board.question]]
    said += [HYBRID] if board.track == "hybrid" else [SHORT_BUDGET] if is_short(board) else []
    if board.question == "controlled":
        said.append(f"All have {settings_text(board.common_settings) or 'their defaults'}, where those apply.")
    if len(given := efforts(board)) > 1:
        said.append(f"The rows were not all tuned alike: {'; '.join(given)}.")
    elif given:
        said.append(f"Each search had {given[0]}.")
    marked = "".join(tuning_marks(board, row) for row in board.rows)
    said += [f"{mark} {meaning}" for mark, meaning in TUNING_MARKS.items() if mark in marked]
    needed = seeds_needed(len(board.rows))
    if len(board.rows) > 1 and max(len(row.results) for row in board.rows) < needed:
        said.append(f"Too few seeds for a verdict: among {len(board.rows)} rows, even a clear winner needs {needed}.")
    if any(map(board.learnt_nothing, board.rows)):
        said.append(f"{STILL_MARK} No better than holding the initial condition still.")
    if any(row.misleading_seeds for row in board.rows):
        said.append(
            f"{LOSS_MARK} A low loss hides a wrong solution: a seed ended with a loss of at most "
            f"{LOW_LOSS:g} and an error of at least {WRONG_ERROR:g}."
        )
    if any(board.is_at_floor(row.errors[0]) for row in board.rows):
        said.append("An error under the reference's own shows as less than that, and such rows tie.")
    if len({tuple(row.seeds) for row in board.rows}) > 1:
        said.append("The rows were not all run on the same seeds.")
    if disturbed := sum(record.status == "disturbed" for record in board.left_out):
        said.append(f"Left out: {disturbed} of the runs had to share the device, and must be made again.")
    skipped = {record.method.name: record.stop_reason for record in board.left_out if record.status == "skipped"}
    for name in sorted(skipped.keys() - {row.method.name for row in board.rows}):
        said.append(f"{name} is skipped: {one_line(skipped[name], 200)}.")
    if board.budget.seconds and len(probes := board.probes) > 1:
        said.append(
            f"The device's speed varied: before these runs, one fixed computation took from {1e3 * probes[0]:.3g} to "
            f"{1e3 * probes[-1]:.3g} ms (median {1e3 * statistics.median(probes):.3g})."
        )
    for row in board.rows:
        if with_causes and row.failures:
            said.append(f"{row.label}, {causes(row)}")
        said += [
            f"{row.label}, seed {result.record.seed}: the first attempt to run to an end counts; "
            f"another {' and another '.join(result.set_aside)}."
            for result in row.results
            if result.set_aside
        ]
    return said


def _seconds_cell(seconds: float) -> Cell:
    return Cell(f"{seconds:.{2 if seconds < 1 else 1 if seconds < 1000 else 0}f}", seconds)


def _count_cell(count: int | None) -> Cell:
    return Cell() if count is None else Cell(f"{count:,}", count)


def _line(board: Board, row: Row) -> Line:
    marks = STILL_MARK * board.learnt_nothing(row) + LOSS_MARK * bool(row.misleading_seeds) + tuning_marks(board, row)
    spread = "" if row.sd is None else f" ± {scientific(row.sd, 2)}"
    cells = {
        "rank": _count_cell(board.rank(row)),
        "method": Cell(f"{one_line(row.label, 200)} {marks}".strip()),
        "seeds": _count_cell(len(row.results)),
        "failed": _count_cell(len(row.failures)),
        "median": floored_cell(board, row.median),
        "min": floored_cell(board, row.errors[0]),
        "max": floored_cell(board, row.errors[-1]),
        "mean": floored_cell(board, row.mean)
        if board.is_at_floor(row.mean)
        else Cell(scientific(row.mean) + spread, row.mean),
        "published": error_cell(published_error(board, row)),
        "seconds": _seconds_cell(row.seconds),
        "steps": _count_cell(row.steps),
        "optimizer": Cell(row.method.optimizer),
        "precision": Cell(row.method.precision),
        "parameters": _count_cell(row.parameters),
        "causes": Cell(causes(row)),
    }
    if tuning := row.method.tuning:
        cells["tuning"] = Cell(f"{tuning.effort.trials}×{tuning.effort.seconds:g} s")
    elif board.question == "tuned":
        cells["tuning"] = Cell("none")
    if row.records[0].is_self_reported:
        cells |= {"steps": Cell(), "seconds": cells["seconds"] if row.seconds else Cell()}
    return Line(cells, row)
