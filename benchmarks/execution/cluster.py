"""Making runs on a Dask cluster. Nothing is shared with its workers: files travel out, and records come back."""

import logging
import socket
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchmarks.execution.devices import DeviceKind, StoppedError, find_devices, runs_at_once
from benchmarks.execution.local import Local
from benchmarks.execution.provenance import library_versions
from benchmarks.execution.supervisor import Event
from benchmarks.planning import sources
from benchmarks.planning.job import Job, label
from benchmarks.planning.own_source import OwnSource
from references.files import StorageError, replacing
from references.inputs import InputError
from reports.store.record import LOG, RECORD, SOLUTION, SOURCE, STATE, Hardware

if TYPE_CHECKING:
    from distributed import Client

WAIT_SECONDS = 60
SURVEY_SECONDS = 5
POLL_SECONDS = 0.25
ATTEMPTS = 3
# The record goes last, since it marks the run as finished.
RETURNED = (LOG, SOLUTION, STATE, RECORD)


@contextmanager
def connect(address: str, kind: DeviceKind) -> Iterator["Cluster"]:
    """A client only connects out, with the TLS settings of Dask's own configuration."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: install spinodal's cluster extra") from None
    if not address.strip():  # Given no address, Dask would start a cluster here, and open ports.
        raise InputError("--scheduler: the address is empty")
    try:
        client = Client(address, set_as_default=False, direct_to_workers=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"--scheduler {address}: cannot connect: {error}") from None
    with client:
        yield Cluster(client, kind)


class Cluster:
    def __init__(self, client: "Client", kind: DeviceKind) -> None:
        self.client, self.kind = client, kind
        try:
            client.wait_for_workers(1, timeout=WAIT_SECONDS)
        except TimeoutError:
            raise InputError(f"--scheduler: no worker has joined in {WAIT_SECONDS} s") from None
        self.workers: dict[str, dict[str, Any]] = {}
        self.refused: set[str] = set()
        self.surveyed_at = 0.0
        if refusals := self._survey():
            raise InputError(refusals[0])

    def capacity(self) -> int:
        if time.monotonic() - self.surveyed_at > SURVEY_SECONDS:
            for refusal in self._survey():
                logging.getLogger(__name__).warning("%s", refusal)
        workers = list(self.workers.values())
        devices = {(worker["host"], name) for worker in workers for name in worker["devices"]}
        return min(len(devices), sum(worker["at_once"] for worker in workers))

    def _survey(self) -> list[str]:
        """Admits the workers that have joined, and says why any is refused."""
        try:
            threads = self.client.nthreads()
            new = [address for address in threads if address not in self.workers and address not in self.refused]
            answers = self.client.run(describe_worker, self.kind, workers=new, on_error="return") if new else {}
        except Exception as error:  # Dask has no one class for a connection that is gone.
            raise StorageError(f"lost the scheduler ({error}); the same command carries on") from None
        workers, refusals = {address: self.workers[address] for address in threads if address in self.workers}, []
        for address, answer in answers.items():
            if isinstance(answer, OSError):
                continue  # It has left already.
            if reason := self._objection(answer):
                self.refused.add(address)
                refusals.append(f"worker {address} is refused: {reason}")
            else:
                workers[address] = answer | {"at_once": min(answer["at_once"], threads[address])}
        self.workers, self.surveyed_at = workers, time.monotonic()
        return refusals

    def _objection(self, answer: Any) -> str | None:
        if isinstance(answer, Exception):
            return f"{type(answer).__name__}: {answer}"
        for name, ours in versions().items():
            if answer["versions"].get(name) != ours:
                return f"its {name} is {answer['versions'].get(name)}, and this command's is {ours}"
        hardware = Hardware(**answer["hardware"])
        self.hardware: Hardware = getattr(self, "hardware", hardware)
        return None if hardware == self.hardware else f"it has {hardware}, and the others have {self.hardware}"

    def execute(self, job: Job, folder: Path, stop: threading.Event, on_event: Callable[[Event], None]) -> None:
        from distributed import KilledWorker

        for _ in range(ATTEMPTS):
            on_event({"doing": "starting"})
            future = self.client.submit(
                run_on_worker,
                *(job.model_dump_json(), job.source, self.kind, versions()),
                key=f"{job.run.id}-{uuid.uuid4().hex}",
                # Loosely, so that a worker that replaces a lost one can take the run over.
                workers=list(self.workers) if self.refused else None,
                allow_other_workers=bool(self.refused),
            )
            on_event({"doing": "on the cluster"})
            while not future.done():
                if stop.wait(POLL_SECONDS):
                    future.cancel()
                    raise StoppedError
            try:
                files = future.result()
            except (KilledWorker, CancelledError, StoppedError):
                continue
            for name in (name for name in RETURNED if name in files):
                with replacing(folder / name) as file:
                    file.write(files[name])
            return
        raise StorageError(f"the cluster keeps losing {label(job.run)}; the same command carries on")


def versions() -> dict[str, str]:
    libraries = library_versions()
    return {**libraries, "python": libraries["python"].rpartition(".")[0], "source": sources.harness_hash()}


def describe_worker(kind: DeviceKind) -> dict[str, Any]:
    devices = find_devices(kind)
    return {
        "versions": versions(),
        "hardware": devices[0].hardware.model_dump(),
        "host": socket.gethostname(),
        "devices": [device.name for device in devices],
        "at_once": runs_at_once(devices),
    }


def run_on_worker(
    job_json: str, source: OwnSource | None, kind: DeviceKind, expected: dict[str, str]
) -> dict[str, bytes]:
    from distributed import get_worker

    job, venue, stop, worker = (
        Job.model_validate_json(job_json),
        Local(find_devices(kind)),
        threading.Event(),
        get_worker(),
    )
    if versions() != expected or venue.hardware != job.run.hardware:
        raise InputError(f"worker {worker.address} is refused: it has other source, libraries or hardware")
    key = worker.get_current_task()

    def stop_if_unwanted(event: Event) -> None:
        """Dask cannot interrupt a task, so the task looks whether it has been cancelled."""
        task = worker.state.tasks.get(key)
        if task is None or task.state == "cancelled":
            stop.set()

    with tempfile.TemporaryDirectory() as scratch:
        folder, copy = Path(scratch, "run"), Path(scratch, SOURCE).resolve()
        if source:
            source.write(copy)
            job = job.model_copy(update={"method_path": copy / source.manifest.entry, "from_copy": copy})
        else:
            job = job.model_copy(update={"method_path": sources.ROOT / "methods" / job.method_path.name})
            if not job.method_path.exists() or sources.source_hash(job.method_path) != job.run.method.source_hash:
                raise InputError(f"worker {worker.address} is refused: it has other source for {job.run.method.name}")
        venue.execute(job, folder, stop, stop_if_unwanted)
        return {name: (folder / name).read_bytes() for name in RETURNED if (folder / name).exists()}
