"""`index.html`: one file that needs no network."""

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files

import jinja2
from markupsafe import Markup

from reports.analysis import significance
from reports.analysis.paper import Comparison
from reports.analysis.ranking import Board, Row, edition, error_of, final_loss
from reports.analysis.significance import Separation
from reports.render import leaderboard, rerun, tables
from reports.render.escaping import one_line, slug
from reports.render.gallery import Gallery
from reports.store.merging import grouped
from reports.store.naming import digest, setting_text
from reports.store.record import Entrant, Record


def render_page(
    boards: Sequence[Board], comparisons: Sequence[Comparison], gallery: Gallery, downloads: Sequence[str]
) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("reports.render"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"line": one_line, "scientific": leaderboard.scientific, "setting": setting_text}
    # Globals, so that imported macros see them too.
    environment.globals |= {
        **{"leaderboard": leaderboard, "rerun": rerun, "significance": significance, "tables": tables},
        **{"anchor": _anchor, "rivals": _rivals, "error_of": error_of, "final_loss": final_loss},
        **{"paragraphs": _paragraphs, "provenance": _provenance},
        "gallery": gallery,
        "separations": {board: significance.separate(board) for board in boards},
    }
    script, style = (
        files("reports.render").joinpath("templates", name).read_text("utf-8") for name in ("page.js", "page.css")
    )
    entries = sorted(((board, row) for board in boards for row in board.rows), key=lambda entry: entry[1].label)
    return environment.get_template("page.html").render(
        boards=boards,
        runs=sum(len(row.results) for _, row in entries),
        methods=grouped(entries, lambda entry: _authorship(entry[1].method)),
        comparisons=comparisons,
        downloads=downloads,
        style=Markup(style),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _authorship(method: Entrant) -> tuple[str, str, str]:
    return method.name, method.description, method.citation


def _anchor(*titles: str) -> str:
    title = " ".join(titles)
    return f"{slug(title)}-{digest(title)}"


def _paragraphs(docstring: str) -> list[tuple[bool, str]]:
    """Each paragraph, and whether its layout matters, as that of a formula or a list does."""
    blocks = [block for block in docstring.strip().split("\n\n") if block.strip()]
    return [(any(line.startswith((" ", "- ", "* ")) for line in block.split("\n")), block) for block in blocks]


def _provenance(row: Row) -> list[str]:
    """A line for each commit and set of libraries that the row's runs were made with."""

    def describe(record: Record) -> str:
        made = record.provenance
        commit = f"commit {made.commit[:12]}{' with changes' * made.dirty}" if made.commit else "no commit"
        libraries = ", ".join(f"{name} {version}" for name, version in sorted(made.versions.items()))
        return f"version {edition(record.method)}, {commit}; {libraries}; {made.platform}"

    return [
        f"{leaderboard.seeds_text([record.seed for record in records]).capitalize()}: {description}."
        for description, records in grouped(row.records, describe).items()
    ]


def _rivals(board: Board, row: Row, separation: Separation) -> str:
    """The ranks of the rows that the seeds cannot separate from this one."""
    verdicts = {other: separation.between(row, other) for other in board.rows if other is not row}
    if all(verdict is None for verdict in verdicts.values()):
        return "no verdict"
    ranks = {board.rank(other) for other, verdict in verdicts.items() if verdict is False}
    untested = " tested" if None in verdicts.values() else ""
    return leaderboard.numbers_text(list(ranks)) or f"none{untested}"
