"""The report folder: tables, figures and the page."""

import functools
import hashlib
from collections.abc import Sequence
from pathlib import Path

import references
from references.inputs import InputError
from reports.analysis.ranking import rank
from reports.render.outputs import Outputs, exclusively
from reports.store.merging import Result
from reports.store.naming import digest

PAGE = "index.html"
TABLES = ("runs.csv", "leaderboard.csv", "leaderboard.md", "leaderboard.tex", "references.bib")


def write_report(results: Sequence[Result], out: Path) -> None:
    """Bring the report in `out` up to date. Only what has changed is drawn again."""
    if not any(result.record.is_ranked for result in results):
        raise InputError("there are no runs to report" + ", but for disturbed or skipped ones" * bool(results))
    if not Outputs(out).is_current(_inputs(results, site=False)):
        with exclusively(out):
            write_files(results, out, site=False)


def write_files(results: Sequence[Result], out: Path, site: bool) -> None:
    """The caller holds the folder's lock. A site links to its figures, where a report's page holds them."""
    outputs, inputs = Outputs(out), _inputs(results, site)
    if outputs.is_current(inputs):
        return
    # These bring in pandas and Jinja, which an unchanged report must not wait for.
    from reports.analysis import paper
    from reports.render import bibliography, frames, tables
    from reports.render.gallery import Gallery
    from reports.render.page import render_page

    boards = rank(results)
    texts = {
        "runs.csv": frames.csv_text(frames.run_rows(results)),
        "leaderboard.csv": frames.csv_text(frames.leaderboard_rows(boards)),
        "leaderboard.md": tables.leaderboard_markdown(boards),
        "leaderboard.tex": tables.leaderboard_latex(boards),
        "references.bib": bibliography.bibtex(boards),
    }
    if comparisons := paper.compare(boards):
        texts["beside-the-paper.md"] = tables.comparison_markdown(comparisons)
        texts["beside-the-paper.csv"] = frames.csv_text(frames.comparison_rows(comparisons))
    outputs.refuse_strangers({name: text.encode(errors="replace") for name, text in texts.items()} | {PAGE: None})
    with outputs.rewriting(inputs):
        for name, text in texts.items():
            outputs.write(name, text.encode(errors="replace"))
        gallery = Gallery(boards)
        gallery.draw(outputs, _code_version(), site)
        page = render_page(boards, comparisons, gallery, list(texts))
        outputs.write(PAGE, page.encode(errors="replace"))


def _inputs(results: Sequence[Result], site: bool) -> str:
    return digest(f"{_code_version()} {site} {sorted(result.checksum for result in results)}", 16)


@functools.cache
def _code_version() -> str:
    """Of all the code and data that a report is made with."""
    folders = {
        Path(__file__).parent.parent: ("store/*.py", "analysis/*.py", "render/**/*.py", "render/templates/*"),
        Path(references.__file__).parent: ("**/*.py", "*.csv", "**/*.toml"),
    }
    paths = (path for folder, globs in folders.items() for glob in globs for path in sorted(folder.glob(glob)))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
