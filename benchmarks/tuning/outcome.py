"""What a search leaves behind: the settings beside the method, and a table of its trials."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import tomli_w

from benchmarks.planning.catalog import MethodFile
from benchmarks.planning.tuned import Found, read_tuned, tuned_path, version_with
from benchmarks.tuning.search import Trial
from references.files import write_text
from references.inputs import InputError
from reports.render.frames import csv_text
from reports.store.naming import digest
from reports.store.privacy import plain_start
from reports.store.record import Effort, Hardware


def refuse_unwritable(file: MethodFile) -> None:
    """Before the hours that a search takes."""
    read_tuned(file)
    if not os.access(file.path.parent, os.W_OK):
        raise InputError(f"cannot write {tuned_path(file)}: tune a subclass in a folder of your own")


def write_settings(out: Path, file: MethodFile, winner: Trial, effort: Effort, hardware: Hardware) -> Path:
    """The other kind of device keeps its settings, and the file as it was is kept in `out`."""
    found = Found(
        hardware=str(hardware),
        error=float(f"{10**winner.score:.3g}"),
        source_hash=file.source_hash,
        version=version_with(file, winner.settings),
        effort=effort,
        settings=winner.settings,
    )
    whole, path = read_tuned(file).model_copy(update={hardware.kind: found}), tuned_path(file)
    text = "# From `spinodal tune`, for `spinodal run --tuned`.\n" + tomli_w.dumps(whole.model_dump(exclude_none=True))
    if path.exists() and (old := path.read_text("utf-8")) != text:
        write_text(out / "replaced" / f"{digest(old)}-{path.name}", old)
    write_text(path, text)
    return path


def write_trials(out: Path, file: MethodFile, trials: Sequence[Trial], hardware: Hardware) -> Path:
    rows = [
        {
            **{"method": file.name, "trial": trial.number, "stage": trial.stage, "seconds": trial.seconds},
            **{"mean_log_error": round(trial.score, 3)},
            **{f"error_{case}": float(f"{error:.3g}") for case, error in trial.errors.items()},
            **{"failure": plain_start(trial.failure), "changed": json.dumps(trial.settings), "hardware": str(hardware)},
        }
        for trial in trials
    ]
    write_text(path := out / "trials" / f"{file.name}-{hardware.kind}.csv", csv_text(pd.DataFrame(rows)))
    return path
