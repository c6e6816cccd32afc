"""Which runs are drawn in detail."""

import itertools
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from reports.analysis.ranking import Board, Row
from reports.store.merging import Result, grouped

# Drawing these is most of a report's time, so their number grows slowly with the runs, up to a limit.
MIN_PORTRAITS, RUNS_PER_EXTRA, MAX_PORTRAITS = 32, 10, 80
# A site is kept in git. This is room for the shipped methods on two cases; a report made from the site has more.
SITE_PORTRAITS = 26

Entry = tuple[Board, Row]


@dataclass(frozen=True, eq=False)
class Portrait:
    """One run that stands for its row."""

    board: Board
    row: Row
    result: Result

    @property
    def title(self) -> str:
        return f"{self.row.label}, seed {self.result.record.seed}, {self.board.title}"


def choose_portraits(boards: Sequence[Board], site: bool = False) -> dict[Row, Portrait]:
    """Every method on every case first, with its defaults, most seeds and longest training; then the rest."""
    rows = [(board, row) for board in boards for row in board.rows]
    rows.sort(key=lambda entry: (bool(entry[1].method.changed), -len(entry[1].results), -entry[1].seconds))
    rows = _in_turns(rows, lambda entry: (entry[1].method.name, entry[0].case_label))
    rows = _in_turns(rows, lambda entry: entry[1].method.name)
    runs = sum(len(row.results) for _, row in rows)
    limit = min(MAX_PORTRAITS, SITE_PORTRAITS if site else MIN_PORTRAITS + runs // RUNS_PER_EXTRA)
    return {row: Portrait(board, row, _sitter(row)) for board, row in rows[:limit]}


def _in_turns(entries: list[Entry], key: Callable[[Entry], Hashable]) -> list[Entry]:
    """The first of each group, then the second of each, and so on."""
    turns = itertools.zip_longest(*grouped(entries, key).values())
    return [entry for turn in turns for entry in turn if entry is not None]


def _sitter(row: Row) -> Result:
    """The median seed; or, since merged sites keep few solutions, the nearest seed that has one."""
    middle = row.results.index(row.typical)
    nearest = sorted(range(len(row.results)), key=lambda index: abs(index - middle))
    drawable = (row.results[index] for index in nearest if row.results[index].record.scores)
    return next((result for result in drawable if result.field_file), row.typical)
