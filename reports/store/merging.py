"""What makes two runs the same run, and which copy of it counts."""

import hashlib
import json
import logging
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from references.files import StorageError
from reports.store.record import SOLUTION, Entrant, Record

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
    def fingerprint(self) -> str:
        """Changes with anything that a report shows of this run, and not with where it is kept."""
        field = (path.name, path.stat().st_size) if (path := self.field_file) else None
        shown = f"{self.record.model_dump_json()} {field} {self.set_aside}"
        return hashlib.sha256(shown.encode()).hexdigest()[:16]


def grouped[Item, Key: Hashable](items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def variant(method: Entrant) -> str:
    """Equal for runs that may be pooled: one version of one method, with the same settings."""
    identity = [method.name, method.source_hash, method.optimizer, method.precision, method.settings]
    return json.dumps(identity, sort_keys=True)


def merge(results: Iterable[Result]) -> list[Result]:
    """One result per run, whatever the order of the copies."""
    distinct = []
    for copies in grouped(results, lambda result: result.record.id).values():
        # Settings are left out of this check, because publishing removes private text from them.
        for copy in copies[1:]:
            if _request(copy.record) != _request(copies[0].record):
                raise StorageError(f"{copies[0].folder} and {copy.folder} are different runs with one id")
        distinct.append(_counted(copies))
    # A seed counts once even where two releases gave it two ids.
    seeds = grouped(distinct, lambda result: (_request(result.record), variant(result.record.method)))
    return sorted(map(_counted, seeds.values()), key=lambda result: result.record.id)


def _request(record: Record) -> Hashable:
    return (
        (record.method.name, record.method.source_hash),
        (record.case_name, record.case_definition),
        (record.hardware, record.budget, record.seed),
    )


def _outcome(record: Record) -> str:
    return f"ended at {record.scores.rel_l2:.3g}" if record.scores else f"ended as {record.status}"


def _counted(copies: list[Result]) -> Result:
    """The first attempt that ran to an end, in its most complete copy. Scores play no part."""
    if len(copies) == 1:
        return copies[0]

    def precedence(copy: Result) -> tuple[bool, str, bool, bool, int, str]:
        return (
            copy.record.status in ("crashed", "timeout"),
            copy.record.provenance.finished,
            not (copy.folder / SOLUTION).is_file(),
            not (copy.folder / PREVIEW).is_file(),
            -len(copy.record.history),
            copy.fingerprint,
        )

    kept, *others = sorted(copies, key=precedence)
    differing = {_outcome(other.record) for other in others} - {_outcome(kept.record)}
    if differing:
        logging.getLogger(__name__).warning(
            "run %r was made more than once; the attempt that counts %s, another %s",
            *(kept.record.id, _outcome(kept.record), " and another ".join(sorted(differing))),
        )
    return replace(kept, set_aside=tuple(sorted(differing.union(*(copy.set_aside for copy in copies)))))
