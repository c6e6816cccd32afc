"""`spinodal check`: does a method keep the contract?"""

import tempfile
from pathlib import Path

from benchmarks.execution.devices import any_cpu
from benchmarks.execution.supervisor import Failure, patience, supervise
from benchmarks.planning.catalog import find_method, load_method
from benchmarks.planning.job import Job, describe_run
from benchmarks.planning.settings import entrant
from benchmarks.planning.sources import imported_files
from references.cases import load_case
from references.inputs import InputError
from reports.store.record import Budget

SILENCE_SECONDS = 40
OUT_OF_BOUNDS = ("references/cases/", "references/solver/")

Findings = dict[str, str | None]
"""For each rule that could be tried, what is wrong, or None."""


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
                return findings | {"shapes, and running at all": found.cause}
            findings |= {rule: findings.get(rule) or fault for rule, fault in found.items()}
    return findings
