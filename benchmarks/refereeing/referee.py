"""The loop and the clock of one run."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import jax
import numpy as np

from benchmarks.refereeing.compiled import Compiled, ContractError, Leaves
from benchmarks.refereeing.ledger import Ledger
from benchmarks.refereeing.meter import Meter
from benchmarks.refereeing.spans import Stretch, next_span, tolerance
from methods.parts.interface import Info, Stop
from reports.store.record import Budget, Snapshot, Status

SNAPSHOTS, SCORED_SNAPSHOTS = 200, 10
MAX_ARRAY_LENGTH = 4096


@dataclass
class Referee:
    method: Compiled
    budget: Budget
    ledger: Ledger
    error: Callable[[Leaves], float]
    """For the history. It runs off the clock."""
    clock: Callable[[], float] = time.perf_counter
    meter: Meter = field(default_factory=Meter)

    @contextmanager
    def timing(self, name: str) -> Iterator[None]:
        started = self.clock()
        yield
        self.ledger.clocks[name] += self.clock() - started

    def begin(self, seed: int) -> Leaves:
        leaves, elapsed = self._on_the_clock(lambda: self.method.init(seed))
        self.ledger.clocks["train"] += elapsed
        return leaves

    def next_span(self) -> Stretch | None:
        """None once the run has ended."""
        ledger = self.ledger
        if ledger.status:
            return None
        span = next_span(self.budget, ledger.spans, ledger.clocks["train"], ledger.step_seconds)
        if span is None:
            late = ledger.clocks["train"] - (self.budget.seconds or math.inf)
            if late > tolerance(self.budget.seconds or 0):
                self._end("timeout", f"init alone ran {late:.3g} s past the budget")
            else:
                self._end("ok", "budget")
        return span

    def play(self, leaves: Leaves, span: Stretch) -> Leaves:
        """The state after the span, or the one before it if the span ended too late to count."""
        ledger, seconds = self.ledger, self.budget.seconds
        with self.timing("save"):
            before = self.method.layout.named(leaves) if seconds else {}
        (leaves, info), elapsed = self._on_the_clock(lambda: self.method.advance(leaves, span))
        if seconds and ledger.clocks["train"] + elapsed > seconds + tolerance(seconds):
            ledger.clocks["discarded"] = elapsed
            self._end("ok", "budget")
            return self.method.layout.restored(before)

        info = jax.device_get(info)
        if not 0 <= int(info.steps) <= span.steps:
            raise ContractError(f"advance reports {info.steps} steps in a span of {span.steps}")
        ledger.clocks["train"] += elapsed
        ledger.steps, ledger.step_seconds = ledger.steps + int(info.steps), elapsed / span.steps
        previous = ledger.spans[-1].end if ledger.spans else -1
        ledger.spans.append(span)
        if not np.isfinite(info.losses["total"]):
            self._end("diverged", f"the loss is {info.losses['total']} after {ledger.steps} steps")
        elif info.stop == Stop.DIVERGED:
            self._end("diverged", f"the method gave up after {ledger.steps} steps")
        elif info.stop == Stop.CONVERGED:
            self._end("ok", "converged")
        elif self._is_disturbed():
            self._end("disturbed", "")
        with self.timing("score"):
            self._note(leaves, info, previous, span.end)
        return leaves

    def _on_the_clock[Result](self, work: Callable[[], Result]) -> tuple[Result, float]:
        self.meter.start()
        started = self.clock()
        result = work()
        elapsed = self.clock() - started
        lost = self.meter.lost(elapsed)
        self.ledger.clocks["lost"] += lost
        return result, elapsed - lost * self.meter.is_refunded

    def _is_disturbed(self) -> bool:
        """Under a step budget, sharing changes no number."""
        return self.meter.is_disturbed(self.ledger.clocks["lost"], self.budget.seconds or math.inf)

    def _end(self, status: Status, reason: str) -> None:
        self.ledger.clocks["lost"] += self.meter.lost_unseen()
        if self._is_disturbed():
            status, reason = "disturbed", f"other programs used its device for {self.ledger.clocks['lost']:.1f} s"
        self.ledger.status, self.ledger.stop_reason = status, reason
        self.ledger.clocks["overshoot"] = max(0, self.ledger.clocks["train"] - (self.budget.seconds or math.inf))

    def _note(self, leaves: Leaves, info: Info, previous: float, progress: float) -> None:
        """The history keeps each window's last span, and enough others to draw a curve."""

        def crosses(marks: int) -> bool:
            return int(progress * marks) > int(previous * marks)

        ledger, history = self.ledger, self.ledger.history
        is_scored = ledger.status == "ok" or (ledger.status is None and crosses(SCORED_SNAPSHOTS))
        arrays = info.arrays if is_scored else {}
        snapshot = Snapshot(
            seconds=ledger.clocks["train"],
            steps=ledger.steps,
            window=np.asarray(info.window, int).item(),
            losses={name: _finite(loss) for name, loss in info.losses.items()},
            rel_l2=_finite(self.error(leaves)) if is_scored else None,
            arrays={name: list(map(_finite, np.ravel(array)[:MAX_ARRAY_LENGTH])) for name, array in arrays.items()},
        )
        if history and history[-1].window == snapshot.window and history[-1].rel_l2 is None and not crosses(SNAPSHOTS):
            history.pop()
        history.append(snapshot)


def _finite(value: float | jax.Array) -> float | None:
    return float(value) if math.isfinite(value) else None
