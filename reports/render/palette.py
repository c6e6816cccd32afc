"""One colour for each method, from seaborn's and Paul Tol's colour-blind-safe palettes."""

import itertools
from collections.abc import Sequence

from reports.analysis.ranking import Board

# Fixed, so that figures from different reports can stand side by side.
BUILT_IN = {
    "standard": "#949494",
    "causal": "#56b4e9",
    "causal-marching": "#0173b2",
    "causal-potential": "#332288",
    "causal-adaptive": "#cc78bc",
    "apm": "#d55e00",
    "bc-pinn": "#029e73",
    "tcas": "#de8f05",
    "wight-zhao": "#ca9161",
    "mass-preserving": "#999933",
    "piratenet": "#882255",
    "ssbroyden": "#117733",
    "gauss-newton": "#000000",
    "marquardt": "#e8000b",
    "separable": "#004488",
}
SPARE = (
    "#cc6677",
    "#44aa99",
    "#aa4499",
    "#661100",
    "#6699cc",
    "#ddcc77",
    "#fbafe4",
    "#88ccee",
    "#555555",
    "#bbcc33",
    "#ee8866",
)

Colours = dict[str, str]


def method_colours(boards: Sequence[Board]) -> Colours:
    others = sorted({row.method.name for board in boards for row in board.rows} - BUILT_IN.keys())
    return BUILT_IN | dict(zip(others, itertools.cycle(SPARE)))
