"""Which run of a row is drawn in detail."""

from dataclasses import dataclass
from functools import cached_property

from reports.analysis.ranking import Board, Row
from reports.store.merging import Result


@dataclass(frozen=True, eq=False)
class Portrait:
    board: Board
    row: Row

    @cached_property
    def result(self) -> Result:
        """The median seed; or, since merged sites keep few solutions, the nearest seed that has one."""
        results = self.row.results
        middle = results.index(self.row.typical)
        nearest = (results[index] for index in sorted(range(len(results)), key=lambda index: abs(index - middle)))
        return next((result for result in nearest if result.record.scores and result.field_file), self.row.typical)

    @property
    def title(self) -> str:
        return f"{self.row.label}, seed {self.result.record.seed}, {self.board.title}"
