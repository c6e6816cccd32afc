"""Making runs on this machine's devices."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.execution.devices import Device, borrow, runs_at_once
from benchmarks.execution.provenance import provenance
from benchmarks.execution.supervisor import KILLS_TOLERATED, Event, Failure, seconds_setting, supervise
from benchmarks.planning.job import Fault, Job
from benchmarks.refereeing.ledger import CHECKPOINT, Ledger
from benchmarks.refereeing.scoring import yardsticks
from references.files import StorageError, replacing
from references.solver.solution import load_reference
from reports.store.privacy import plain_start
from reports.store.record import LOG, RECORD, Hardware, Record, Run, write_record


@dataclass(frozen=True)
class Local:
    devices: Sequence[Device]

    @property
    def hardware(self) -> Hardware:
        return self.devices[0].hardware

    def capacity(self) -> int:
        return runs_at_once(self.devices)

    def execute(self, job: Job, folder: Path, stop: threading.Event, on_event: Callable[[Event], None]) -> None:
        """Leaves the run's record in `folder`, or raises and leaves what is needed to resume."""
        on_event({"doing": "waiting for a free device"})
        with borrow(self.devices, stop) as device:
            ledger = _train(job, folder, device, stop, on_event)
        _write_record(job.run, ledger, folder)
        if ledger.status in ("ok", "diverged", "disturbed"):
            (folder / CHECKPOINT).unlink(missing_ok=True)


def record_fault(run: Run, fault: Fault, folder: Path) -> None:
    with replacing(folder / LOG) as log:
        log.write(fault.log)
    _write_record(run, Ledger(run_id=run.id, status=fault.status, stop_reason=fault.cause), folder)


def _write_record(run: Run, ledger: Ledger, folder: Path) -> None:
    reference = load_reference(run.case)
    facts = ledger.model_dump(exclude={"run_id", "step_seconds", "matmul_precision"})
    facts["stop_reason"] = plain_start(ledger.stop_reason)
    made = provenance(run.hardware, reference.fingerprint, ledger.matmul_precision)
    write_record(folder, Record(**dict(run), **facts, yardsticks=yardsticks(reference), provenance=made))


def checkpoint_seconds() -> float:
    return seconds_setting("SPINODAL_CHECKPOINT_SECONDS", 30)


def _train(job: Job, folder: Path, device: Device, stop: threading.Event, on_event: Callable[[Event], None]) -> Ledger:
    so_far, kills = Ledger(run_id=job.run.id), 0

    def follow(event: Event) -> None:
        nonlocal so_far, kills
        so_far = Ledger(**event["ledger"]) if "ledger" in event else so_far
        kills = 0 if "saved" in event else kills
        on_event(event)

    try:
        folder.mkdir(parents=True, exist_ok=True)
        for stale in folder.glob(".*.partial"):
            stale.unlink()
        log = (folder / LOG).open("ab")
    except OSError as error:
        raise StorageError(f"cannot write {error.filename or folder / RECORD}: {error.strerror}") from None
    arguments = {"job": job.model_dump_json(), "folder": str(folder), "checkpoint_seconds": checkpoint_seconds()}
    with log:
        while True:
            on_event({"doing": "starting"})
            outcome = supervise("benchmarks.execution.tasks:train", arguments, device, log, stop, follow)
            if not isinstance(outcome, Failure):
                return Ledger(**outcome)
            kills += 1
            if outcome.kind != "killed" or kills > KILLS_TOLERATED:
                return so_far.model_copy(update={"status": outcome.status, "stop_reason": outcome.cause})
