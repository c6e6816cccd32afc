"""Leaderboards as Markdown and LaTeX."""

from collections.abc import Callable, Iterable, Sequence

from tabulate import tabulate

from reports.analysis.literature import works_of_case, works_of_method
from reports.analysis.paper import Comparison
from reports.analysis.ranking import Board
from reports.render.bibliography import cite
from reports.render.escaping import anchor, latex, markdown, one_line
from reports.render.leaderboard import (
    COLUMNS,
    MEASURE,
    REIMPLEMENTED,
    TEXT_COLUMNS,
    Line,
    lines,
    notes,
    scientific,
    shown_columns,
)
from reports.render.sheets import Sheet, study_sheets

YARDSTICKS = (
    "The last two rows are unranked yardsticks: the initial condition held still, and the classical solver "
    "that made the reference, with its own estimate of its largest error."
)
VERDICTS = (
    "Ours is the median over seeds, from the runs most like the paper's. Reproduced means within a factor of "
    "two. A verdict needs two seeds or more, 100,000 steps a window, and the method's default optimizer and "
    "other settings."
)
COMPARISON_COLUMNS = ("Source", "Method", "Case", "Setting", "t", "Published", "Ours", "Verdict", "Our runs")
# A float cannot break across pages.
LATEX_ROWS = 40


def markdown_table(board: Board) -> str:
    """One board with its notes, and no heading."""
    table = lines(board)
    columns = shown_columns(table)
    cells = [_cells(line, columns, markdown, "*{}*") for line in table]
    headings = [markdown(COLUMNS[column]) for column in columns]
    drawn = tabulate(cells, headings, "pipe", disable_numparse=True, colalign=_alignment(columns))
    return "\n\n".join([drawn, *map(markdown, notes(board))])


def leaderboard_markdown(boards: Sequence[Board]) -> str:
    sections = (f"## {markdown(board.title)}\n\n{markdown_table(board)}" for board in boards)
    studies = (f"## {markdown(sheet.title)}\n\n{markdown_sheet(sheet)}" for sheet in study_sheets(boards))
    return "\n\n".join(["# Leaderboard", f"{MEASURE} {YARDSTICKS} {REIMPLEMENTED}", *sections, *studies]) + "\n"


def markdown_sheet(sheet: Sheet) -> str:
    headings, *cells = ([*map(markdown, line)] for line in (sheet.headings, *sheet.cells))
    sides = ["left", *["right"] * (len(headings) - 1)]
    return f"{tabulate(cells, headings, 'pipe', disable_numparse=True, colalign=sides)}\n\n{markdown(sheet.note)}"


def leaderboard_latex(boards: Sequence[Board]) -> str:
    """Tables to `\\input`, as floats."""
    tables = []
    for board in boards:
        table = lines(board)
        ranked, yardsticks = table[: len(board.rows)], table[len(board.rows) :]
        tables += [
            _latex_table(board, ranked[first : first + LATEX_ROWS], yardsticks, first // LATEX_ROWS)
            for first in range(0, len(ranked), LATEX_ROWS)
        ]
    # LaTeX holds only so many floats at once.
    batches = ["\n\n".join(tables[first : first + 16]) for first in range(0, len(tables), 16)]
    return "% Needs \\usepackage{booktabs,graphicx}, and references.bib.\n" + "\n\n\\clearpage\n".join(batches) + "\n"


def comparison_cells(item: Comparison) -> list[str]:
    figure, board, row = item.published, item.board, item.row
    spread = f" ± {scientific(figure.sd, 2)}" if figure.sd else ""
    return [
        *(figure.source, figure.method, figure.case, figure.setting, f"{figure.time or 'all'}"),
        *(scientific(figure.rel_l2, 4) + spread, scientific(item.ours), item.verdict),
        f"{row.label}, n = {len(row.results)}, {row.steps:,} steps, {board.hardware}" if board and row else "",
    ]


def comparison_markdown(comparisons: Sequence[Comparison]) -> str:
    cells = [list(map(markdown, comparison_cells(item))) for item in comparisons]
    drawn = tabulate(cells, COMPARISON_COLUMNS, "pipe", disable_numparse=True)
    return f"# Beside the published figures\n\n{VERDICTS} {REIMPLEMENTED}\n\n{drawn}\n"


def _alignment(columns: Iterable[str]) -> list[str]:
    return ["left" if column in TEXT_COLUMNS else "right" for column in columns]


def _cells(line: Line, columns: list[str], escape: Callable[[str], str], italic: str) -> list[str]:
    cells = (escape(line[column].text) for column in columns)
    return [italic.format(cell) if cell and not line.row else cell for cell in cells]


def _latex_table(board: Board, ranked: list[Line], yardsticks: list[Line], part: int) -> str:
    columns = [column for column in shown_columns(ranked + yardsticks) if column not in ("mean", "causes")]

    def escape(text: str) -> str:
        return latex(one_line(text, 210))

    def body(table: list[Line]) -> list[str]:
        texts = []
        for line in table:
            cells = _cells(line, columns, escape, r"\textit{{{}}}")
            cells[columns.index("method")] += cite(works_of_method(line.row.method)) if line.row else ""
            texts.append(" & ".join(cells) + r" \\")
        return texts

    title = escape(board.title) + (" (continued)" if part else "")
    problem = f" The problem is from{cite(works)}." if (works := works_of_case(board.built_in_case)) else ""
    return "\n".join(
        [
            r"\begin{table*}",
            r"\centering",
            rf"\caption[{{{title}}}]{{{title}.{problem} {MEASURE} {YARDSTICKS} {REIMPLEMENTED}",
            r"Made with spinodal~\cite{spinodal}.}",
            rf"\label{{tab:{anchor(board.title)}{f'-{part + 1}' * bool(part)}}}",
            r"\smallskip\small\setlength{\tabcolsep}{4pt}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{''.join(side[0] for side in _alignment(columns))}}}",
            r"\toprule",
            " & ".join(latex(COLUMNS[column]) for column in columns) + r" \\",
            r"\midrule",
            *body(ranked),
            r"\midrule",
            *body(yardsticks),
            r"\bottomrule",
            r"\end{tabular}}",
            r"\par\smallskip\footnotesize\raggedright",
            *(latex(one_line(note, 1000)) + r"\par" for note in notes(board, with_causes=True)),
            r"\end{table*}",
        ]
    )
