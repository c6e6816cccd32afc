"""A compact static site, with the records behind it."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from references.files import replacing
from references.inputs import InputError
from reports.analysis.ranking import error_of, rank
from reports.render.outputs import Outputs, exclusively
from reports.render.report import PAGE, TABLES, write_files
from reports.store.fields import FLOAT32_DOWN_TO, DamagedFieldError, read_field, write_preview
from reports.store.merging import PREVIEW, Result, grouped, merge
from reports.store.privacy import public, without_places
from reports.store.record import LOG, SOLUTION, SOURCE, STATE, Record, Scores, Snapshot, write_record
from reports.store.results import read_folder

MAX_SNAPSHOTS, MAX_WITH_ARRAYS, MAX_ARRAY_LENGTH = 32, 8, 64
DIGITS = 4
CURVES, CURVE_DIGITS = ("rel_l2_by_time", "mass", "energy"), 8
"""Enough for `verify`, which compares six digits."""


def publish(results: Sequence[Result], to: Path, with_source: bool = False) -> None:
    """Add these runs to the site in `to`, keeping the runs that are there already."""
    if any(next(to.glob(f"runs/*/{name}"), None) for name in (SOLUTION, STATE, LOG)):
        raise InputError(f"{to} is a result folder, and publishing would thin its records: choose another")
    with exclusively(to):
        Outputs(to).refuse_strangers(dict.fromkeys((PAGE, *TABLES)))
        present = read_folder(to)
        merged = merge([*present, *(result for result in results if result.record.status != "disturbed")])
        if not merged:
            raise InputError("there are no runs to publish")
        medians = {row.typical.record.id for board in rank(merged) for row in board.rows}
        before = {result.record.id: result for result in present}
        sources = {result.record.id: result.folder / SOURCE for result in results}
        published = []
        for result in merged:
            record = _compact(public(result.record))
            old = before.get(record.id)
            folder = old.folder if old else to / "runs" / record.id
            if old is None or old.record != record:
                if old and (old.record.scores, old.record.spans) != (record.scores, record.spans):
                    (folder / PREVIEW).unlink(missing_ok=True)
                write_record(folder, record)
            if with_source and record.id in sources:
                _copy_source(sources[record.id], folder / SOURCE)
            if result.field_file and record.scores and _needs_preview(result, medians):
                try:
                    _keep_preview(result.field_file, folder / PREVIEW, error_of(record))
                except DamagedFieldError as error:
                    logging.getLogger(__name__).warning("%s; that run is published without a picture", error)
            published.append(replace(result, record=record, folder=folder))
        _warn_of_names(published)
        # GitHub Pages would otherwise leave out every folder whose name starts with an underscore.
        (to / ".nojekyll").touch()
        write_files(published, to, site=True)


def _copy_source(source: Path, target: Path) -> None:
    """Without links, which could lead to any file of whoever publishes a stranger's runs."""
    for path in source.rglob("*"):
        if path.is_file() and path.resolve().is_relative_to(source.resolve()):
            with replacing(target / path.relative_to(source)) as file:
                file.write(path.read_bytes())


def _keep_preview(source: Path, target: Path, error: float) -> None:
    field = read_field(source)
    if source.name != PREVIEW:
        write_preview(target, field, error)
    elif source != target:
        with replacing(target) as file:
            file.write(source.read_bytes())


def _needs_preview(result: Result, medians: set[str]) -> bool:
    """A preview that exists is kept, as its seed may be the median again once more seeds arrive."""
    return result.record.id in medians or not (result.folder / SOLUTION).is_file()


def _warn_of_names(results: Sequence[Result]) -> None:
    names = {name for result in results for name in (result.record.method.name, result.record.case_name)}
    for name in sorted(name for name in names if without_places(name) != name):
        logging.getLogger(__name__).warning(
            "%r looks private, but is part of its runs' ids and is published: rename it and run again", name
        )


def _compact(record: Record) -> Record:
    """The history thinned, and curves rounded; the rest stays exact. Doing it twice changes nothing."""
    history = record.history
    # The end of each window is kept, since its loss decides the flag for a misleading loss.
    kept = {indices[-1] for indices in grouped(range(len(history)), lambda i: history[i].window).values()}
    with_arrays = _evenly([index for index, snapshot in enumerate(history) if snapshot.arrays], MAX_WITH_ARRAYS)
    kept.update(with_arrays)
    kept.update(_evenly([index for index in range(len(history)) if index not in kept], MAX_SNAPSHOTS - len(kept)))
    thinned = [_rounded(history[index], index in with_arrays) for index in sorted(kept)]
    return record.model_copy(update={"history": thinned, "scores": record.scores and _shortened(record.scores)})


def _shortened(scores: Scores) -> Scores:
    # A better solution's drift of mass lies in the digits that would go.
    if scores.rel_l2 < FLOAT32_DOWN_TO:
        return scores
    curves = {
        name: [_round(value, CURVE_DIGITS) for value in curve] for name, curve in scores if name in CURVES and curve
    }
    return scores.model_copy(update=curves)


def _evenly[Item](items: Sequence[Item], most: int) -> list[Item]:
    if len(items) <= most:
        return list(items)
    return [items[round(index * (len(items) - 1) / max(1, most - 1))] for index in range(most)]


def _rounded(snapshot: Snapshot, with_arrays: bool) -> Snapshot:
    arrays = snapshot.arrays if with_arrays else {}
    return snapshot.model_copy(
        update={
            "seconds": _round(snapshot.seconds),
            "losses": {name: _round(loss) for name, loss in snapshot.losses.items()},
            "rel_l2": _round(snapshot.rel_l2),
            "rough_l2": _round(snapshot.rough_l2),
            "arrays": {name: list(map(_round, _evenly(array, MAX_ARRAY_LENGTH))) for name, array in arrays.items()},
        }
    )


def _round(value: float | None, digits: int = DIGITS) -> float | None:
    rounded = value and float(f"{value:.{digits}g}")
    return value if rounded is None or math.isinf(rounded) else rounded
