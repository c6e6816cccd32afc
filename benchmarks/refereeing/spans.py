"""How a budget is cut into spans."""

from typing import NamedTuple

from reports.store.record import Budget

LONGEST_SECONDS, SPANS_IN_TIME = 1.0, 40
LONGEST_STEPS, SPANS_IN_STEPS = 256, 32
MOST_STEPS = 2**30


class Stretch(NamedTuple):
    steps: int
    start: float
    end: float


def tolerance(seconds: float) -> float:
    """How far past a time budget a span may end, and still count."""
    return max(0.02 * seconds, 0.25)


def next_span(budget: Budget, spans: list[Stretch], spent: float, step_seconds: float) -> Stretch | None:
    """None once the budget is spent. Spans double from one step, so a wrong guess of the pace costs little."""
    most = min(2 * spans[-1].steps, MOST_STEPS) if spans else 1
    if budget.steps:
        # The clock plays no part, so that the same steps give the same bits.
        done = round(spans[-1].end * budget.steps) if spans else 0
        steps = min(most, max(1, budget.steps // SPANS_IN_STEPS), LONGEST_STEPS, budget.steps - done)
        return Stretch(steps, done / budget.steps, (done + steps) / budget.steps) if steps else None
    assert budget.seconds
    left, slack = budget.seconds - spent, tolerance(budget.seconds)
    if left <= step_seconds / 2 or step_seconds > left + slack / 2:
        return None
    seconds = min(LONGEST_SECONDS, budget.seconds / SPANS_IN_TIME, max(left / 2, min(left, slack / 8)))
    steps = min(most, max(1, round(seconds / step_seconds))) if spans else 1
    start = spent / budget.seconds
    return Stretch(steps, start, min(1.0, start + max(steps * step_seconds / budget.seconds, 1e-6)))
