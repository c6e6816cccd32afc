"""Questions that cut across rows and boards: more budget, one more part, another optimizer."""

import json
import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from reports.analysis.paper import apm_error
from reports.analysis.ranking import Board, Row, settings_text, without_optimizer
from reports.store.merging import grouped
from reports.store.record import Budget

RUNGS = ("standard", "causal", "causal-marching", "causal-potential", "causal-adaptive", "apm")
FIRST_TARGET, LAST_TARGET = 2, 12
"""As in 1e-2 and 1e-12."""


@dataclass(frozen=True, eq=False)
class BudgetStudy:
    """One case on one hardware at several budgets, smallest first."""

    boards: list[Board]

    @property
    def title(self) -> str:
        board = self.boards[0]
        optimizer = "" if board.optimizer is None else f", {'steps of ' * bool(board.budget.steps)}{board.optimizer}"
        return f"{board.case_label}{optimizer}{board.question_note}{board.track_note}, {board.hardware}"

    @cached_property
    def curves(self) -> dict[str, list[tuple[Budget, Row]]]:
        """Each variant's final scores, in order of its best."""
        points = ((board.budget, row) for board in self.boards for row in board.rows)
        curves = grouped(points, lambda point: point[1].label)
        return dict(sorted(curves.items(), key=lambda curve: min(row.median for _, row in curve[1])))

    @property
    def targets(self) -> list[float]:
        """1e-2, 1e-3, 1e-4, and every other power of ten beyond that some method reached."""
        best = min(board.rows[0].median for board in self.boards)
        powers = [float(f"1e-{power}") for power in range(FIRST_TARGET, LAST_TARGET + 1)]
        return powers[:3] + [target for target in powers[4::2] if best <= target]

    @property
    def paper_target(self) -> float | None:
        return apm_error(self.boards[0].built_in_case)

    def seconds_to(self, label: str, target: float) -> float | None:
        """The least that was really spent by runs whose median error reached the target."""
        return min((row.seconds for _, row in self.curves[label] if row.median <= target), default=None)


@dataclass(frozen=True, eq=False)
class Ladder:
    """The paper's ablation on one board: from `causal` on, each rung adds one part."""

    board: Board
    condition: str
    """What the rungs have in common, where it is not their defaults."""
    rows: list[Row]

    @property
    def title(self) -> str:
        return self.board.title + (f", with {self.condition}" if self.condition else "")

    def gain(self, index: int) -> float | None:
        """How many times smaller a rung's median error is than that of the rung before."""
        before, after = self.rows[index - 1].median, self.rows[index].median
        return before / after if index > 0 and math.isfinite(before + after) and after > 0 else None

    def spread(self, index: int) -> tuple[float, float] | None:
        """The quartiles of that ratio, over all pairs of a finished seed from each rung."""
        before, after = ([e for e in self.rows[i].errors if 0 < e < math.inf] for i in (index - 1, index))
        if not self.gain(index) or min(len(before), len(after)) < 2:
            return None
        low, _, high = statistics.quantiles([old / new for old in before for new in after], method="inclusive")
        return low, high


@dataclass(frozen=True, eq=False)
class Grid:
    """Strategy × optimizer, at one budget."""

    boards: list[Board]
    optimizers: list[str]
    cells: dict[str, dict[str, Row]]

    @property
    def title(self) -> str:
        board = self.boards[0]
        return f"{board.case_label}, {board.budget}{board.track_note}, {board.hardware}"


def budget_studies(boards: Sequence[Board]) -> list[BudgetStudy]:
    alike = grouped(
        boards,
        lambda board: (
            board.hardware,
            board.case,
            board.optimizer,
            board.track,
            board.question,
            not board.budget.steps,
        ),
    )
    return [BudgetStudy(series) for series in alike.values() if len(series) > 1]


def ladders(boards: Sequence[Board]) -> list[Ladder]:
    found = []
    for board in boards:
        rungs = [row for row in board.rows if row.method.name in RUNGS and row.method.file is None]
        rungs.sort(key=lambda row: (RUNGS.index(row.method.name), row.label))
        if board.question == "controlled":
            # Any other method stands on top, against the last rung.
            others = sorted((row for row in board.rows if row not in rungs), key=lambda row: row.label)
            found.append(Ladder(board, "", [*rungs, *others]))
        elif board.question == "untuned":
            for alike in grouped(rungs, _other_settings).values():
                found += _ladders_by_optimizer(board, alike)
    return [ladder for ladder in found if len({row.method.name for row in ladder.rows}) > 1]


def grids(boards: Sequence[Board]) -> list[Grid]:
    found = []
    boards = [board for board in boards if board.question == "untuned"]
    for alike in grouped(boards, lambda board: (board.hardware, board.case, board.budget, board.track)).values():
        rows = sorted((row for board in alike for row in board.rows), key=_ladder_order)
        cells = {
            strategy: {row.method.optimizer: row for row in tried}
            for strategy, tried in grouped(rows, lambda row: row.strategy).items()
        }
        optimizers = {optimizer for tried in cells.values() if len(tried) > 1 for optimizer in tried}
        if optimizers:
            cells = {strategy: tried for strategy, tried in cells.items() if optimizers & tried.keys()}
            found.append(Grid(alike, sorted(optimizers), cells))
    return found


def _ladder_order(row: Row) -> tuple[int, str]:
    return RUNGS.index(row.method.name) if row.method.name in RUNGS else len(RUNGS), row.strategy


def _other_settings(row: Row) -> str:
    return json.dumps(without_optimizer(row.method.changed), sort_keys=True)


def _ladders_by_optimizer(board: Board, rungs: list[Row]) -> list[Ladder]:
    """One ladder with each rung's default optimizer, and one for each optimizer that was asked for."""
    others = without_optimizer(rungs[0].method.changed)
    defaults = [row for row in rungs if "optimizer" not in row.method.changed]
    asked = sorted({row.method.optimizer for row in rungs if row not in defaults})
    return [
        Ladder(board, settings_text(others), defaults),
        *(
            Ladder(
                board,
                settings_text(others | {"optimizer": optimizer}),
                [row for row in rungs if row.method.optimizer == optimizer],
            )
            for optimizer in asked
        ),
    ]


def headline(boards: Sequence[Board]) -> list[Board]:
    """The boards that speak for all: of the first question, at the device and budget with the most network runs."""
    first = [board for board in boards if board.question == boards[0].question]
    contests = grouped(first, lambda board: (board.hardware, board.budget)).values()

    def weight(alike: list[Board]) -> tuple[int, float]:
        runs = sum(len(row.results) for board in alike if not board.track_note for row in board.rows)
        return runs, alike[0].budget.seconds or alike[0].budget.steps or 0

    return max(contests, key=weight, default=[])
