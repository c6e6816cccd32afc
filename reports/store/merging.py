"""What makes two runs the same run, and which copy of it counts."""

import hashlib
import json
import logging
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from references.files import StorageError
from reports.store.record import SOLUTION, Record, Run

PREVIEW = "preview.npz"


@dataclass(frozen=True)
class Result:
    record: Record
    folder: Path
    """The run's own folder, `DIR/runs/<id>/`."""
    set_aside: tuple[str, ...] = ()
    """How other attempts at this run ended, where that differs from the attempt that counts."""

    @property
    def field_file(self) -> Path | None:
        """The saved solution, or else its published preview."""
        return next((self.folder / name for name in (SOLUTION, PREVIEW) if (self.folder / name).is_file()), None)

    @cached_property
    def checksum(self) -> str:
        """Changes with anything that a report shows of this run, and not with where it is kept."""
        field = (path.name, path.stat().st_size) if (path := self.field_file) else None
        shown = f"{self.record.model_dump_json()} {field} {self.set_aside}"
        return hashlib.sha256(shown.encode()).hexdigest()[:16]


def grouped[Item, Key: Hashable](items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def variant(run: Run) -> str:
    """Equal for runs that may be pooled: those of one release of a method, or else of the very same programs."""
    method = run.method
    code = method.version or run.fingerprint or [method.source_hash, method.settings]
    facts = [method.name, code, method.changed, method.optimizer, method.precision, *method.purpose]
    return json.dumps(facts, sort_keys=True)


def merge(results: Iterable[Result]) -> list[Result]:
    """One result per run, whatever the order of the copies."""
    distinct = []
    for copies in grouped(
        _with_versions(_without_false_starts(list(results))), lambda result: result.record.id
    ).values():
        # Settings are left out of this check, because publishing removes private text from them.
        for copy in copies[1:]:
            if request(copy.record) != request(copies[0].record):
                raise StorageError(f"{copies[0].folder} and {copy.folder} are different runs with one id")
        distinct.append(_counted(copies))
    # A seed counts once even where two releases gave it two ids.
    seeds = grouped(distinct, lambda result: (request(result.record), variant(result.record)))
    return sorted(map(_counted, seeds.values()), key=lambda result: result.record.id)


def _without_false_starts(results: list[Result]) -> list[Result]:
    """A run that could not be traced has another id than it has once it can be, as when a missing file is back."""

    def attempt(record: Record) -> Hashable:
        return request(record), record.method.source_hash, json.dumps(record.method.settings, sort_keys=True)

    def is_false_start(record: Record) -> bool:
        return not record.fingerprint and record.status in ("crashed", "timeout") and attempt(record) in traced

    traced = {attempt(result.record) for result in results if result.record.fingerprint}
    return [result for result in results if not is_false_start(result.record)]


def _with_versions(results: list[Result]) -> Iterator[Result]:
    """Code that makes the very programs that a release made is that release's equal, however it is written."""
    released = sorted(
        (record.method.version, (record.method.name, record.fingerprint))
        for record in (result.record for result in results)
        if record.method.version and record.fingerprint
    )
    versions = {programs: version for version, programs in released}
    for result in results:
        record = result.record
        version = versions.get((record.method.name, record.fingerprint or ""), record.method.version)
        if version != record.method.version:
            method = record.method.model_copy(update={"version": version})
            result = replace(result, record=record.model_copy(update={"method": method}))
        yield result


def request(run: Run) -> Hashable:
    return run.method.name, run.case, run.hardware, run.budget, run.seed


def _outcome(record: Record) -> str:
    return f"ended at {record.scores.rel_l2:.3g}" if record.scores else f"ended as {record.status}"


def _counted(copies: list[Result]) -> Result:
    """The first attempt that ran to an end, in its most complete copy. Scores play no part."""
    if len(copies) == 1:
        return copies[0]

    def precedence(copy: Result) -> tuple[bool, str, bool, bool, int, str]:
        return (
            not copy.record.has_ended,
            copy.record.provenance.finished,
            not (copy.folder / SOLUTION).is_file(),
            not (copy.folder / PREVIEW).is_file(),
            -len(copy.record.history),
            copy.checksum,
        )

    kept, *others = sorted(copies, key=precedence)
    differing = {_outcome(other.record) for other in others if other.record.status != "disturbed"} - {
        _outcome(kept.record)
    }
    if differing:
        logging.getLogger(__name__).warning(
            "run %r was made more than once; the attempt that counts %s, another %s",
            *(kept.record.id, _outcome(kept.record), " and another ".join(sorted(differing))),
        )
    return replace(kept, set_aside=tuple(sorted(differing.union(*(copy.set_aside for copy in copies)))))
