"""The leaderboard in a terminal."""

from collections.abc import Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console, JustifyMethod
from rich.table import Table
from rich.text import Text

from reports.analysis.ranking import rank
from reports.analysis.studies import headline
from reports.render.escaping import one_line
from reports.render.leaderboard import COLUMNS, MEASURE, TEXT_COLUMNS, Line, lines, notes, shown_columns
from reports.render.sheets import Sheet, study_sheets
from reports.render.summary import verdicts
from reports.store.merging import Result

HEADINGS = COLUMNS | {"failed": "Fail", "seconds": "Secs", "precision": "Bits", "parameters": "Params"}
NAMES = ["rank", "method"]
ACCURACY = ["seeds", "failed", "median", "min", "max"]
COST = ["seconds", "steps", "optimizer", "precision", "parameters", "tuning"]
# Text wider than this folds, so that one long label does not cost every row its figures.
FOLD_AT = {"method": 18, "optimizer": 10, "precision": 8}


def print_leaderboard(results: Sequence[Result], console: Console) -> None:
    boards = rank(results)
    for board in boards:
        table = lines(board)
        console.print(_text(board.title, console), style="bold")
        for columns in _blocks(table, console.width):
            console.print()
            console.print(_table(table, columns, console), crop=False)
        for note in notes(board, with_causes=True):
            console.print(_text(note, console))
        console.print()
    for sheet in study_sheets(boards):
        print_sheet(sheet, console)
    console.print(_text(MEASURE, console), style="dim")
    for sentence in verdicts(headline(boards)):
        console.print(_text(sentence, console), style="bold")


def print_sheet(sheet: Sheet, console: Console) -> None:
    table = Table(box=box.HORIZONTALS, pad_edge=False, show_edge=False, collapse_padding=True)
    for index, heading in enumerate(sheet.headings):
        table.add_column(_text(heading, console), justify="right" if index else "left", overflow="fold", max_width=48)
    for cells in sheet.cells:
        table.add_row(*(_text(cell, console) for cell in cells))
    console.print(_text(sheet.title, console), style="bold")
    console.print("", table, _text(sheet.note, console), "", sep="\n")


def _text(text: str, console: Console) -> Text:
    """`Text` is never read as markup."""
    return Text(one_line(text).encode(console.encoding, "replace").decode(console.encoding))


def _cell(line: Line, column: str) -> str:
    return line[column].text.removeprefix("float" if column == "precision" else "")


def _widths(table: list[Line], columns: list[str], room: int) -> dict[str, int]:
    """Figures get their full width, and text shares what is left."""
    full = {
        column: max(len(HEADINGS[column]), *(cell_len(_cell(line, column)) for line in table)) for column in columns
    }
    widths = {column: min(width, FOLD_AT.get(column, width)) for column, width in full.items()}
    for column in columns:
        widths[column] = min(full[column], widths[column] + max(0, room - _span(widths)))
    return widths


def _span(widths: dict[str, int]) -> int:
    return sum(widths.values()) + len(widths) - 1


def _blocks(table: list[Line], room: int) -> list[list[str]]:
    """All the columns side by side where they fit, or else accuracy above cost."""
    shown = shown_columns(table)
    whole, accuracy, cost = (
        [column for column in NAMES + block if column in shown] for block in (ACCURACY + COST, ACCURACY, COST)
    )
    return [whole] if _span(_widths(table, whole, room)) <= room else [accuracy, cost]


def _table(table: list[Line], columns: list[str], console: Console) -> Table:
    widths = _widths(table, columns, console.width)
    gap = 1 if _span(widths) + len(columns) <= console.width else 0
    # A table with a width of its own overruns a very narrow terminal instead of cutting figures short.
    width = _span(widths) + gap * (len(columns) - 1)
    drawn = Table(box=box.HORIZONTALS, padding=(0, gap, 0, 0), pad_edge=False, show_edge=False, width=width)
    for column in columns:
        justify: JustifyMethod = "left" if column in TEXT_COLUMNS else "right"
        drawn.add_column(HEADINGS[column], justify=justify, width=widths[column], overflow="fold")
    for line, following in zip(table, [*table[1:], None], strict=True):
        drawn.add_row(
            *(_text(_cell(line, column), console) for column in columns),
            style=None if line.row else "italic",
            end_section=bool(line.row and following and not following.row),
        )
    return drawn
