"""Tables and a figure in the project's own pages, made from the published records.

`python -m reports.headlines` brings them up to date. A page asks for a table with two comments, of which the first
names a site in `reports/published/` and its cases:

    <!-- table: leaderboard case1 case2 -->
    <!-- end -->

With `beside` for `table`, it gets that site's figures beside the paper's.
"""

import io
import math
import re
from collections.abc import Sequence
from pathlib import Path

from PIL import Image, PngImagePlugin
from tabulate import tabulate

from references.files import replacing, write_text
from reports.analysis import standings
from reports.analysis.paper import compare
from reports.analysis.ranking import Board, Row, rank
from reports.analysis.standings import standings_of, standings_text
from reports.render.escaping import markdown
from reports.render.leaderboard import floored_cell, lines, scientific, seeds_text, tuning_marks
from reports.render.outputs import Outputs
from reports.render.palette import method_colours
from reports.render.tables import comparison_markdown, leaderboard_markdown
from reports.store.merging import grouped
from reports.store.naming import digest
from reports.store.results import load_results

ROOT = Path(__file__).parent.parent
PUBLISHED = ROOT / "reports" / "published"
PAGES = (ROOT / "README.md", *(ROOT / "docs" / f"{name}.md" for name in ("findings", "marquardt")))
STANDINGS = ROOT / "reports" / standings.FILE
FIGURE = ROOT / "docs" / "leaderboard.png"
FIGURE_CONTESTS = ("case1, 60 s", "case2, 60 s")
TABLE = re.compile(r"(<!-- (table|beside): (\S+) (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)


def parts() -> list[Path]:
    return sorted(runs.parent for runs in PUBLISHED.glob("*/runs"))


def keep_only_markdown(part: Path) -> None:
    """Its tables are brought up to date. Its page and figures go, since `nox -s site` builds those."""
    boards, outputs = rank(load_results([part])), Outputs(part)
    with outputs.rewriting(inputs=""):
        outputs.write("leaderboard.md", leaderboard_markdown(boards).encode())
        if comparisons := compare(boards):
            outputs.write("beside-the-paper.md", comparison_markdown(comparisons).encode())


def with_current_tables(page: str, sites: Path = PUBLISHED) -> str:
    def current(match: re.Match[str]) -> str:
        opening, kind, site, cases, closing = match.groups()
        boards = rank(load_results([sites / site], cases=cases.split()))
        return f"{opening}{summary(boards) if kind == 'table' else beside_the_paper(boards)}\n{closing}"

    return TABLE.sub(current, page)


def summary(boards: Sequence[Board]) -> str:
    """Median errors: a column for each contest, track by track, and a line on where they came from."""
    contests = grouped(boards, lambda board: (board.hardware, board.contest)).values()
    columns = [{name: cell for board in tracks for name, cell in _column(board).items()} for tracks in contests]
    names = [_name(board, row) for board in boards for row in board.rows]
    names = [*dict.fromkeys(names), "*held still*", "*spectral solver*"]
    cells = [[name, *(column.get(name, "") for column in columns)] for name in names]
    headings = ["Method", *(markdown(tracks[0].contest) for tracks in contests)]
    table = tabulate(cells, headings, "pipe", disable_numparse=True, colalign=["left", *["right"] * len(columns)])
    origins = grouped(boards, _origin)
    named = {origin: "; ".join(grouped(alike, lambda board: board.contest)) for origin, alike in origins.items()}
    notes = [f"{names + ': medians' if len(origins) > 1 else 'Medians'} {origin}." for origin, names in named.items()]
    notes.append("The solver's figure is its own estimate of its largest error.")
    if any(board.is_at_floor(row.median) for board in boards for row in board.rows):
        notes.append("An error under that shows as less than it.")
    if any(board.learnt_nothing(row) for board in boards for row in board.rows):
        notes.append("A figure in brackets is no better than holding the initial condition still.")
    return f"{table}\n\n" + "\n".join(map(markdown, notes))


def beside_the_paper(boards: Sequence[Board]) -> str:
    """A line for each method and case: its first published error over all times, or else that at the latest time."""
    cells, rows = [], []
    for alike in grouped(compare(boards), lambda item: (item.published.method, item.published.case)).values():
        item = max(alike, key=lambda item: item.published.time or math.inf)
        if item.row:
            figure = item.published
            rows.append(item.row)
            cells.append(
                [
                    *(figure.method, figure.case, f"{figure.time or 'all'}"),
                    *(scientific(figure.rel_l2, 2), scientific(item.ours, 2)),
                    *(seeds_text(item.row.seeds), f"{item.row.steps:,}", item.verdict),
                ]
            )
    headings = ["Method", "Case", "t", "Published", "Ours", "Seeds", "Steps", "Verdict"]
    hardware = " and ".join(sorted({str(board.hardware) for board in boards}))
    origin = markdown(f"On {hardware}, {_made(rows)}.")
    return f"{tabulate(cells, headings, 'pipe', disable_numparse=True)}\n\n{origin}"


def figure_boards() -> list[Board]:
    boards = rank(load_results([PUBLISHED / "leaderboard"]))
    return [board for board in boards if board.contest in FIGURE_CONTESTS and not board.track_note]


def figure_content(boards: Sequence[Board]) -> str:
    """A digest of all that the figure plots. The file keeps it, since its pixels depend on the libraries."""
    return digest(repr([(board.title, row.label, row.errors) for board in boards for row in board.rows]), 16)


def write_figure(boards: Sequence[Board], path: Path) -> None:
    """The boards' own figures, side by side."""
    from reports.render.figures.rendering import render  # seaborn takes over a second to import

    colours = method_colours(boards)
    panels = [Image.open(io.BytesIO(render("leaderboard", board, colours, ["png"])["png"])) for board in boards]
    figure = Image.new("RGB", (sum(panel.width for panel in panels), max(panel.height for panel in panels)), "white")
    for index, panel in enumerate(panels):
        figure.paste(panel, (index * panel.width, 0))
    notes = PngImagePlugin.PngInfo()
    notes.add_text("content", figure_content(boards))
    with replacing(path) as file:
        figure.save(file, "png", pnginfo=notes, optimize=True)


def _name(board: Board, row: Row) -> str:
    return markdown(row.label + board.track_note + f" {tuning_marks(board, row)}".rstrip())


def _column(board: Board) -> dict[str, str]:
    def cell(row: Row) -> str:
        median = floored_cell(board, row.median, 2).text
        return f"({median})" if board.learnt_nothing(row) else median

    solver = f"{scientific(board.solver_error, 1)} in {lines(board)[-1]['seconds'].text} s"
    yardsticks = {"*held still*": scientific(board.held_still, 2), "*spectral solver*": solver}
    return {_name(board, row): cell(row) for row in board.rows} | yardsticks


def _origin(board: Board) -> str:
    seeds = sorted({seeds_text(row.seeds) for row in board.rows})
    return f"of {' or '.join(seeds)} on {board.hardware}, {_made(board.rows)}"


def _made(rows: Sequence[Row]) -> str:
    made = [record.provenance for row in rows for record in row.records]
    commits = sorted({(each.commit or "none")[:7] + " with changes" * each.dirty for each in made})
    versions = sorted({each.versions.get("jax", "unknown") for each in made})
    return f"with JAX {', '.join(versions)}, at {', '.join(commits)}"


if __name__ == "__main__":
    for part in parts():
        keep_only_markdown(part)
    write_text(STANDINGS, standings_text(standings_of(rank(load_results(parts())))))
    for page in PAGES:
        write_text(page, with_current_tables(page.read_text("utf-8")))
    write_figure(figure_boards(), FIGURE)
