"""Which rows of a board the seeds can tell apart."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from reports.analysis.ranking import Board, Row
from reports.store.merging import grouped

LEVEL = 0.05
MIN_SEEDS = 4
"""With three seeds a side, the test's least possible p is 0.1."""
EXACT_UP_TO = 20

TEST = (
    "Two rows are separated when a two-sided Mann–Whitney U test on their seeds' errors passes at a false "
    f"discovery rate of {LEVEL:.0%}, corrected over all pairs of the table by Benjamini–Hochberg. "
    f"A row with fewer than {MIN_SEEDS} seeds gets no verdict."
)


@dataclass(frozen=True)
class Separation:
    adjusted: dict[frozenset[Row], float]
    """The corrected p of each pair that has seeds enough."""

    def between(self, first: Row, second: Row) -> bool | None:
        """Whether the seeds separate two rows; None is no verdict."""
        p = self.adjusted.get(frozenset((first, second)))
        return None if p is None else p <= LEVEL


def seeds_needed(rows: int) -> int:
    """For the test to separate a winner, each of whose seeds beats all others, from rows that it cannot tell apart."""
    return next(n for n in itertools.count(MIN_SEEDS) if 2 / math.comb(2 * n, n) * max(1, rows / 2) <= LEVEL)


def separate(board: Board) -> Separation:
    pairs = list(itertools.combinations((row for row in board.rows if len(row.results) >= MIN_SEEDS), 2))
    if not pairs:
        return Separation({})
    from scipy import stats  # slow to import, and a board of single seeds never needs it

    p_values: dict[frozenset[Row], float] = {}
    for sizes, alike in grouped(pairs, lambda pair: (len(pair[0].errors), len(pair[1].errors))).items():
        first, second = (
            [np.maximum(row.errors, board.solver_error) for row in side] for side in zip(*alike, strict=True)
        )
        # The exact test ignores ties, as between failed runs, which only makes it more cautious.
        method = "exact" if max(sizes) <= EXACT_UP_TO else "asymptotic"
        test = stats.mannwhitneyu(first, second, axis=1, method=method)
        p_values.update(zip(map(frozenset, alike), np.nan_to_num(test.pvalue, nan=1), strict=True))
    adjusted = stats.false_discovery_control(list(p_values.values()), method="bh")
    return Separation(dict(zip(p_values, np.atleast_1d(adjusted).tolist(), strict=True)))
