"""Filling a result folder: each missing run once, however many commands share the folder."""

import functools
import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Protocol

from filelock import BaseFileLock, FileLock, Timeout
from rich.console import Console

from benchmarks.console import say
from benchmarks.execution.preflight import preflight
from benchmarks.execution.progress import Progress
from benchmarks.execution.supervisor import Event
from benchmarks.planning.job import Job
from references.files import StorageError
from reports.store.record import RECORD, Hardware, NewerFormatError, Record, read_record

POLL_SECONDS = 0.25
MAX_AT_ONCE = 512


class Venue(Protocol):
    """Where runs are made: this machine, or a cluster."""

    @property
    def hardware(self) -> Hardware: ...

    def capacity(self) -> int: ...

    def execute(self, job: Job, folder: Path, stop: threading.Event, on_event: Callable[[Event], None]) -> None: ...


def run_folder(out: Path, job: Job) -> Path:
    return out / "runs" / job.run.id


def stored_record(out: Path, job: Job) -> Record | None:
    """None if there is none to trust."""
    folder = run_folder(out, job)
    try:
        record = read_record(folder) if (folder / RECORD).exists() else None
        if record and record.id != job.run.id:
            raise StorageError(f"{folder / RECORD} belongs to another run")
    except NewerFormatError:
        raise
    except StorageError as error:
        _warn_once(f"{error}; making that run again")
        return None
    return record


def has_ended(record: Record | None) -> bool:
    """A diverged run is a result. One that crashed or hung is tried again by the next command."""
    return record is not None and record.status in ("ok", "diverged")


def fill(
    out: Path, jobs: Sequence[Job], venue: Venue, console: Console, most: int | None = None, until: float = math.inf
) -> None:
    """Returns once every job has a record, or at the monotonic time `until`."""
    before = {job.run.id: stored_record(out, job) for job in jobs}
    waiting = deque(job for job in jobs if not has_ended(before[job.run.id]))
    if not waiting:
        say(console, f"All {len(jobs)} runs are already in {out}.")
        return

    def capacity() -> int:
        return min(venue.capacity(), most or MAX_AT_ONCE, MAX_AT_ONCE)

    reused = f" ({len(jobs) - len(waiting)} more are already done)" if len(waiting) < len(jobs) else ""
    preflight(waiting)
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
                        if not (lock := _claim(out, job)):
                            waiting.append(job)
                        elif (record := stored_record(out, job)) and record != before[job.run.id]:
                            lock.release()  # Another command has made it meanwhile.
                            progress.finish(job, record)
                        else:
                            hear = functools.partial(progress.hear, job)
                            running[threads.submit(venue.execute, job, run_folder(out, job), stop, hear)] = job, lock
                    if waiting and not running:
                        time.sleep(POLL_SECONDS)
                    for future in wait(running, POLL_SECONDS, FIRST_COMPLETED).done:
                        future.result()
                        job, lock = running.pop(future)
                        lock.release()
                        progress.finish(job, read_record(run_folder(out, job)))
                    progress.draw()
            finally:
                stop.set()
    finally:
        for _, lock in running.values():
            lock.release()


def _claim(out: Path, job: Job) -> BaseFileLock | None:
    """The system releases the lock when its holder dies, so none is ever stale."""
    lock = FileLock(out / ".locks" / job.run.id)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return None
    except OSError as error:
        raise StorageError(f"cannot write {lock.lock_file}: {error.strerror}") from None
    return lock


@functools.cache
def _warn_once(message: str) -> None:
    logging.getLogger(__name__).warning("%s", message)
