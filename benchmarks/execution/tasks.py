"""What a worker process does: trace runs, train one, or replay one."""

import os
import signal
import threading
import time
from pathlib import Path
from typing import Any

import jax
import numpy as np

from benchmarks.execution.devices import StoppedError, peak_resident_bytes
from benchmarks.execution.meters import meter_for, probe_seconds
from benchmarks.execution.worker import Send
from benchmarks.planning.job import Job, label
from benchmarks.planning.loading import Prepared, changed_since_planning, prepare
from benchmarks.refereeing.compiled import Compiled, Leaves, Traced
from benchmarks.refereeing.fingerprint import calls_back, fingerprint
from benchmarks.refereeing.ledger import CHECKPOINT, Ledger, read_checkpoint, write_checkpoint
from benchmarks.refereeing.referee import Referee
from benchmarks.refereeing.scoring import score
from benchmarks.refereeing.spans import Stretch, tolerance
from references.files import StorageError, write_arrays
from references.inputs import InputError
from references.solver.measures import relative_l2
from references.solver.solution import load_reference
from reports.store.record import SOLUTION, STATE

GRACE_SECONDS = 10


def trace(send: Send, jobs: list[str]) -> None:
    """Validates each job, and sends its fingerprint and the user's files that it used."""
    for job in map(Job.model_validate_json, jobs):
        send(doing="validating")
        prepared, problem = prepare(job), job.run.case_definition.problem
        try:
            prepared.method.validate(problem)
        except ValueError as error:
            raise InputError(f"{job.method_path}: cannot run {label(job.run)}: {error}") from None
        send(doing="tracing")
        traced = trace_for(job, prepared)
        root, manifest = prepared.watch.found()
        send(fingerprint=_fingerprint(job, prepared, traced), root=str(root), manifest=manifest.model_dump())


def train(send: Send, job: str, folder: str, checkpoint_seconds: float) -> dict[str, Any]:
    """Trains, from the folder's checkpoint if there is one; saves the solution and the state; returns the ledger."""
    parsed = Job.model_validate_json(job)
    run, checkpoint, problem = parsed.run, Path(folder) / CHECKPOINT, parsed.run.case_definition.problem
    prepared = prepare(parsed)
    on_gpu = jax.default_backend() != "cpu"
    if on_gpu != (run.hardware.kind == "gpu"):
        raise InputError(f"JAX is running on {jax.default_backend()}, not on {run.hardware}")
    started = time.time()
    send(doing="compiling")
    traced = trace_for(parsed, prepared)
    if _is_edited(parsed, prepared) and _fingerprint(parsed, prepared, traced) != run.fingerprint:
        raise changed_since_planning(parsed)
    compiled, reference = Compiled(traced), load_reference(run.case)
    if on_gpu:  # CUDA loads a kernel at its first call.
        compiled.advance(compiled.init(run.seed), Stretch(1, 0, 1e-6))
    ledger, leaves = _resume(send, checkpoint, run.id, compiled)
    ledger.probe_seconds = ledger.probe_seconds or probe_seconds()
    ledger.clocks["start"] += max(0, started - float(os.environ["SPINODAL_SPAWNED"]))
    ledger.clocks["compile"] += max(0, time.time() - started)
    ledger.parameters, ledger.matmul_precision = compiled.traced.parameters, jax.default_matmul_precision.value

    def error(leaves: Leaves) -> float:
        with np.errstate(all="ignore"):
            return float(relative_l2(compiled.predict(leaves, *reference.grid.values()), reference.u))

    def announce(steps: int) -> None:
        seconds, spent = run.budget.seconds, ledger.clocks["train"]
        most = seconds and seconds - spent + tolerance(seconds) + GRACE_SECONDS
        progress = ledger.spans[-1].end if ledger.spans else 0
        so_far = ledger.model_dump(include={"run_id", "steps", "clocks", "parameters", "matmul_precision"})
        send(doing="training", expect=steps * ledger.step_seconds, most=most, progress=progress, ledger=so_far)

    meter = meter_for(run.hardware, may_sleep=calls_back(str(traced.advance.lower().as_text())))
    referee, must_stop = Referee(compiled, run.budget, ledger, error, meter=meter), threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: must_stop.set())
    if leaves is None:
        announce(0)
        leaves = referee.begin(run.seed)
    saved_at = ledger.clocks["train"]
    while span := referee.next_span():
        if must_stop.is_set() or ledger.clocks["train"] - saved_at >= checkpoint_seconds:
            send(doing="saving")
            with referee.timing("save"):
                ledger.peak_memory_bytes, saved_at = _peak_memory(ledger), ledger.clocks["train"]
                write_checkpoint(checkpoint, ledger, compiled.layout.named(leaves))
            send(saved=True)
            if must_stop.is_set():
                raise StoppedError
        announce(span.steps)
        leaves = referee.play(leaves, span)

    send(doing="scoring")
    if ledger.status == "ok":
        with referee.timing("score"):
            u = compiled.predict(leaves, *reference.grid.values())
            ledger.scores = score(problem, u, reference)
        if ledger.scores is None:
            ledger.status, ledger.stop_reason = "diverged", "the prediction is not finite"
        elif ledger.history:
            ledger.history[-1] = ledger.history[-1].model_copy(update={"rel_l2": ledger.scores.rel_l2})
        with referee.timing("save"):
            write_arrays(Path(folder) / SOLUTION, reference.grid | {"u": u})
    with referee.timing("save"):
        write_arrays(Path(folder) / STATE, compiled.layout.named(leaves))
    ledger.peak_memory_bytes = _peak_memory(ledger)
    return ledger.model_dump()


def replay(send: Send, job: str, spans: list[tuple[int, float, float]], solution: str) -> None:
    """Trains through the logged spans with no clock, and saves u."""
    parsed = Job.model_validate_json(job)
    step_seconds = 0.0
    compiled = Compiled(trace_for(parsed, prepare(parsed)))
    leaves = compiled.init(parsed.run.seed)
    for span in map(Stretch._make, spans):
        send(doing="replaying", expect=span.steps * step_seconds)
        started = time.perf_counter()
        leaves, _ = compiled.advance(leaves, span)
        step_seconds = (time.perf_counter() - started) / span.steps
    write_arrays(Path(solution), {"u": compiled.predict(leaves, *parsed.run.case_definition.scoring_grid)})


def trace_for(job: Job, prepared: Prepared) -> Traced:
    case = job.run.case_definition
    return Traced(prepared.method, case.problem, *case.counts[1:])


def _is_edited(job: Job, prepared: Prepared) -> bool:
    used = set(prepared.watch.found()[1].checksums.values())
    return prepared.file.source_hash != job.run.method.source_hash or not (used <= job.checksums or not job.checksums)


def _fingerprint(job: Job, prepared: Prepared, traced: Traced) -> str:
    root, manifest = prepared.watch.found()
    return fingerprint(traced, job.run.hardware.kind, prepared.file.source_hash + manifest.substance(root))


def _resume(send: Send, checkpoint: Path, run_id: str, compiled: Compiled) -> tuple[Ledger, Leaves | None]:
    if checkpoint.exists():
        try:
            ledger, state = read_checkpoint(checkpoint, run_id)
            leaves = compiled.layout.restored(state)
            print(f"Resuming after {ledger.steps} steps and {ledger.clocks['train']:.1f} s of training")
            return ledger, leaves
        except StorageError as error:
            send(warning=f"{error}; starting that run again")
        except ValueError as error:
            send(warning=f"cannot resume from {checkpoint}: {error}; starting that run again")
    return Ledger(run_id=run_id), None


def _peak_memory(ledger: Ledger) -> int:
    """Of the GPU, or on a CPU of the whole process."""
    on_device = jax.local_devices()[0].memory_stats()
    return max(on_device["peak_bytes_in_use"] if on_device else peak_resident_bytes(), ledger.peak_memory_bytes or 0)
