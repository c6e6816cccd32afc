"""Live progress on a terminal, and plain lines anywhere else."""

import time
from collections.abc import Sequence
from datetime import timedelta
from types import TracebackType

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from benchmarks.console import say
from benchmarks.execution.supervisor import Event
from benchmarks.planning.job import Job, label
from reports.render.escaping import one_line
from reports.store.record import Record

USUAL_OVERHEAD_SECONDS = 6


def duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


class Progress:
    def __init__(self, console: Console, jobs: Sequence[Job], at_once: int) -> None:
        self.console, self.total, self.at_once = console, len(jobs), at_once
        self.left = {job.run.id: job for job in jobs}
        self.active: dict[str, Event] = {}
        self.step_seconds: float | None = None
        self.live = Live(console=console, get_renderable=self._table, transient=True, auto_refresh=False)
        self.drawn_at = 0.0

    def __enter__(self) -> "Progress":
        if self.console.is_terminal:
            self.live.start()
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.live.stop()

    def hear(self, job: Job, event: Event) -> None:
        if not self.console.is_terminal and event.get("doing") == "starting":
            say(self.console, f"started  {label(job.run)}")
        self.active[job.run.id] = self.active.get(job.run.id, {}) | event
        if steps := event.get("ledger", {}).get("steps"):
            self.step_seconds = event["ledger"]["clocks"]["train"] / steps

    def draw(self) -> None:
        """Once a second, since drawing takes time from a core that is being timed."""
        if self.console.is_terminal and time.monotonic() - self.drawn_at >= 1:
            self.drawn_at = time.monotonic()
            self.live.refresh()

    def finish(self, job: Job, record: Record) -> None:
        del self.left[job.run.id]
        self.active.pop(job.run.id, None)
        outcome = f"error {record.scores.rel_l2:.2e}" if record.scores else f"{record.status}: {record.stop_reason}"
        count, left = f"[{self.total - len(self.left)}/{self.total}]", f"; {self._time_left()}" if self.left else ""
        say(self.console, f"{count}  {label(record)}: {outcome}{left}", None if record.scores else "red")

    def _time_left(self) -> str:
        seconds = []
        for run in (job.run for job in list(self.left.values())):
            whole = run.budget.seconds or (run.budget.steps or 0) * (self.step_seconds or 0)
            if not whole:
                return "time left unknown"
            progress = self.active.get(run.id, {}).get("progress")
            seconds.append(whole + USUAL_OVERHEAD_SECONDS if progress is None else whole * (1 - progress))
        return f"about {duration(max([sum(seconds) / self.at_once, *seconds]))} left"

    def _table(self) -> Table:
        table, done = Table.grid(padding=(0, 2)), self.total - len(self.left)
        for run_id, state in list(self.active.items()):
            if job := self.left.get(run_id):
                bar = ProgressBar(total=1, completed=state.get("progress", 0), width=20)
                table.add_row(Text(one_line(label(job.run))), bar, state.get("doing", ""))
        table.add_row(f"{done} of {self.total} runs", ProgressBar(self.total, done, width=20), self._time_left())
        return table
