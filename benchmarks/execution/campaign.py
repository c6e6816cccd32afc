"""`spinodal run` from end to end: choose where to run, fill the result folder, and report."""

import math
import time
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console

from benchmarks.console import say
from benchmarks.execution.cluster import connect
from benchmarks.execution.devices import DeviceKind, find_devices
from benchmarks.execution.folder import has_ended, matched, run_folder, set_aside_damaged, stored_record
from benchmarks.execution.local import Local, checkpoint_seconds
from benchmarks.execution.progress import duration
from benchmarks.execution.runner import Venue, fill
from benchmarks.execution.supervisor import patience
from benchmarks.planning.job import Job, label
from benchmarks.planning.plan import Block, list_jobs, read_shard
from benchmarks.planning.tracebacks import logged_traceback
from references.inputs import InputError
from reports.render.report import write_report
from reports.render.terminal import print_leaderboard
from reports.store.merging import Result, grouped, merge
from reports.store.record import LOG, RECORD
from reports.store.results import load_results


def open_venue(out: Path, device: DeviceKind, scheduler: str | None) -> AbstractContextManager[Venue]:
    patience(), checkpoint_seconds()
    nearest = next(path for path in (out, *out.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"--out {out}: {nearest} is a file, not a folder")
    return nullcontext(Local(find_devices(device))) if scheduler is None else connect(scheduler, device)


@dataclass(frozen=True)
class Campaign:
    blocks: list[Block]
    out: Path
    console: Console
    device: DeviceKind = "auto"
    jobs: int | None = None
    shard: str | None = None
    scheduler: str | None = None
    stop_after: float | None = None

    def preview(self) -> None:
        with self._venue() as venue:
            jobs = self._share(list_jobs(self.blocks, venue.hardware))
            at_once = min(venue.capacity(), self.jobs or math.inf)
        missing = []
        for job in matched(self.out, jobs, trace_all=False):
            is_done = has_ended(stored_record(run_folder(self.out, job.run)))
            missing += [] if is_done or job.fault else [job.run.budget]
            state = job.fault.status if job.fault else "done  " if is_done else "to run"
            say(self.console, f"{state}  {label(job.run)}")
        seconds, steps = sum(budget.seconds or 0 for budget in missing), sum(budget.steps or 0 for budget in missing)
        costs = [f"{seconds:.12g} s of device time ({duration(seconds)})"] if seconds or not steps else []
        costs += [f"{steps} steps"] if steps else []
        say(self.console, f"{len(jobs)} runs, {len(missing)} to run: {' and '.join(costs)}.")
        say(self.console, f"{at_once} at a time on {venue.hardware}.")

    def run(self, report: bool = True) -> list[Result]:
        """The results of the runs that were asked for."""
        until = time.monotonic() + (self.stop_after or math.inf)
        with self._venue() as venue:
            everything = list_jobs(self.blocks, venue.hardware)
            try:
                set_aside_damaged(self.out, self._share(everything))
                jobs = matched(self.out, self._share(everything), trace_all=True)
                fill(self.out, jobs, venue, self.console, self.jobs, until)
            except (KeyboardInterrupt, SystemExit):
                say(self.console, "Stopped. The same command carries on from here.")
                raise
        folders = [run_folder(self.out, job.run) for job in jobs]
        results = [Result(record, folder) for folder in folders if (record := stored_record(folder))]
        if len(results) < len(jobs):
            say(self.console, f"{len(jobs) - len(results)} runs are unfinished. The same command carries on from here.")
            return results
        ranked = [result for result in results if result.record.is_ranked]
        if ranked:
            self.console.print()
            print_leaderboard(merge(results), self.console)
        if any(result.record.status == "disturbed" for result in results):
            say(self.console, "Disturbed runs are not ranked. On a quiet device, the same command makes them again.")
        self._show_failures([result for result in ranked if not has_ended(result.record)])
        # Of a suite's shards, the last to finish reports.
        if report and (ranked or not jobs) and (self.shard is None or self._holds(everything)):
            write_report(load_results([self.out]), self.out / "report")
            say(self.console, f"Report: {self.out / 'report' / 'index.html'}")
        return results

    def _show_failures(self, failed: list[Result]) -> None:
        for lines, alike in grouped(failed, lambda result: tuple(logged_traceback(result.folder / LOG))).items():
            for line in [*lines, *(f"Log of {label(result.record)}: {result.folder / LOG}" for result in alike)]:
                say(self.console, line)

    def _holds(self, jobs: list[Job]) -> bool:
        if len(list(self.out.glob(f"runs/*/{RECORD}"))) < len(jobs):
            return False
        return all(
            (run_folder(self.out, job.run) / RECORD).exists() for job in matched(self.out, jobs, trace_all=False)
        )

    def _venue(self) -> AbstractContextManager[Venue]:
        return open_venue(self.out, self.device, self.scheduler)

    def _share(self, jobs: list[Job]) -> list[Job]:
        return jobs if self.shard is None else jobs[read_shard(self.shard)]
