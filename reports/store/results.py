"""Reading result folders and published sites, and choosing runs from them."""

import logging
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from references.files import StorageError
from references.inputs import InputError, unknown
from reports.store.merging import Result, merge
from reports.store.record import RECORD, Budget, NewerFormatError, Record, read_record

# An id names a folder when the run is published, on any operating system.
FOLDER_NAME = re.compile(r'[^./\\:*?"<>|\x00-\x1f][^/\\:*?"<>|\x00-\x1f]{0,254}')


def leave_out(damage: str) -> None:
    logging.getLogger(__name__).warning("%s; that run is left out, and `spinodal run` makes it again", damage)


def load_results(
    folders: Sequence[Path],
    methods: Sequence[str] = (),
    cases: Sequence[str] = (),
    budgets: Sequence[str] = (),
    on_damage: Callable[[str], None] = leave_out,
) -> list[Result]:
    """The finished runs of all the folders, each once, in order of id. An empty filter keeps every run."""
    found: list[Result] = []
    for folder in map(Path, folders):
        if not folder.is_dir():
            beside = [str(path.parent) for path in folder.parent.glob("*/runs")]
            raise InputError(unknown("folder", str(folder), beside) if beside else f"{folder}: no such folder")
        runs = read_folder(folder, on_damage)
        if not runs:
            raise InputError(f"{folder} holds no runs that can be read: a result folder has runs/<id>/{RECORD}")
        found += runs
    results = merge(found)
    filters: list[tuple[str, Sequence[str], Callable[[Record], str]]] = [
        ("method", methods, lambda record: record.method.name),
        ("case", cases, lambda record: record.case_name),
        ("budget", [_budget_name(typed) for typed in budgets], lambda record: _compact(record.budget)),
    ]
    chosen = results
    for kind, wanted, name_of in filters:
        present = {name_of(result.record) for result in results}
        spelt = {name.replace("_", "-").casefold(): name for name in present}
        wanted = [name if name in present else spelt.get(name.replace("_", "-").casefold(), name) for name in wanted]
        for name in wanted:
            if name not in present:
                raise InputError(unknown(kind, name, present))
        chosen = [result for result in chosen if not wanted or name_of(result.record) in wanted]
    if not chosen:
        raise InputError("no run passes all the filters together")
    return chosen


def read_folder(folder: Path, on_damage: Callable[[str], None] = leave_out) -> list[Result]:
    """The finished runs of one folder, if it has any."""
    runs = folder / "runs"
    try:
        finished = [run for run in sorted(runs.iterdir()) if (run / RECORD).is_file()] if runs.is_dir() else []
        for path in (path for run in finished for path in (run, *run.iterdir())):
            if path.is_symlink() and not path.resolve().is_relative_to(runs.resolve()):
                raise StorageError(f"{path} is a link that leads out of {runs}: copy the file in instead")
    except OSError as error:
        raise StorageError(f"cannot read {error.filename}: {error.strerror}") from None
    results = []
    for run in finished:
        try:
            results.append(read_result(run))
        except NewerFormatError:
            raise
        except StorageError as error:
            on_damage(str(error))
    return results


def read_result(folder: Path) -> Result:
    result = Result(read_record(folder), folder)
    if fault := _fault(result):
        raise StorageError(f"{folder / RECORD} is damaged: {fault}")
    return result


def _fault(result: Result) -> str | None:
    """What is wrong with a record that its schema lets through."""
    record = result.record
    if not FOLDER_NAME.fullmatch(record.id):
        return "its id is not a plain folder name"
    counts = [record.steps, record.parameters, record.peak_memory_bytes, record.budget.steps]
    if not all(0 <= (count or 0) < 2**63 for count in counts + [snapshot.steps for snapshot in record.history]):
        return "it holds an impossible count"
    try:
        _ = result.checksum
    except ValueError:
        return "it holds text that is not Unicode"
    return None


def _compact(budget: Budget) -> str:
    return str(budget).replace(" ", "")


def _budget_name(typed: str) -> str:
    """`60`, `60.0 s` and `60s` are one budget."""
    number, unit = re.findall(r"(?s)^(.*?)\s*(steps?|s|seconds?|)$", typed.strip().lower())[0]
    try:
        in_steps = unit.startswith("step")
        return _compact(Budget.model_validate({"steps" if in_steps else "seconds": float(number)}))
    except ValueError:
        return typed
