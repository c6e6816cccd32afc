"""From a run's description back to its method, running no code but the project's and the files that the user names."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from benchmarks.planning.catalog import built_in_methods, load_method, method_name
from benchmarks.planning.job import Job
from benchmarks.planning.settings import build, defaults_of
from benchmarks.planning.sources import source_hash
from references.inputs import InputError
from reports.store.record import Record

if TYPE_CHECKING:
    from methods.parts.interface import Method


def prepare(job: Job) -> "Method":
    """In a worker: the job's method, with JAX set to its precision."""
    import jax

    jax.config.update("jax_enable_x64", job.run.method.precision == "float64")
    file = load_method(job.method_path)
    planned = job.run.method
    # A long-lived Python session may have planned with the defaults of a module that it imported before an edit.
    if file.source_hash != planned.source_hash or defaults_of(file) | planned.changed != planned.settings:
        raise InputError(f"{job.method_path} or code that it uses has changed since it was loaded: start again")
    return build(file, planned.settings)


def method_path(record: Record, named: Sequence[Path]) -> Path:
    """The very code that made the run. Raises InputError, saying what is needed, if it is not here."""
    method, made = record.method, record.provenance
    path = (built_in_methods() | {method_name(path): path.resolve() for path in named}).get(method.name)
    if path is not None and source_hash(path) == method.source_hash:
        return path
    commit = f"commit {made.commit}" if made.commit else "the release that made it (no commit is recorded)"
    commit += " with its uncommitted changes" if made.dirty else ""
    if method.file and path is None:
        raise InputError(f"it needs the file {method.file}, whose code runs only if you name it, and {commit}")
    raise InputError(f"it needs {commit}" + (f", and {method.file} as it was then" if method.file else ""))
