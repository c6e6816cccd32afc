"""Which figures a report has. Each is drawn only when what it shows has changed."""

import base64
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from references.inputs import InputError
from reports.analysis import studies
from reports.analysis.ranking import Board, Row
from reports.render.escaping import anchor
from reports.render.outputs import Outputs
from reports.render.palette import Colours, method_colours
from reports.render.portraits import Portrait
from reports.store.fields import DamagedFieldError
from reports.store.merging import grouped
from reports.store.naming import digest

FORMATS = ("png", "pdf")
MOST_HELD = 200
"""A page with more figures than this links to them, and no longer holds them."""


class Subject(NamedTuple):
    kind: str
    shown: Any
    rows: Sequence[Row]


@dataclass
class Gallery:
    boards: Sequence[Board]
    stems: dict[tuple[str, object], str] = field(default_factory=dict)
    pictures: dict[str, str] = field(default_factory=dict)
    """By stem, what the page's <img> shows."""

    def __post_init__(self) -> None:
        self.colours: Colours = method_colours(self.boards)
        self.sweeps, self.grids = studies.budget_studies(self.boards), studies.grids(self.boards)
        self.ladders = studies.ladders(self.boards)
        self.portraits = {row: Portrait(board, row) for board in self.boards for row in board.rows}

    @cached_property
    def overviews(self) -> dict[str, Portrait]:
        """For each problem, the best run with a picture on its leading board."""
        boards = sorted([*studies.headline(self.boards), *self.boards], key=lambda board: bool(board.track_note))
        portraits = (self.portraits[row] for board in boards for row in board.rows)
        pictured = (each for each in portraits if each.result.record.scores and each.result.field_file)
        return {label: alike[0] for label, alike in grouped(pictured, lambda each: each.board.case_label).items()}

    def subjects(self) -> Iterator[Subject]:
        yield from (Subject("leaderboard", board, board.rows) for board in self.boards)
        yield from (Subject("ladder", ladder, ladder.rows) for ladder in self.ladders)
        for kind, found in (("budget", self.sweeps), ("optimizers", self.grids)):
            yield from (Subject(kind, each, [row for b in each.boards for row in b.rows]) for each in found)
        for row, portrait in self.portraits.items():
            record = portrait.result.record
            if record.scores or record.history:
                yield Subject("training", portrait, [row])
            if record.scores and portrait.result.field_file:
                yield Subject("solution", portrait, [row])
        yield from (Subject("overview", portrait, [portrait.row]) for portrait in self.overviews.values())

    def draw(self, outputs: Outputs, code_version: str, site: bool) -> None:
        for subject in self.subjects():
            try:
                self._add(subject, outputs, code_version)
            except (DamagedFieldError, InputError) as error:
                logging.getLogger(__name__).warning("no maps of %r: %s", subject.shown.title, error)
        for stem in self.stems.values():
            self.pictures[stem] = f"{stem}.png"
            if not site and len(self.stems) <= MOST_HELD:
                content = base64.b64encode((outputs.folder / f"{stem}.png").read_bytes()).decode()
                self.pictures[stem] = f"data:image/png;base64,{content}"

    def _add(self, subject: Subject, outputs: Outputs, code_version: str) -> None:
        stem = f"figures/{subject.kind}-{anchor(subject.shown.title)}"
        shown = [
            (row.label, self.colours[row.method.name], [result.checksum for result in row.results])
            for row in subject.rows
        ]
        inputs = digest(f"{code_version} {shown}", 16)
        if not outputs.keep([f"{stem}.{suffix}" for suffix in FORMATS], inputs):
            from reports.render.figures.rendering import render  # seaborn takes over a second to import

            for suffix, content in render(subject.kind, subject.shown, self.colours, FORMATS).items():
                outputs.write(f"{stem}.{suffix}", content, inputs)
        self.stems[subject.kind, subject.shown] = stem
