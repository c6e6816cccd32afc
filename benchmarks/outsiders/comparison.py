"""`spinodal compare`: a user's rows beside the published ones. Across machines, nothing is ranked."""

import functools
import math
from collections.abc import Callable, Iterator, Sequence

from rich.console import Console

from benchmarks.console import say
from benchmarks.execution.devices import find_devices
from benchmarks.execution.local import Local
from benchmarks.outsiders.pace import Pace, measure_pace
from references.inputs import InputError
from reports.analysis.ranking import Board
from reports.analysis.standings import Standing, error_at, standings_of
from reports.render.leaderboard import scientific
from reports.render.sheets import Sheet
from reports.render.summary import times_text
from reports.store.merging import grouped
from reports.store.record import Hardware

PaceOf = Callable[[Hardware, Hardware], Pace | None]
"""Of a user's hardware, beside a published one."""

BY_STEPS = "Steps of one optimizer compare across hardware as they are, where the rows have as many."
BY_ERROR = "Self-reported predictions compare by their error alone."


def pace_here(published: Sequence[Standing], console: Console) -> PaceOf:
    @functools.cache
    def pace(own: Hardware, theirs: Hardware) -> Pace | None:
        try:
            venue = Local(find_devices("gpu" if own.kind == "gpu" else "cpu"))
        except InputError:
            return None
        if venue.hardware != own:
            return None
        say(console, f"Measuring this machine against {theirs}.")
        return measure_pace([each for each in published if each.hardware == theirs], venue, console)

    return pace


def comparisons(board: Board, published: Sequence[Standing], pace_of: PaceOf) -> Iterator[Sheet]:
    alike = [each for each in published if (each.case, each.track) == (board.case.definition.fingerprint, board.track)]
    if board.budget.seconds:
        timed = (each for each in alike if each.budget.seconds and each.hardware.kind == board.hardware.kind)
        for hardware, rows in grouped(timed, lambda each: each.hardware).items():
            yield _by_seconds(board, rows, pace_of(board.hardware, hardware))
    elif board.budget.steps:
        if rows := [each for each in alike if each.optimizer == board.optimizer]:
            yield _as_they_are(board, rows, BY_STEPS)
    elif alike:
        yield _as_they_are(board, alike, BY_ERROR)


def _as_they_are(board: Board, rows: list[Standing], note: str) -> Sheet:
    cells = [
        [name, str(each.seeds), _error(each), f"{each.steps:,}" if each.steps else "", _where(each)]
        for name, each in _in_order(board, rows)
    ]
    return Sheet(
        f"{board.title}, beside the published rows", note, ["Method", "n", "Median", "Steps", "Made with"], cells
    )


def _by_seconds(board: Board, rows: list[Standing], pace: Pace | None) -> Sheet:
    budget = board.budget.seconds or 0
    ladders = grouped(rows, lambda each: (each.label, each.question))

    def estimates(each: Standing) -> list[str]:
        if pace is None or each not in rows:
            return ["", ""]
        paces, seconds = (pace.middle, pace.high, pace.low), each.budget.seconds or 0
        errors = [error_at(ladders[each.label, each.question], budget * factor) for factor in paces]
        known = sorted(error for error in errors if error)
        return [
            "about {} s ({} to {})".format(*(times_text(seconds / factor) for factor in paces)),
            "about {} ({} to {})".format(*(scientific(e, 2) for e in (errors[0], known[0], known[-1])))
            if all(errors)
            else "",
        ]

    headings = ["Method", "n", "Median", "Budget", "That budget, here", f"Error in {board.budget} here"]
    cells = [
        [name, str(each.seeds), _error(each), str(each.budget), *estimates(each)]
        for name, each in _in_order(board, rows)
    ]
    shown = [index for index in range(len(headings)) if any(line[index] for line in cells)]
    note = (
        f"An estimate, and no rank: a second here does the work of about {times_text(pace.middle)} s there "
        f"({times_text(pace.low)} to {times_text(pace.high)}), from the steps of a few published rows, run here."
        if pace
        else "No estimate, and no rank: these are two machines' seconds. Run this where your runs were made."
    )
    return Sheet(
        f"{board.title}, beside {rows[0].hardware}",
        note,
        [headings[index] for index in shown],
        [[line[index] for index in shown] for line in cells],
    )


def _in_order(board: Board, rows: list[Standing]) -> list[tuple[str, Standing]]:
    """The user's rows stand apart, on top."""
    published = sorted(rows, key=lambda each: each.median or math.inf)
    return [
        *((f"yours: {each.label}", each) for each in standings_of([board])),
        *((each.label + f", {each.question}" * (each.question != "untuned"), each) for each in published),
    ]


def _where(standing: Standing) -> str:
    return f"{standing.budget}, {standing.hardware}"


def _error(standing: Standing) -> str:
    return scientific(math.inf if standing.median is None else standing.median)
