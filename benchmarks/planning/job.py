"""A run to make, and its identity."""

import hashlib
import json
import re
from pathlib import Path

from references.cases import Case
from reports.store.naming import setting_text
from reports.store.record import Budget, Entrant, Hardware, Part, Run


class Job(Part):
    run: Run
    method_path: Path


def describe_run(method: Entrant, case: Case, seed: int, budget: Budget, hardware: Hardware) -> Run:
    identity = [
        *(method.name, method.source_hash, method.settings),
        *(case.name, case.definition.model_dump(), seed, budget.model_dump(), hardware.model_dump()),
    ]
    digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:12]
    readable = (method.name, case.name, str(budget).replace(" ", ""), f"seed{seed}")
    words = [re.sub(r"[^A-Za-z0-9.]+", "-", word).strip(".-")[:40] or "x" for word in readable]
    return Run(
        id="_".join([*words, digest]),
        method=method,
        case_name=case.name,
        case_definition=case.definition,
        seed=seed,
        budget=budget,
        hardware=hardware,
    )


def label(run: Run) -> str:
    changed = "".join(f" {key}={setting_text(value)}" for key, value in run.method.changed.items())
    return f"{run.method.name}{changed}, {run.case_name}, seed {run.seed}, {run.budget}"
