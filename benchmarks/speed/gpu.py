"""A borrowed GPU's work: step timings, then a suite, in pieces of under ten minutes. Run it until it exits with 0."""

import json
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Any

import typer

from benchmarks.execution.devices import Device, find_devices, runs_at_once
from benchmarks.execution.folder import has_ended, matched, run_folder, stored_record
from benchmarks.execution.provenance import provenance
from benchmarks.execution.supervisor import Failure, supervise
from benchmarks.execution.worker import Send
from benchmarks.planning.job import Job
from benchmarks.planning.plan import list_jobs, read_blocks, read_options
from references.files import replacing, write_text
from references.inputs import InputError
from reports.store.fields import read_field, write_preview
from reports.store.merging import PREVIEW
from reports.store.record import LOG, RECORD, SOLUTION
from reports.store.results import read_folder

UNFINISHED = 3


def time_steps(send: Send) -> dict[str, Any]:
    """In a worker: the best seconds per step, ours and the nested-grad loop's."""
    from benchmarks.speed.nested_grad import NestedGrad
    from benchmarks.speed.workload import Stepper, Workload
    from methods.apm import Apm
    from methods.causal import Causal

    timings = {}
    methods: dict[str, Apm | Causal] = {"apm": Apm(), "causal": Causal()}
    for name, method in methods.items():
        send(doing=f"timing {name}")
        ours, theirs = Stepper(method), NestedGrad(Workload(method))
        rounds = [(ours(), theirs()) for _ in range(12)]
        timings[name] = dict(zip(("ours", "nested_grad"), map(min, zip(*rounds, strict=True)), strict=True))
    return timings


def compile_only(send: Send, job: str) -> None:
    """In a worker: fills the compilation cache."""
    from benchmarks.execution.tasks import trace_for
    from benchmarks.planning.loading import prepare
    from benchmarks.refereeing.compiled import Compiled

    parsed = Job.model_validate_json(job)
    Compiled(trace_for(parsed, prepare(parsed)))


def compile_ahead(jobs: list[Job], device: Device) -> None:
    """On all the host's cores at once. One by one, compiling would take longer than training."""

    def compile_one(job: Job) -> None:
        supervise("benchmarks.speed.gpu:compile_only", {"job": job.model_dump_json()}, device, sys.stderr.buffer)

    with ThreadPoolExecutor(runs_at_once(find_devices("cpu"))) as threads:
        list(threads.map(compile_one, {job.run.fingerprint: job for job in jobs}.values()))


def write_archive(out: Path, archive: Path) -> None:
    """The timings, and each run's record and log, with a preview in place of its solution."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        replacing(archive) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as packed,
    ):
        for path in out.glob("step-timings-*.json"):
            packed.write(path, path.name)
        for result in read_folder(out):
            files = [result.folder / RECORD, result.folder / LOG]
            if result.record.scores:
                files.append(Path(scratch, PREVIEW))
                write_preview(files[-1], read_field(result.folder / SOLUTION), result.record.scores.rel_l2)
            for path in files:
                packed.write(path, f"runs/{result.folder.name}/{path.name}")


def main(
    suite: Annotated[str, typer.Argument()] = "gpu",
    out: Path = Path("results/gpu"),
    archive: Annotated[Path | None, typer.Option(help="By default, OUT.zip.")] = None,
    seconds: Annotated[int, typer.Option(help="The length of this piece.")] = 540,
    on_cpu: Annotated[bool, typer.Option(help="Try this command out where there is no GPU.")] = False,
) -> None:
    started = time.monotonic()
    try:
        device = find_devices("cpu" if on_cpu else "gpu")[0]
        jobs = matched(out, list_jobs(read_blocks(suite, read_options()), device.hardware), trace_all=True)
    except InputError as error:
        raise typer.BadParameter(str(error)) from None

    def missing() -> list[Job]:
        return [job for job in jobs if not has_ended(stored_record(run_folder(out, job.run)))]

    path = out / f"step-timings-{device.hardware.kind}.json"
    if not path.exists():
        if not on_cpu:
            compile_ahead(missing(), device)
        timings = supervise("benchmarks.speed.gpu:time_steps", {}, device, sys.stderr.buffer)
        if isinstance(timings, Failure):
            sys.exit(timings.cause)
        facts = provenance(device.hardware, "", "highest").model_dump(exclude={"reference_hash"})
        write_text(path, json.dumps({"hardware": str(device.hardware), **facts, "seconds_per_step": timings}, indent=2))
    print(path.read_text(), flush=True)
    left = max(1, round(seconds - (time.monotonic() - started)))
    options = ["--device", device.hardware.kind, "--out", str(out), "--stop-after", str(left), "--no-report"]
    code = subprocess.call([sys.executable, "-m", "benchmarks", "run", suite, *options])
    write_archive(out, archive := archive or out.with_name(f"{out.name}.zip"))
    print(f"Archive: {archive}")
    sys.exit(code or (UNFINISHED if missing() else 0))


if __name__ == "__main__":
    os.environ["JAX_PLATFORMS"] = "cpu"  # Only workers use the GPU.
    typer.run(main)
