"""The studies as plain tables, which the terminal, Markdown and the page all show."""

from collections.abc import Sequence
from dataclasses import dataclass

from reports.analysis import studies
from reports.analysis.ranking import Board
from reports.analysis.significance import separate
from reports.render.leaderboard import ANSWERS, floored_cell, scientific
from reports.render.summary import times_text

TIME_TO_ACCURACY = (
    "The training seconds really spent at the least budget whose median error reached each level. "
    "A dash means that none did, and ≤ that no smaller budget was tried."
)
GAINS = (
    "The gain is the median error of the row above over this row's, so one under 1 is a loss. "
    "Its spread is the middle half of that ratio over all pairs of seeds."
)
SEPARATED = {True: "separated", False: "not separated", None: "no verdict"}


@dataclass(frozen=True)
class Sheet:
    title: str
    note: str
    headings: list[str]
    cells: list[list[str]]
    """A name, then figures."""


def study_sheets(boards: Sequence[Board]) -> list[Sheet]:
    return [*map(time_to_accuracy, studies.budget_studies(boards)), *map(gains, studies.ladders(boards))]


def time_to_accuracy(study: studies.BudgetStudy) -> Sheet:
    targets = {scientific(target, 1): target for target in study.targets}
    if study.paper_target:
        targets[f"APM-PINN's paper, {scientific(study.paper_target, 2)}"] = study.paper_target

    def cell(label: str, target: float) -> str:
        if (seconds := study.seconds_to(label, target)) is None:
            return "–"
        return "≤ " * (seconds == study.curves[label][0][1].seconds) + f"{float(f'{seconds:.3g}'):g} s"

    cells = [
        [label, *(cell(label, target) for target in targets.values()), ", ".join(str(budget) for budget, _ in points)]
        for label, points in study.curves.items()
    ]
    return Sheet(f"Time to accuracy: {study.title}", TIME_TO_ACCURACY, ["Method", *targets, "Budgets tried"], cells)


def gains(ladder: studies.Ladder) -> Sheet:
    separation, cells = separate(ladder.board), []
    for index, row in enumerate(ladder.rows):
        gain, spread = ladder.gain(index), ladder.spread(index)
        cells.append(
            [
                *(row.label, str(len(row.results)), floored_cell(ladder.board, row.median).text),
                f"{times_text(gain)}×" if gain else "",
                " to ".join(map(times_text, spread or ())),
                SEPARATED[separation.between(ladder.rows[index - 1], row)] if index else "",
            ]
        )
    headings = ["Rung", "n", "Median", "Gain", "Spread", "From the row above"]
    return Sheet(f"Each rung's gain: {ladder.title}", f"{ANSWERS[ladder.board.question]} {GAINS}", headings, cells)
