"""Filling a result folder: each missing run once, however many commands share the folder."""

import functools
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Protocol

from filelock import BaseFileLock
from rich.console import Console

from benchmarks.console import say
from benchmarks.execution.folder import claim, has_ended, run_folder, stored_record
from benchmarks.execution.local import record_fault
from benchmarks.execution.progress import Progress
from benchmarks.execution.supervisor import Event
from benchmarks.planning.job import Job
from references.solver.solution import load_reference
from reports.store.record import SOURCE, Hardware, read_record

POLL_SECONDS = 0.25
MAX_AT_ONCE = 512


class Venue(Protocol):
    """Where runs are made: this machine, or a cluster."""

    @property
    def hardware(self) -> Hardware: ...

    def capacity(self) -> int: ...

    def execute(self, job: Job, folder: Path, stop: threading.Event, on_event: Callable[[Event], None]) -> None: ...


def fill(
    out: Path, jobs: Sequence[Job], venue: Venue, console: Console, most: int | None = None, until: float = math.inf
) -> None:
    """Returns once every job has a record, or at the monotonic time `until`."""
    before = {job.run.id: stored_record(run_folder(out, job.run)) for job in jobs}
    waiting = deque(job for job in jobs if not has_ended(before[job.run.id]))
    if not waiting:
        say(console, f"All {len(jobs)} runs are already in {out}.")
        return

    def capacity() -> int:
        return min(venue.capacity(), most or MAX_AT_ONCE, MAX_AT_ONCE)

    reused = f" ({len(jobs) - len(waiting)} more are already done)" if len(waiting) < len(jobs) else ""
    for case in {job.run.case for job in waiting}:
        load_reference(case)
    say(console, f"{len(waiting)} to run{reused}, {min(capacity(), len(waiting))} at a time on {venue.hardware}.")
    stop = threading.Event()
    running: dict[Future, tuple[Job, BaseFileLock]] = {}
    try:
        with Progress(console, waiting, max(1, capacity())) as progress, ThreadPoolExecutor(MAX_AT_ONCE) as threads:
            try:
                while (waiting or running) and time.monotonic() < until:
                    room = capacity()
                    for _ in range(len(waiting)):
                        if len(running) >= room:
                            break
                        job = waiting.popleft()
                        if not (lock := claim(run_folder(out, job.run))):
                            waiting.append(job)
                        elif (record := stored_record(run_folder(out, job.run))) and record != before[job.run.id]:
                            lock.release()  # Another command has made it meanwhile.
                            progress.finish(job, record)
                        else:
                            hear = functools.partial(progress.hear, job)
                            running[threads.submit(_make, job, run_folder(out, job.run), venue, stop, hear)] = job, lock
                    if waiting and not running:
                        time.sleep(POLL_SECONDS)
                    for future in wait(running, POLL_SECONDS, FIRST_COMPLETED).done:
                        future.result()
                        job, lock = running.pop(future)
                        lock.release()
                        progress.finish(job, read_record(run_folder(out, job.run)))
                    progress.draw()
            finally:
                stop.set()
    finally:
        for _, lock in running.values():
            lock.release()


def _make(job: Job, folder: Path, venue: Venue, stop: threading.Event, on_event: Callable[[Event], None]) -> None:
    if job.fault:
        return record_fault(job.run, job.fault, folder)
    if job.source:
        job.source.write(folder / SOURCE)
    venue.execute(job, folder, stop, on_event)
