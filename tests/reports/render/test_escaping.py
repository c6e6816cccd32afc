"""Users' text stays text."""

import csv
import io
import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt
from rich.console import Console
from synthetic_runs import HOSTILE, make_record, unsaved

from reports.analysis.ranking import rank
from reports.render import escaping, tables
from reports.render.rerun import rerun_commands
from reports.render.terminal import print_leaderboard

PRINTABLE = "".join(map(chr, range(33, 127)))


@pytest.mark.parametrize("text", [HOSTILE, PRINTABLE, "[a](http://b) ![c](d) `e` ~~f~~ &amp; \\|"])
def test_markdown_reads_back_as_the_text(text):
    (board,) = rank(unsaved([make_record(text)]))
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(tables.markdown_table(board))
    cell = [tokens[index + 1] for index, token in enumerate(tokens) if token.type == "td_open"][1]
    assert [(child.type, child.content) for child in cell.children] == [("text", escaping.one_line(text))]


@pytest.mark.parametrize("name", ["runs.csv", "leaderboard.csv"])
def test_no_csv_cell_is_a_formula(full_report, name):
    cells = [cell for row in csv.reader(io.StringIO((full_report / name).read_text("utf-8"))) for cell in row]
    assert "'" + escaping.one_line(HOSTILE) in cells
    assert not [cell for cell in cells if cell.lstrip().startswith(("=", "+", "-", "@"))]


@pytest.mark.parametrize("encoding", ["utf-8", "ascii"])
def test_the_terminal_gets_no_markup_or_escape_codes(hostile_records, encoding):
    file = io.TextIOWrapper(io.BytesIO(), encoding=encoding)
    print_leaderboard(unsaved(hostile_records), Console(file=file, width=500))
    text = file.buffer.getvalue().decode()
    assert "[bold]" in text
    assert "\x1b" not in text


def test_commands_and_file_names_are_inert(full_report, hostile_records):
    (board,) = rank(unsaved(hostile_records))
    assert all(command.isprintable() for command in rerun_commands(board, *board.rows))
    assert all(path.name.isascii() and len(path.name) < 100 for path in full_report.rglob("*"))
    assert {path.name for path in full_report.parent.iterdir()} == {"report", "runs"}


def test_latex_by_hand():
    assert escaping.latex("é_α 中\\") == r"\'{e}\_$\alpha$ {[U+4E2D]}\textbackslash{}"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("layout", ["onecolumn", "twocolumn"])
def test_the_latex_compiles(tmp_path, hostile_records, layout):
    alphabets = [
        PRINTABLE,
        "".join(escaping.LATEX_SYMBOLS),
        "".join(map(chr, range(0xA0, 0x150))),
        "Ωж\u0301",
    ]
    names = [*alphabets, *(f"m{index}" for index in range(45))]
    records = [*hostile_records, *(make_record(name, None, stop_reason=name * 50) for name in alphabets)]
    records += [make_record(name, seed=1) for name in names]
    records += [make_record(seconds=seconds) for seconds in range(1, 59)]
    text = tables.leaderboard_latex(rank(unsaved(records)))
    assert text.isascii()
    assert all("reimplementations" in line for line in text.splitlines() if line.startswith(r"\caption"))
    (tmp_path / "leaderboard.tex").write_text(text)
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass[{layout}]{{article}}\usepackage{{booktabs,graphicx}}"
        r"\begin{document}\input{leaderboard}\end{document}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
