"""From a run's description back to its method, running no code but the project's and the files that the user names."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from benchmarks.planning.catalog import MethodFile, built_in_methods, load_copy, load_method, method_name
from benchmarks.planning.job import Job
from benchmarks.planning.own_source import Watch
from benchmarks.planning.places import recalled
from benchmarks.planning.settings import build, defaults_of
from references.inputs import InputError
from reports.store.privacy import hidden_settings, is_hidden
from reports.store.record import Record, Settings

if TYPE_CHECKING:
    from methods.parts.interface import Method


@dataclass(frozen=True)
class Prepared:
    method: "Method"
    file: MethodFile
    watch: Watch


def prepare(job: Job) -> Prepared:
    """In a worker: the job's method, with JAX set to its precision."""
    import jax

    planned = job.run.method
    jax.config.update("jax_enable_x64", planned.precision == "float64")
    file, watch = _load_for_good(job.method_path, job.from_copy)
    # A long-lived Python session may have planned with the defaults of a module that it imported before an edit.
    if hidden_settings(settings := defaults_of(file) | job.assigned, planned.changed) != planned.settings:
        raise changed_since_planning(job)
    return Prepared(build(file, settings), file, watch)


def changed_since_planning(job: Job) -> InputError:
    return InputError(f"{job.method_path} or a file that it uses has changed since it was loaded: start again")


@functools.cache
def _load_for_good(path: Path, copy: Path | None) -> tuple[MethodFile, Watch]:
    watch = Watch(path)
    file = load_copy(copy) if copy else load_method(path)
    file.imports.__enter__()
    return file, watch


def method_path(record: Record, named: Sequence[Path]) -> Path:
    """Today's file of the run's method. Raises InputError, saying what is needed, if there is none."""
    method = record.method
    path = (built_in_methods() | {method_name(path): path.resolve() for path in named}).get(method.name)
    if path is None and method.file:
        raise InputError(f"it needs the file {method.file}, whose code runs only if you name it, and {_commit(record)}")
    if path is None:
        raise InputError(needs(record))
    return path


def is_maker(file: MethodFile, record: Record) -> bool:
    """Whether this is, as far as its text shows, the code that made the run."""
    version = file.release.version(record.method.settings) if file.release and file.is_released else None
    return file.source_hash == record.method.source_hash or (version is not None and version == record.method.version)


def needs(record: Record) -> str:
    """Where the very code that made the run is to be found."""
    return f"it needs {_commit(record)}" + (f", and {record.method.file} as it was then" if record.method.file else "")


def lasting_settings(record: Record, file: MethodFile) -> Settings:
    """The run's settings, with its paths found again, and without any that the method has since dropped."""
    method, settings = record.method, {}
    for key, value in method.settings.items():
        if key in defaults_of(file) and (key in method.changed or not is_hidden(value)):
            settings[key] = recalled(key, value, file.path) if is_hidden(value) else value
    return settings


def _commit(record: Record) -> str:
    made = record.provenance
    commit = f"commit {made.commit}" if made.commit else "the release that made it (no commit is recorded)"
    return commit + (" with its uncommitted changes" if made.dirty else "")
