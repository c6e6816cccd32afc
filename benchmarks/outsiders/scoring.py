"""`spinodal score`: a record, marked as self-reported, for a prediction that other code has made."""

import re
from pathlib import Path

import numpy as np

from benchmarks.execution.folder import run_folder, stored_record
from benchmarks.execution.provenance import provenance
from benchmarks.planning.catalog import built_in_methods
from benchmarks.planning.job import describe_run, label
from benchmarks.refereeing.scoring import score, score_elsewhere, yardsticks
from references.cases import Case
from references.files import read_arrays, write_arrays
from references.inputs import InputError
from references.solver.elsewhere import reference_at
from references.solver.solution import load_reference
from reports.store.fields import Field
from reports.store.merging import Result
from reports.store.privacy import without_places
from reports.store.record import (
    ANY_HARDWARE,
    RECORD,
    SOLUTION,
    Budget,
    Clocks,
    Entrant,
    Record,
    Track,
    write_record,
)

MAX_NAME = 80


def outsider(name: str, track: Track, citation: str) -> Entrant:
    if not re.search(r"\w", name) or len(name) > MAX_NAME or not name.isprintable():
        raise InputError(f"--name {name!r:.60}: write up to {MAX_NAME} printable characters")
    if name.strip().lower().replace("_", "-") in built_in_methods():
        raise InputError(f"--name {name!r} is a built-in method's: choose another, such as {name.strip()}-pytorch")
    blank = dict.fromkeys(("description", "optimizer", "precision", "source_hash"), "")
    facts = {"name": name.strip(), "citation": without_places(citation), "track": track, "question": "self-reported"}
    return Entrant.model_validate(blank | facts | {"settings": {}, "changed": {}})


def record_prediction(
    field: Field, method: Entrant, case: Case, seed: int, seconds: float, out: Path, replace: bool
) -> Result:
    reference = load_reference(case)
    if all(map(np.array_equal, field.grid, reference.grid.values())):
        scores = score(case.definition.problem, field.u, reference)
    else:
        field = Field(field.grid, field.u, reference_at(case, *field.grid))
        scores, grid = score_elsewhere(field, reference), {"grid": "×".join(map(str, field.u.shape))}
        method = method.model_copy(update={"settings": grid, "changed": grid})
    run = describe_run(method, case, seed, Budget(), ANY_HARDWARE)
    folder = run_folder(out, run)
    if not replace and stored_record(folder) and not np.array_equal(_saved(folder), field.u, equal_nan=True):
        raise InputError(f"{out} has another prediction for {label(run)}: pass another --seed or --name, or --replace")
    record = Record(
        **dict(run),
        status="ok" if scores else "diverged",
        stop_reason="self-reported" if scores else "the prediction is not finite",
        clocks=Clocks(train=seconds),
        scores=scores,
        yardsticks=yardsticks(reference),
        provenance=provenance(ANY_HARDWARE, reference.fingerprint, "unknown"),
    )
    (folder / RECORD).unlink(missing_ok=True)  # So that no record ever stands beside another's solution.
    write_arrays(folder / SOLUTION, field.arrays)
    write_record(folder, record)
    return Result(record, folder)


def _saved(folder: Path) -> np.ndarray:
    return read_arrays(folder / SOLUTION)["u"] if (folder / SOLUTION).exists() else np.zeros(0)
