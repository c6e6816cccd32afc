"""A few sentences on who won, by how much, and where APM-PINN stands against its paper."""

import math
from collections.abc import Sequence

from reports.analysis.paper import apm_error
from reports.analysis.ranking import Board, Row
from reports.analysis.significance import MIN_SEEDS, separate
from reports.render.escaping import one_line
from reports.render.leaderboard import floored_cell, scientific

LEARNT = 4
"""A row has learnt something when it is this many times better than holding still."""


def times_text(ratio: float) -> str:
    return f"{float(f'{ratio:.2g}'):,g}" if ratio < 1e6 else scientific(ratio, 1)


def verdicts(boards: Sequence[Board]) -> list[str]:
    return [text for board in boards for text in (who_won(board), apm_standing(board)) if text]


def who_won(board: Board) -> str:
    """Nothing if there was no contest."""
    if len(board.rows) < 2:
        return ""
    first, second = board.rows[:2]
    where = f"{board.contest}, {board.track} track"
    if board.learnt_nothing(first):
        return f"{where}: no method beats holding the initial condition still."
    learnt = sum(LEARNT * row.median <= board.held_still for row in board.rows)
    tally = f"{learnt} of {len(board.rows)} rows are {LEARNT} times better than holding still."
    if board.rank(second) == 1:
        return f"{where}: {_name(first)} and {_name(second)} tie at {_error(board, first)}. {tally}"
    lead = second.median / max(first.median, board.solver_error)
    margin = f"{_name(second)} is next, at {times_text(lead)} times that" if math.isfinite(lead) else "the rest failed"
    return f"{where}: {_name(first)} wins with {_error(board, first)}; {margin}{_caveat(board, first, second)}. {tally}"


def apm_standing(board: Board) -> str:
    rows = (row for row in board.rows if (row.method.name, row.method.file) == ("apm", None))
    row, paper = (
        next((row for row in rows if not row.records[0].is_self_reported), None),
        apm_error(board.built_in_case),
    )
    if row is None or paper is None or not 0 < row.median < math.inf:
        return ""
    gap = (
        f"{times_text(max(row.median / paper, paper / row.median))} times {'worse' if row.median > paper else 'better'}"
    )
    return (
        f"{board.contest}: APM-PINN is number {board.rank(row)} with {_error(board, row)}, "
        f"{gap} than its paper's {scientific(paper, 2)}."
    )


def _name(row: Row) -> str:
    return one_line(row.label, 60)


def _error(board: Board, row: Row) -> str:
    return floored_cell(board, row.median, 2).text


def _caveat(board: Board, first: Row, second: Row) -> str:
    if (seeds := min(len(first.results), len(second.results))) < MIN_SEEDS:
        return f" (on {'one seed' if seeds == 1 else f'{seeds} seeds'})"
    return "" if separate(board).between(first, second) else " (the seeds do not separate them)"
