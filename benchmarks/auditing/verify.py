"""`spinodal verify`: rescore saved solutions against a fresh reference, and replay runs from their logs."""

import functools
import math
import random
import tempfile
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console

from benchmarks.console import say
from benchmarks.execution.devices import Device, borrow, find_devices, runs_at_once
from benchmarks.execution.identity import identify
from benchmarks.execution.provenance import library_versions
from benchmarks.execution.supervisor import Failure, supervise
from benchmarks.planning.catalog import find_method, load_method
from benchmarks.planning.job import Job, describe_run, label
from benchmarks.planning.loading import is_maker, lasting_settings, method_path, needs
from benchmarks.planning.settings import entrant
from benchmarks.refereeing.scoring import score, score_elsewhere, yardsticks
from benchmarks.refereeing.spans import tolerance
from references.files import StorageError, read_arrays
from references.inputs import InputError
from references.solver.elsewhere import reference_at
from references.solver.measures import VANISHED, sizes_by_time
from references.solver.solution import fresh_reference
from reports.store.fields import Field, read_field
from reports.store.merging import Result
from reports.store.privacy import is_hidden
from reports.store.record import SOLUTION, Record, Scores

RELATIVE, ABSOLUTE = 1e-6, 1e-9
FACTOR_ELSEWHERE = 5
"""Other rounding sends training down another path, so on other hardware only the size of the error can agree."""
LIMITS = (
    "This cannot prove anyone's clock: that the logged steps fitted the stated time on the stated hardware, "
    "or that no worse seed was left out. Without a replay, it cannot prove that the method made the saved solution."
)

PASSING = frozenset({"ok", "consistent"})
ARITHMETIC = ("jax", "jaxlib", "flax", "optax", "scipy")

_reference = functools.cache(fresh_reference)
_LOADING = threading.Lock()


@dataclass
class Verdict:
    proofs: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    hints: list[str] = field(default_factory=list)
    """What agrees with the claim, and proves little."""

    @property
    def word(self) -> str:
        return "FAIL" if self.faults else "consistent" if self.hints else "ok" if self.proofs else "UNPROVEN"


def verify_runs(
    results: Sequence[Result], files: list[Path], console: Console, sample: int | None, replay: bool
) -> bool:
    chosen = random.sample(list(results), min(sample, len(results))) if sample else results
    on_gpu = replay and any(result.record.hardware.kind == "gpu" for result in chosen)
    files, devices = [find_method(str(path)) for path in files], find_devices("auto" if on_gpu else "cpu")
    words, stop = [], threading.Event()
    for case in {result.record.case for result in chosen}:
        _reference(case)
    with ThreadPoolExecutor(runs_at_once(devices)) as threads:
        try:
            verdicts = threads.map(lambda result: _verify(result, files, devices if replay else [], stop), chosen)
            for result, verdict in zip(chosen, verdicts, strict=True):
                found = "; ".join([*verdict.faults, *verdict.proofs, *verdict.hints, *verdict.gaps])
                say(
                    console,
                    f"{verdict.word}  {label(result.record)}: {found}",
                    None if verdict.word in PASSING else "red",
                )
                words.append(verdict.word)
        finally:
            stop.set()
    consistent = f"{words.count('consistent')} consistent, " if "consistent" in words else ""
    say(console, f"{words.count('ok')} of {len(words)} runs verified, {consistent}{words.count('FAIL')} failed.")
    say(console, LIMITS)
    return PASSING.issuperset(words)


def _verify(result: Result, files: list[Path], devices: list[Device], stop: threading.Event) -> Verdict:
    record, verdict, saved = result.record, Verdict(), None
    verdict.faults += _contradictions(record)
    if record.scores is None:
        verdict.proofs.append(f"it claims no score, since it ended as {record.status}")
        return verdict
    try:
        if (result.folder / SOLUTION).exists():
            saved = read_arrays(result.folder / SOLUTION).get("u", np.zeros(0))
            wrong = _wrong_scores(record, _rescored(record, saved, result.folder))
            verdict.faults += [f"the saved solution does not give its {wrong}"] if wrong else []
            verdict.proofs += [] if wrong else ["rescored"]
        else:
            verdict.gaps.append("no saved solution to rescore")
        if record.is_self_reported:
            verdict.gaps.append("self-reported, so nothing shows how it was made")
        elif devices and not verdict.faults:
            _replay(record, saved, files, devices, stop, verdict)
    except StorageError as error:
        verdict.faults.append(str(error))
    except InputError as error:
        verdict.gaps.append(f"not replayed: {error}")
    return verdict


def _contradictions(record: Record) -> Iterator[str]:
    budget, logged = record.budget, sum(steps for steps, _, _ in record.spans)
    method = record.method
    # Format 1 made its ids from all the settings, paths too, and those are not published.
    can_tell = record.fingerprint or not any(map(is_hidden, method.settings.values()))
    named = describe_run(method, record.case, record.seed, budget, record.hardware, record.fingerprint)
    if (can_tell and named.id != record.id) or any(method.settings.get(k) != v for k, v in method.changed.items()):
        yield "its id does not match its method, settings, case, seed, budget and hardware"
    if not math.isclose(
        yardsticks(_reference(record.case)).held_still, record.yardsticks.held_still, abs_tol=10 * _slack(record)
    ):
        yield "its held-still yardstick is not its case's"
    if record.scores:
        if any(not (0 < steps < 2**31 and 0 <= start <= end <= 1) for steps, start, end in record.spans):
            yield "its log holds an impossible span"
        if record.steps > logged or (record.steps < logged and record.stop_reason == "budget"):
            yield f"it states {record.steps} steps, and its log holds {logged}"
        if logged > (budget.steps or math.inf):
            yield "its log holds more steps than its budget"
        if budget.seconds and record.clocks.train > budget.seconds + tolerance(budget.seconds):
            yield "it trained for longer than its budget"


def _rescored(record: Record, u: np.ndarray, folder: Path | None = None) -> Scores | None:
    reference = _reference(record.case)
    if folder and record.is_self_reported and (field := read_field(folder / SOLUTION)).truth is not None:
        return score_elsewhere(Field(field.grid, field.u, reference_at(record.case, *field.grid)), reference)
    is_grid = u.shape == reference.u.shape and u.dtype.kind == "f"
    # Format 1 had neither.
    is_format_1 = record.fingerprint is None and record.probe_seconds is None and not record.is_self_reported
    problem = record.case_definition.problem
    return score(problem, u.astype(float), reference, as_the_grid_shows=is_format_1) if is_grid else None


def _wrong_scores(record: Record, fresh: Scores | None) -> str:
    """The names of the record's scores that are not these."""
    reference = _reference(record.case)
    if fresh is None or record.scores is None:
        return "scores"
    # Where the solution has all but vanished, the error by time is mostly the reference's own rounding.
    sizes = sizes_by_time(reference.u)
    is_sizeable = sizes >= VANISHED * sizes.max()

    def agrees(name: str, stated: Any, true: Any) -> bool:
        if stated is None or true is None or np.shape(stated) != np.shape(true):
            return stated is true
        if name == "rel_l2_by_time":
            stated, true = np.array(stated)[is_sizeable], np.array(true)[is_sizeable]
        return np.allclose(stated, true, RELATIVE, _slack(record) / (10 if name == "rel_l2" else 1))

    return ", ".join(name for name, stated in record.scores if not agrees(name, stated, getattr(fresh, name)))


def _slack(record: Record) -> float:
    """Two machines' references agree only to their own error, which for a quench is amplified rounding."""
    return max(ABSOLUTE, 10 * _reference(record.case).error)


def _replay(
    record: Record,
    saved: np.ndarray | None,
    files: list[Path],
    devices: list[Device],
    stop: threading.Event,
    verdict: Verdict,
) -> None:
    devices = devices if record.hardware.kind == "gpu" else find_devices("cpu")
    job, is_same_code = _job_today(record, method_path(record, files))
    described = job.run.method
    # A path is another on another machine, and format 1 named a method's own optimizer after the setting.
    lasting = {key for key in record.method.changed if key in described.settings}
    pairs: dict[str, tuple] = {
        "changed": (lasting, set(described.changed)),
        "precision": (record.method.precision, described.precision),
    }
    if described.optimizer == described.settings.get("optimizer") or record.fingerprint:
        pairs["optimizer"] = record.method.optimizer, described.optimizer
    if wrong := [name for name, (stated, true) in pairs.items() if stated != true and is_same_code]:
        verdict.faults.append(f"its settings do not give its {', '.join(wrong)}")
        return
    faults = verdict.faults if is_same_code else verdict.gaps
    excuse = "" if is_same_code else f", but the code has changed: {needs(record)}"
    with (
        tempfile.TemporaryDirectory() as folder,
        Path(folder, "log").open("wb") as log,
        borrow(devices, stop) as device,
    ):
        arguments = {"job": job.model_dump_json(), "spans": record.spans, "solution": str(Path(folder, SOLUTION))}
        if isinstance(failure := supervise("benchmarks.execution.tasks:replay", arguments, device, log, stop), Failure):
            faults.append(f"the replay failed: {failure.cause}{excuse}")
            return
        u = read_arrays(Path(folder, SOLUTION))["u"]
    agrees = not _wrong_scores(record, _rescored(record, u)) if saved is None else np.array_equal(u, saved)
    outcome, support = "the same scores" if saved is None else "the same bits", verdict.proofs
    # A refactor may round differently, so only the very same programs must agree exactly.
    is_same_machine = device.hardware == record.hardware and device.core is not None and _has_same_libraries(record)
    if not agrees and not (is_same_machine and _has_same_programs(record, job)):
        fresh = score(record.case_definition.problem, u, _reference(record.case))
        assert record.scores
        error, claimed = fresh.rel_l2 if fresh else math.inf, record.scores.rel_l2
        agrees, support = claimed / FACTOR_ELSEWHERE <= error <= claimed * FACTOR_ELSEWHERE, verdict.hints
        outcome = f"within {FACTOR_ELSEWHERE}× its error, where bits may differ ({error:.2e} against {claimed:.2e})"
    if agrees:
        support.append(f"replayed to {outcome}")
    else:
        faults.append(f"the replay does not come to {outcome}{excuse}")


def _job_today(record: Record, path: Path) -> tuple[Job, bool]:
    """The run as today's code would make it, and whether that is known to be the code that made it."""
    with _LOADING:
        file = load_method(path)
        method = entrant(file, assigned := lasting_settings(record, file))
    run = describe_run(method, record.case, record.seed, record.budget, record.hardware)
    job = Job(run=run, method_path=path, assigned=assigned)
    if method.version and record.method.version:
        if method.version != record.method.version:
            raise InputError(f"version {record.method.version} made it, and this is {method.version}: {needs(record)}")
        return job, True
    if record.fingerprint and _has_same_libraries(record):
        return job, _has_same_programs(record, job)
    return job, is_maker(file, record)


def _has_same_programs(record: Record, job: Job) -> bool:
    return record.fingerprint is not None and identify([job])[0].run.fingerprint == record.fingerprint


def _has_same_libraries(record: Record) -> bool:
    return all(record.provenance.versions.get(name) == library_versions()[name] for name in ARITHMETIC)
