"""A run to make, and its identity."""

import hashlib
import json
import re
from pathlib import Path

from pydantic import Field

from benchmarks.planning.own_source import OwnSource
from references.cases import Case
from reports.store.naming import setting_text
from reports.store.record import Budget, Entrant, Hardware, Part, Run, Settings, Status


class Fault(Part):
    """Why a run is not made: its method cannot take its case, or cannot be traced."""

    status: Status
    cause: str
    log: bytes


class Job(Part):
    run: Run
    method_path: Path
    assigned: Settings = Field(default_factory=dict)
    """The settings that were given, with the paths that the run's description leaves out."""
    checksums: frozenset[str] = frozenset()
    """Of the user's own files, as they were when the run was traced."""
    source: OwnSource | None = Field(default=None, exclude=True)
    from_copy: Path | None = None
    """A copy of that source, to load in place of the original."""
    fault: Fault | None = Field(default=None, exclude=True)


def describe_run(
    method: Entrant, case: Case, seed: int, budget: Budget, hardware: Hardware, fingerprint: str | None = None
) -> Run:
    """A run that has not been traced goes by its source and settings."""
    code = [fingerprint, method.changed, method.optimizer] if fingerprint else [method.source_hash, method.settings]
    request = [case.name, case.definition.model_dump(), seed, budget.model_dump(), hardware.model_dump()]
    facts = json.dumps([method.name, *code, *request, *method.purpose], sort_keys=True)
    digest = hashlib.sha256(facts.encode()).hexdigest()[:12]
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
        fingerprint=fingerprint,
    )


def readable_part(run_id: str) -> str:
    """What the ids of one request share, whatever the code."""
    return run_id.rpartition("_")[0]


def label(run: Run) -> str:
    changed = "".join(f" {key}={setting_text(value)}" for key, value in run.method.chosen.items())
    name = "tuned " * bool(run.method.tuning) + run.method.name
    return f"{name}{changed}, {run.case_name}, seed {run.seed}, {run.budget}"
