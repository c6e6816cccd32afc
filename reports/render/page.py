"""`index.html`: a home view, and one for each problem, method and study, in one file that needs no network."""

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files

import jinja2
from markupsafe import Markup

from reports.analysis import literature, significance, studies
from reports.analysis.paper import Comparison
from reports.analysis.ranking import Board, Row, edition, error_of, final_loss
from reports.analysis.significance import Separation
from reports.render import leaderboard, rerun, sheets, summary, tables
from reports.render.chart import Chart
from reports.render.escaping import anchor, one_line
from reports.render.gallery import Gallery
from reports.store.merging import grouped
from reports.store.naming import setting_text
from reports.store.record import Record

# The order of a table's columns, each with the narrowest screen that shows it. An entry has them all.
SCREENS = {
    **dict.fromkeys(("rank", "method", "median"), "any"),
    **dict.fromkeys(("seeds", "optimizer", "parameters", "tuning"), "tablet"),
    **dict.fromkeys(("failed", "min", "max", "published", "seconds", "steps"), "desk"),
}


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
        **{"leaderboard": leaderboard, "literature": literature, "rerun": rerun, "sheets": sheets},
        **{"significance": significance, "summary": summary, "tables": tables},
        **{"anchor": anchor, "rivals": _rivals, "error_of": error_of, "final_loss": final_loss, "Chart": Chart},
        **{"paragraphs": _paragraphs, "provenance": _provenance, "screens": SCREENS, "gallery": gallery},
        "separations": {board: significance.separate(board) for board in boards},
    }
    script, style = (
        files("reports.render").joinpath("templates", name).read_text("utf-8") for name in ("page.js", "page.css")
    )
    entries = [(board, row) for board in boards for row in board.rows]
    judged_first = sorted((item for item in comparisons if item.row), key=lambda item: ":" in item.verdict)
    return environment.get_template("page.html").render(
        headline=studies.headline(boards),
        runs=sum(len(row.results) for _, row in entries),
        problems=grouped(boards, lambda board: board.case_label),
        methods=dict(sorted(grouped(entries, lambda entry: entry[1].method.name).items())),
        reproduced=grouped(judged_first, lambda item: item.published.source),
        downloads=downloads,
        style=Markup(style),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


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
