"""Giving jobs their ids. Each variant is validated and traced in a worker, before any training."""

import hashlib
import json
import os
import tempfile
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.execution.devices import any_cpu, find_devices, runs_at_once
from benchmarks.execution.provenance import library_versions
from benchmarks.execution.supervisor import KILLS_TOLERATED, Event, Failure, supervise
from benchmarks.planning import sources
from benchmarks.planning.job import Fault, Job, describe_run
from benchmarks.planning.own_source import Manifest, OwnSource
from benchmarks.planning.releases import read_releases
from references.files import cache_folder, write_text
from references.inputs import InputError
from reports.store.merging import grouped
from reports.store.record import Part

TRACES_FOR_A_WORKER = 3
"""Fewer would not repay its start."""


class Trace(Part):
    fingerprint: str | None = None
    source: OwnSource | None = None
    fault: Fault | None = None


def identify(jobs: Sequence[Job], may_refuse: bool = False) -> list[Job]:
    """Raises InputError if a method refuses its run, unless it `may_refuse`. One that crashes or hangs gets a fault."""
    alike = {_program(job): job for job in jobs}
    traces = {key: trace for key, job in alike.items() if (trace := _remembered(job))}
    waiting = [job for key, job in alike.items() if key not in traces]
    at_once, stop = runs_at_once(find_devices("cpu")), threading.Event()
    with ThreadPoolExecutor(at_once) as threads:
        try:
            for found in threads.map(lambda share: _trace(share, stop, may_refuse), _shares(waiting, at_once)):
                traces |= found
        finally:
            stop.set()
    releases, identified = read_releases(), []
    for job in jobs:
        run, trace = job.run, traces[_program(job)]
        method, release = run.method, None if run.method.file else releases.get(run.method.name)
        if release and trace.fingerprint in release.programs.values():
            method = method.model_copy(update={"version": release.version(method.settings)})
        run = describe_run(method, run.case, run.seed, run.budget, run.hardware, trace.fingerprint)
        checksums = frozenset(trace.source.manifest.checksums.values() if trace.source else ())
        facts = {"run": run, "checksums": checksums, "source": trace.source, "fault": trace.fault}
        identified.append(job.model_copy(update=facts))
    return identified


def _program(job: Job) -> str:
    run = job.run
    facts = [run.method.name, run.method.source_hash, run.method.settings, run.case_definition.model_dump()]
    return json.dumps([*facts, run.hardware.kind])


def _shares(jobs: list[Job], at_once: int) -> list[list[Job]]:
    """A user's method has a worker to itself, which watches what it reads."""
    built_in = [job for job in jobs if job.run.method.file is None]
    own = grouped((job for job in jobs if job.run.method.file), lambda job: job.method_path)
    count = min(at_once, -(-len(built_in) // TRACES_FOR_A_WORKER))
    return [*own.values(), *(built_in[start::count] for start in range(count))]


def _trace(jobs: list[Job], stop: threading.Event, may_refuse: bool) -> dict[str, Trace]:
    waiting, traces, kills = list(jobs), {}, 0

    def follow(event: Event) -> None:
        if "fingerprint" in event:
            job = waiting.pop(0)
            source = None if _is_released(job) else OwnSource.read(Path(event["root"]), Manifest(**event["manifest"]))
            traces[_program(job)] = Trace(fingerprint=event["fingerprint"], source=source)
            if _is_released(job):
                write_text(_memory(job), event["fingerprint"])

    while waiting:
        with tempfile.TemporaryFile() as log:
            arguments = {"jobs": [job.model_dump_json() for job in waiting]}
            try:
                outcome = supervise("benchmarks.execution.tasks:trace", arguments, any_cpu(), log, stop, follow)
            except InputError as refusal:
                if not may_refuse:
                    raise
                outcome = Failure("crashed", str(refusal))
            if not isinstance(outcome, Failure) or not waiting:
                continue
            if outcome.kind == "killed" and (kills := kills + 1) <= KILLS_TOLERATED:
                continue
            log.seek(0)
            fault = Fault(status=outcome.status, cause=outcome.cause, log=log.read())
            traces[_program(waiting.pop(0))], kills = Trace(fault=fault), 0
    return traces


def _is_released(job: Job) -> bool:
    """Only released code is known to read no file of its own, so only its traces are remembered."""
    return job.run.method.version is not None


def _remembered(job: Job) -> Trace | None:
    return Trace(fingerprint=path.read_text()) if _is_released(job) and (path := _memory(job)).exists() else None


def _memory(job: Job) -> Path:
    options = sorted(item for item in os.environ.items() if item[0].startswith("JAX_"))
    facts = json.dumps([_program(job), sources.harness_hash(), library_versions(), options])
    return cache_folder("traced") / hashlib.sha256(facts.encode()).hexdigest()[:24]
