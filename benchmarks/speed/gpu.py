"""The GPU's step timings, then the `gpu` suite, in pieces of under ten minutes. Run it until it exits with 0."""

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import typer

from benchmarks.execution.devices import find_devices
from benchmarks.execution.provenance import checkout, library_versions
from benchmarks.execution.runner import stored_record
from benchmarks.execution.supervisor import Failure, supervise
from benchmarks.execution.worker import Send
from benchmarks.planning.plan import list_jobs, read_blocks, read_options
from references.files import write_text
from references.inputs import InputError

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


def main(out: Path = Path("results/gpu"), seconds: int = 540, on_cpu: bool = False) -> None:
    """--on-cpu tries this command out where there is no GPU."""
    started = time.monotonic()
    try:
        device = find_devices("cpu" if on_cpu else "gpu")[0]
    except InputError as error:
        raise typer.BadParameter(str(error)) from None
    path = out / f"step-timings-{device.hardware.kind}.json"
    if not path.exists():
        timings = supervise("benchmarks.speed.gpu:time_steps", {}, device, sys.stderr.buffer)
        if isinstance(timings, Failure):
            sys.exit(timings.cause)
        facts = {"hardware": str(device.hardware), "commit": checkout()[0], "versions": library_versions()}
        write_text(path, json.dumps({**facts, "seconds_per_step": timings}, indent=2))
    print(path.read_text(), flush=True)
    left = max(1, round(seconds - (time.monotonic() - started)))
    options = ["--device", device.hardware.kind, "--out", str(out), "--stop-after", str(left), "--no-report"]
    code = subprocess.call([sys.executable, "-m", "benchmarks", "run", "gpu", *options])
    jobs = list_jobs(read_blocks("gpu", read_options()), device.hardware)
    sys.exit(code or (0 if all(stored_record(out, job) for job in jobs) else UNFINISHED))


if __name__ == "__main__":
    typer.run(main)
