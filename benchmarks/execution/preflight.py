"""The checks that need real work, made before any training: each case's reference, and each method's `validate`."""

import hashlib
import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.execution.devices import any_cpu
from benchmarks.execution.local import checkpoint_seconds
from benchmarks.execution.supervisor import Event, Failure, patience, supervise
from benchmarks.planning.job import Job
from references.files import cache_folder, write_text
from references.solver.solution import load_reference


def preflight(jobs: Sequence[Job]) -> None:
    patience(), checkpoint_seconds()
    waiting = list({_verdict_file(job): job for job in jobs if not _verdict_file(job).exists()}.values())
    while waiting:
        waiting = _validate(waiting)
    for case in {job.run.case for job in jobs}:
        load_reference(case)


def _verdict_file(job: Job) -> Path:
    """It exists once this variant has passed on this case."""
    run = job.run
    identity = json.dumps([run.method.source_hash, run.method.settings, run.case_definition.fingerprint])
    return cache_folder("validated") / hashlib.sha256(identity.encode()).hexdigest()[:24]


def _validate(jobs: list[Job]) -> list[Job]:
    """Raises InputError for a refusal. A crash or a hang is left for the run to record, and the rest returned."""
    reached = 0

    def follow(event: Event) -> None:
        nonlocal reached
        reached = event["index"]

    with tempfile.TemporaryFile() as log:
        arguments = {"jobs": [job.model_dump_json() for job in jobs]}
        outcome = supervise("benchmarks.execution.tasks:validate", arguments, any_cpu(), log, on_event=follow)
    for job in jobs[: reached if isinstance(outcome, Failure) else None]:
        write_text(_verdict_file(job), "")
    return jobs[reached + 1 :] if isinstance(outcome, Failure) else []
