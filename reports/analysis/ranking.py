"""The one ranking that every table, figure and the page read."""

import bisect
import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from references.cases import Case, Definition, built_in_cases, load_case
from reports.store.merging import Result, grouped, variant
from reports.store.naming import digest, setting_text
from reports.store.record import QUESTIONS, TRACKS, Budget, Entrant, Hardware, Question, Record, Settings, Track

LOW_LOSS, WRONG_ERROR = 1e-3, 0.1


def edition(method: Entrant) -> str:
    """What tells two versions of one method apart in a label."""
    return f"v{method.version}" if method.version else f"@{method.source_hash[:7]}"


def error_of(record: Record) -> float:
    return record.scores.rel_l2 if record.scores else math.inf


def final_loss(record: Record) -> float | None:
    """The largest of the windows' last losses: a late one is low whenever the solution is at rest."""
    last = {snapshot.window: snapshot.losses.get("total") for snapshot in record.history}
    return max((math.inf if loss is None else loss for loss in last.values()), default=None)


def loss_misleads(record: Record) -> bool:
    loss = final_loss(record)
    return loss is not None and loss <= LOW_LOSS and WRONG_ERROR <= error_of(record) < math.inf


@dataclass(frozen=True, eq=False)
class Row:
    """The seeds of one variant of one method, on one board."""

    label: str
    strategy: str
    """The label without the choice of optimizer."""
    results: tuple[Result, ...]
    """From the least error to the greatest, so failures come last."""

    @property
    def records(self) -> list[Record]:
        return [result.record for result in self.results]

    @property
    def method(self) -> Entrant:
        return self.results[0].record.method

    @property
    def seeds(self) -> list[int]:
        return sorted(record.seed for record in self.records)

    @cached_property
    def errors(self) -> list[float]:
        return [error_of(record) for record in self.records]

    @cached_property
    def median(self) -> float:
        return statistics.median(self.errors)

    @property
    def mean(self) -> float:
        return statistics.mean(self.errors)

    @property
    def sd(self) -> float | None:
        return statistics.stdev(self.errors) if len(self.errors) > 1 and not self.failures else None

    @property
    def failures(self) -> list[Record]:
        return [record for record in self.records if record.status != "ok"]

    @property
    def seconds(self) -> float:
        return self._cost(lambda record: record.clocks.train)

    @property
    def steps(self) -> int:
        return round(self._cost(lambda record: record.steps))

    @property
    def parameters(self) -> int | None:
        return next((record.parameters for record in self.records if record.parameters is not None), None)

    @property
    def misleading_seeds(self) -> list[int]:
        return sorted(record.seed for record in self.records if loss_misleads(record))

    @property
    def typical(self) -> Result:
        """The median seed (the better of two), or the finished seed nearest to it."""
        finished = len(self.results) - len(self.failures)
        return self.results[max(0, min((len(self.results) - 1) // 2, finished - 1))]

    def _cost(self, measure: Callable[[Record], float]) -> float:
        # A run that failed early would make a method look cheap.
        finished = [record for record in self.records if record.status == "ok"]
        return statistics.median(map(measure, finished or self.records))


@dataclass(frozen=True, eq=False)
class Board:
    """The rows that may be ranked together, best first."""

    hardware: Hardware
    budget: Budget
    case: Case
    case_label: str
    built_in_case: str | None
    """The built-in case with this definition, whatever name it was run under."""
    optimizer: str | None
    """Set under a step budget, since the steps of two optimizers are not the same work; and when controlled."""
    track: str
    question: Question
    rows: tuple[Row, ...]
    left_out: tuple[Record, ...] = ()
    """The runs that were disturbed or skipped."""
    guests: tuple[Row, ...] = ()
    """Self-reported rows of this case and track, which are shown and not ranked."""

    @property
    def contest(self) -> str:
        if self.question == "self-reported":
            return self.case_label + self.question_note
        optimizer = "" if self.optimizer is None else f" of {self.optimizer}"
        return f"{self.case_label}, {self.budget}{optimizer}{self.question_note}"

    @property
    def question_note(self) -> str:
        return "" if self.question == "untuned" else f", {self.question}"

    @cached_property
    def common_settings(self) -> Settings:
        """The changed settings on which all the rows that have them agree."""
        methods = [row.method for row in self.rows]
        changed = {key: value for method in methods for key, value in method.changed.items()}
        return {k: v for k, v in changed.items() if all(method.settings.get(k, v) == v for method in methods)}

    @property
    def track_note(self) -> str:
        """The headline track goes without saying."""
        return "" if self.track == TRACKS[0] else f", {self.track} track"

    @property
    def title(self) -> str:
        return f"{self.contest}{self.track_note}, {self.hardware}"

    @cached_property
    def held_still(self) -> float:
        return statistics.median(record.yardsticks.held_still for record in self._records())

    @cached_property
    def solver_error(self) -> float:
        return statistics.median(record.yardsticks.solver_error for record in self._records())

    @property
    def solver_seconds(self) -> float:
        return statistics.median(record.yardsticks.solver_seconds for record in self._records())

    @property
    def probes(self) -> list[float]:
        return sorted(record.probe_seconds for record in self._records() if record.probe_seconds)

    def rank(self, row: Row) -> int:
        """Equal medians share a rank, and so do all that lie under the reference's own error."""
        return (
            1
            if self.is_at_floor(row.median)
            else 1 + bisect.bisect_left(self.rows, row.median, key=lambda other: other.median)
        )

    def is_at_floor(self, error: float) -> bool:
        return error < self.solver_error

    def learnt_nothing(self, row: Row) -> bool:
        return row.median >= self.held_still

    def _records(self) -> list[Record]:
        return [record for row in self.rows for record in row.records]


def rank(results: Sequence[Result], with_unranked: bool = False) -> list[Board]:
    """A board for each question, hardware, track, case and budget, in that order."""
    unranked = [result.record for result in results if not (result.record.is_ranked or with_unranked)]
    results = [result for result in results if result.record.is_ranked or with_unranked]
    left_out = grouped(unranked, lambda record: (record.hardware, record.case, record.budget, record.method.question))
    names = _names([result.record for result in results])
    built_in = {name: load_case(name).definition for name in built_in_cases()}
    built_in_name = {definition: name for name, definition in built_in.items()}
    definitions: dict[str, set[Definition]] = {name: {definition} for name, definition in built_in.items()}
    for result in results:
        definitions.setdefault(result.record.case_name, set()).add(result.record.case_definition)

    boards, contests = [], grouped(results, _contest)
    for (hardware, case, budget, question, optimizer, track), entered in contests.items():
        rows = [
            Row(*names[key], tuple(sorted(seeds, key=lambda run: (error_of(run.record), run.record.seed))))
            for key, seeds in grouped(entered, lambda result: variant(result.record)).items()
        ]
        rows.sort(key=lambda row: (row.median, len(row.failures) / len(row.results), row.label))
        known_as = built_in_name.get(case.definition)
        ambiguous = len(definitions[case.name]) > 1 and known_as != case.name
        label = f"{case.name} @{case.definition.fingerprint[:7]}" if ambiguous else case.name
        # A run whose own track has no table is named under the other's.
        contest = hardware, case, budget, question
        others = {key[-1] for key in contests if key[:4] == contest} - {track}
        absent = tuple(run for run in left_out.get(contest, ()) if run.method.track not in others)
        boards.append(Board(hardware, budget, case, label, known_as, optimizer, track, question, tuple(rows), absent))
    guests = {(board.case, board.track): board.rows for board in boards if board.question == "self-reported"}
    hosts = ("tuned", "untuned")
    boards = [replace(b, guests=guests.get((b.case, b.track), ())) if b.question in hosts else b for b in boards]
    return sorted(boards, key=_board_order)


def settings_text(settings: Settings) -> str:
    return ", ".join(f"{key}={setting_text(value)}" for key, value in sorted(settings.items()))


def without_optimizer(settings: Settings) -> Settings:
    return {key: value for key, value in settings.items() if key != "optimizer"}


def _contest(result: Result) -> tuple[Hardware, Case, Budget, Question, str | None, Track]:
    record, method = result.record, result.record.method
    optimizer = method.optimizer if record.budget.steps or method.question == "controlled" else None
    return record.hardware, record.case, record.budget, method.question, optimizer, method.track


def _board_order(board: Board) -> tuple[int, str, str, int, str, int, float, str]:
    return (
        QUESTIONS.index(board.question),
        board.hardware.kind,
        str(board.hardware),
        TRACKS.index(board.track),
        board.case_label,
        board.budget.steps or 0,
        board.budget.seconds or 0,
        board.optimizer or "",
    )


def _names(records: Sequence[Record]) -> dict[str, tuple[str, str]]:
    """The label and strategy of each variant: the same on every board, and no longer than it must be."""
    firsts = {
        key: min(alike, key=lambda record: (record.provenance.finished, record.id))
        for key, alike in grouped(records, variant).items()
    }
    editions: dict[str, set[str]] = {}
    for method in (record.method for record in firsts.values()):
        editions.setdefault(method.name, set()).add(edition(method))

    def describe(method: Entrant, changed: Settings) -> str:
        version = f" {edition(method)}" if len(editions[method.name]) > 1 else ""
        return method.name + version + (f" ({settings_text(changed)})" if changed else "")

    controlled = grouped(
        (record.method for record in firsts.values() if record.method.question == "controlled"),
        lambda method: (method.name, method.optimizer),
    )

    def telling(method: Entrant) -> Settings:
        """A controlled table states once what its rows share."""
        if method.question != "controlled":
            return method.chosen
        siblings = controlled[method.name, method.optimizer]
        return {k: v for k, v in method.changed.items() if any(other.settings.get(k) != v for other in siblings)}

    labels = {key: describe(record.method, telling(record.method)) for key, record in firsts.items()}

    # Programs differ from case to case, so only variants that meet on one case need telling apart.
    def meeting(case: Case, key: str) -> tuple:
        method = firsts[key].method
        return case, labels[key], method.question, method.question == "controlled" and method.optimizer

    meetings = grouped({(record.case, variant(record)) for record in records}, lambda on: meeting(*on))
    tags = {key: f" #{digest(key)}" for met in meetings.values() if len(met) > 1 for _, key in met}
    return {
        key: (labels[key] + tag, describe(record.method, without_optimizer(telling(record.method))) + tag)
        for key, record in firsts.items()
        for tag in [tags.get(key, "")]
    }
