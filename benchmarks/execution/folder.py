"""Which of the runs that were asked for a result folder holds already."""

import functools
import logging
import uuid
from collections.abc import Iterable, Sequence
from pathlib import Path

from filelock import BaseFileLock

from benchmarks.execution.identity import identify
from benchmarks.planning.job import Job, readable_part
from references.files import StorageError, locked, read_arrays
from reports.store.merging import grouped, request, variant
from reports.store.record import RECORD, SOLUTION, STATE, NewerFormatError, Record, Run
from reports.store.results import read_result

DAMAGED = "damaged"


def run_folder(out: Path, run: Run) -> Path:
    return out / "runs" / run.id


def stored_record(folder: Path) -> Record | None:
    """None if there is none to trust."""
    try:
        return _whole_record(folder) if (folder / RECORD).exists() else None
    except NewerFormatError:
        raise
    except StorageError as error:
        _warn_once(f"{error}; that run is to be made again, and its files kept in {folder.parent.with_name(DAMAGED)}")
        return None


def set_aside_damaged(out: Path, jobs: Sequence[Job]) -> None:
    wanted = {readable_part(job.run.id) for job in jobs}
    for folder in (path.parent for path in out.glob(f"runs/*/{RECORD}")):
        if readable_part(folder.name) in wanted and not stored_record(folder) and (lock := claim(folder)):
            try:
                if (folder / RECORD).exists() and not stored_record(folder):  # Unless another command was quicker.
                    (out / DAMAGED).mkdir(exist_ok=True)
                    folder.rename(out / DAMAGED / f"{folder.name}-{uuid.uuid4().hex[:6]}")
            finally:
                lock.release()


def claim(folder: Path) -> BaseFileLock | None:
    """The right to write a run's folder, unless another command has it."""
    return locked(folder.parent.with_name(".locks") / folder.name, wait=False)


def has_ended(record: Record | None) -> bool:
    return record is not None and record.has_ended


def matched(out: Path, jobs: Sequence[Job], trace_all: bool) -> list[Job]:
    """The jobs, each with the id under which the folder has it or will have it.

    Unless `trace_all`, a job that cannot be in the folder is left as it is, which is quicker.
    """
    finished = grouped((path.parent for path in out.glob(f"runs/*/{RECORD}")), lambda path: readable_part(path.name))
    records = functools.cache(stored_record)

    def adopted(job: Job) -> Job | None:
        """One version of a method has made this run already, if with other programs or in an older format."""
        alike = map(records, sorted(finished.get(readable_part(job.run.id), []))) if job.run.method.version else []
        return next((Job(run=run, method_path=job.method_path) for run in _equals(job.run, alike)), None)

    found = {job.run.id: old for job in jobs if (old := adopted(job))}
    rest = [job for job in jobs if job.run.id not in found and not job.fault]
    rest = [job for job in rest if trace_all or readable_part(job.run.id) in finished]
    found |= {job.run.id: adopted(traced) or traced for job, traced in zip(rest, identify(rest), strict=True)}
    return [found.get(job.run.id, job) for job in jobs]


def _whole_record(folder: Path) -> Record:
    record = read_result(folder).record
    if record.id != folder.name:
        raise StorageError(f"{folder / RECORD} belongs to another run")
    for path in (folder / SOLUTION, folder / STATE):
        if path.exists() and not _is_whole(path, path.stat().st_mtime_ns, path.stat().st_size):
            raise StorageError(f"{path} is truncated or damaged")
    return record


@functools.cache
def _is_whole(path: Path, *state: int) -> bool:
    try:
        return bool(read_arrays(path))
    except StorageError:
        return False


def _equals(run: Run, records: Iterable[Record | None]) -> Iterable[Run]:
    for record in records:
        if (
            record
            and record.has_ended
            and record.is_ranked
            and (request(record), variant(record)) == (request(run), variant(run))
        ):
            yield record.as_run()


@functools.cache
def _warn_once(message: str) -> None:
    logging.getLogger(__name__).warning("%s", message)
