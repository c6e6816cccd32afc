"""A result folder's runs, tables and figures."""

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from benchmarks.api.objects import Name
from references.inputs import InputError, unknown
from reports.analysis.ranking import rank
from reports.render.frames import leaderboard_rows, run_rows
from reports.render.gallery import Gallery
from reports.store import results
from reports.store.merging import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def load_results(*folders: Name) -> pd.DataFrame:
    """A row for each run in these result folders or published sites, with the columns of runs.csv."""
    return run_rows(_read(folders))


def leaderboard(*folders: Name) -> pd.DataFrame:
    """The ranked rows of each board and its yardsticks, with the columns of leaderboard.csv."""
    return leaderboard_rows(rank(_read(folders)))


def draw(kind: str, *folders: Name, method: str = "", case: str = "", budget: str = "", title: str = "") -> "Figure":
    """One of the report's figures. `title` is any part of its title, for where the other filters leave several."""
    from reports.render.figures.rendering import COMPARISONS, DIAGNOSTICS, drawn

    if kind not in COMPARISONS | DIAGNOSTICS:
        raise InputError(unknown("figure", kind, COMPARISONS | DIAGNOSTICS))
    gallery = Gallery(rank(_read(folders, method, case, budget)))
    found = [each.shown for each in gallery.subjects() if each.kind == kind and title in each.shown.title]
    if len(found) != 1:
        choices = "choose by method, case, budget or title: " + "; ".join(each.title for each in found[:10])
        raise InputError(f"these runs have {len(found)} figures of kind {kind!r}" + f", so {choices}" * bool(found))
    return drawn(kind, found[0], gallery.colours)


def _read(folders: tuple[Name, ...], *filters: str) -> list[Result]:
    wanted = [[str(each)] if each else [] for each in (*filters, "", "", "")]
    return results.load_results([Path(folder) for folder in folders or ["results"]], wanted[0], wanted[1], wanted[2])
