"""`spinodal check`: does a method keep the contract?"""

import tempfile
from pathlib import Path

from benchmarks.execution.devices import any_cpu
from benchmarks.execution.supervisor import Failure, patience, supervise
from benchmarks.planning.catalog import find_method, load_method
from benchmarks.planning.job import Job, describe_run
from benchmarks.planning.settings import entrant
from benchmarks.planning.sources import imported_files
from benchmarks.planning.tracebacks import logged_traceback
from references.cases import load_case
from references.inputs import InputError
from reports.store.record import Budget

SILENCE_SECONDS = 40
OUT_OF_BOUNDS = ("references/cases/", "references/solver/")

TIMES, POSITIONS = 9, 512
SLOWEST_TRACE_SECONDS = 15
SLOWEST_PREDICTION_SECONDS = 0.25
"""The built-in methods need a twentieth of that."""
MOST_SECONDS_A_STEP = 1.5
LOSS_STEPS, LOSS_RISE = 100, 1.5

LIMITS = {
    "shapes, and running at all": f"no error, and no silence of over {SILENCE_SECONDS} s",
    "falling loss": f"after half of up to {LOSS_STEPS} steps, it comes under {LOSS_RISE:g} times its first value",
    "budget": f"a step takes under {MOST_SECONDS_A_STEP:g} s",
    "no work off the clock": f"tracing takes under {SLOWEST_TRACE_SECONDS} s, and predicting {TIMES} × {POSITIONS} "
    f"points under {SLOWEST_PREDICTION_SECONDS:g} s",
}

Findings = dict[str, str | None]
"""For each rule that could be tried, what is wrong, or None. A traceback follows on further lines."""


def check_method(name: str) -> Findings:
    file, device = load_method(find_method(name)), any_cpu()
    run = describe_run(entrant(file, {}), load_case("case1"), 0, Budget(steps=1), device.hardware)
    seen = [name for name in imported_files(file.path) if name.startswith(OUT_OF_BOUNDS)]
    findings: Findings = {"no reference solver": f"it imports {seen[0]}" if seen else None}
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("wb") as log:
        arguments = {"job": Job(run=run, method_path=file.path).model_dump_json(), "folder": folder}
        for probe in ("first_process", "second_process"):
            try:
                silence = min(patience(), SILENCE_SECONDS)
                found = supervise(f"benchmarks.auditing.probes:{probe}", arguments, device, log, silence=silence)
            except InputError as error:
                found = Failure("crashed", str(error))
            if isinstance(found, Failure):
                told = [found.cause, *logged_traceback(Path(folder, "log"))]
                return findings | {"shapes, and running at all": "\n".join(told)}
            findings |= {rule: findings.get(rule) or fault for rule, fault in found.items()}
    return findings
