"""Which figures a report has. Each is drawn only when what it shows has changed."""

import base64
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from references.inputs import InputError
from reports.analysis import studies
from reports.analysis.ranking import Board, Row
from reports.render.escaping import slug
from reports.render.outputs import Outputs
from reports.render.palette import Colours, method_colours
from reports.render.portraits import Portrait, choose_portraits
from reports.store.fields import DamagedFieldError
from reports.store.naming import digest

# Drawing is nearly all of a report's time. Tables are never cut short.
MAX_OF_A_KIND = 24


@dataclass
class Gallery:
    outputs: Outputs
    code_version: str
    site: bool
    colours: Colours
    sweeps: list[studies.BudgetStudy]
    ladders: list[studies.Ladder]
    grids: list[studies.Grid]
    portraits: dict[Row, Portrait]
    names: dict[tuple[str, object], str] = field(default_factory=dict)

    def source(self, kind: str, subject: object) -> str | None:
        """What the page's <img> shows, if that figure was drawn."""
        name = self.names.get((kind, subject))
        if name is None or self.site:
            return name
        return "data:image/png;base64," + base64.b64encode((self.outputs.folder / name).read_bytes()).decode()

    def add(self, kind: str, subject: Any, rows: Sequence[Row]) -> None:
        stem = f"figures/{kind}-{slug(subject.title)}-{digest(subject.title)}"
        # A site is kept in git, where a PDF of every run would outweigh the records.
        formats = ["png"] if self.site and isinstance(subject, Portrait) else ["png", "pdf"]
        shown = [
            (row.label, self.colours[row.method.name], [result.checksum for result in row.results]) for row in rows
        ]
        inputs = digest(f"{self.code_version} {shown}", 16)
        if not self.outputs.keep([f"{stem}.{suffix}" for suffix in formats], inputs):
            from reports.render.figures.rendering import render  # seaborn takes over a second to import

            for suffix, content in render(kind, subject, self.colours, formats).items():
                self.outputs.write(f"{stem}.{suffix}", content, inputs)
        self.names[kind, subject] = f"{stem}.png"


def draw_gallery(boards: Sequence[Board], outputs: Outputs, code_version: str, site: bool) -> Gallery:
    gallery = Gallery(
        *(outputs, code_version, site, method_colours(boards)),
        *(
            studies.budget_studies(boards),
            studies.ladders(boards),
            studies.grids(boards),
            choose_portraits(boards, site),
        ),
    )
    for board in sorted(boards, key=lambda board: -len(board.rows))[:MAX_OF_A_KIND]:
        gallery.add("leaderboard", board, board.rows)
    for ladder in gallery.ladders[:MAX_OF_A_KIND]:
        gallery.add("ladder", ladder, ladder.rows)
    for sweep in gallery.sweeps[:MAX_OF_A_KIND]:
        gallery.add("budget", sweep, [row for board in sweep.boards for row in board.rows])
    for grid in gallery.grids[:MAX_OF_A_KIND]:
        gallery.add("optimizers", grid, [row for board in grid.boards for row in board.rows])
    for portrait in gallery.portraits.values():
        _add_portrait(gallery, portrait)
    return gallery


def _add_portrait(gallery: Gallery, portrait: Portrait) -> None:
    record = portrait.result.record
    if record.scores or record.history:
        gallery.add("training", portrait, [portrait.row])
    if record.scores and portrait.result.field_file:
        try:
            gallery.add("solution", portrait, [portrait.row])
        except (DamagedFieldError, InputError) as error:
            logging.getLogger(__name__).warning("no maps of run %r: %s", record.id, error)
