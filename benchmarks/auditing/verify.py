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

import numpy as np
from rich.console import Console

from benchmarks.console import say
from benchmarks.execution.devices import Device, borrow, find_devices, runs_at_once
from benchmarks.execution.provenance import library_versions
from benchmarks.execution.supervisor import Failure, supervise
from benchmarks.planning.catalog import find_method, load_method
from benchmarks.planning.job import Job, describe_run, label
from benchmarks.planning.loading import method_path
from benchmarks.planning.settings import entrant
from benchmarks.refereeing.scoring import score, yardsticks
from benchmarks.refereeing.spans import tolerance
from references.files import StorageError, read_arrays
from references.inputs import InputError
from references.solver.solution import fresh_reference
from reports.store.merging import Result
from reports.store.record import SOLUTION, Record, Run

# Scores may differ by this much, since two machines' references agree only to about 1e-10.
RELATIVE, ABSOLUTE = 1e-6, 1e-9
FACTOR_ELSEWHERE = 5
"""Other rounding sends training down another path, so on other hardware only the size of the error can agree."""
LIMITS = (
    "This cannot prove anyone's clock: that the logged steps fitted the stated time on the stated hardware, "
    "or that no worse seed was left out. Without a replay, it cannot prove that the method made the saved solution."
)

ARITHMETIC = ("jax", "jaxlib", "flax", "optax", "scipy")

_reference = functools.cache(fresh_reference)
_LOADING = threading.Lock()


@dataclass
class Verdict:
    proofs: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)

    @property
    def word(self) -> str:
        return "FAIL" if self.faults else "ok" if self.proofs else "UNPROVEN"


def verify_runs(
    results: Sequence[Result], files: list[Path], console: Console, sample: int | None, replay: bool
) -> bool:
    chosen = random.sample(list(results), min(sample, len(results))) if sample else results
    files, devices = [find_method(str(path)) for path in files], find_devices("auto")
    words, stop = [], threading.Event()
    for case in {result.record.case for result in chosen}:
        _reference(case)
    with ThreadPoolExecutor(runs_at_once(devices)) as threads:
        try:
            verdicts = threads.map(lambda result: _verify(result, files, devices if replay else [], stop), chosen)
            for result, verdict in zip(chosen, verdicts, strict=True):
                found = "; ".join([*verdict.faults, *verdict.proofs, *verdict.gaps])
                say(
                    console, f"{verdict.word}  {label(result.record)}: {found}", None if verdict.word == "ok" else "red"
                )
                words.append(verdict.word)
        finally:
            stop.set()
    say(console, f"{words.count('ok')} of {len(words)} runs verified, {words.count('FAIL')} failed.")
    say(console, LIMITS)
    return set(words) == {"ok"}


def _verify(result: Result, files: list[Path], devices: list[Device], stop: threading.Event) -> Verdict:
    record, verdict, saved = result.record, Verdict(), None
    verdict.faults += _contradictions(record)
    if record.scores is None:
        verdict.proofs.append(f"it claims no score, since it ended as {record.status}")
        return verdict
    try:
        if (result.folder / SOLUTION).exists():
            saved = read_arrays(result.folder / SOLUTION).get("u", np.zeros(0))
            wrong = _wrong_scores(record, saved)
            verdict.faults += [f"the saved solution does not give its {wrong}"] if wrong else []
            verdict.proofs += [] if wrong else ["rescored"]
        else:
            verdict.gaps.append("no saved solution to rescore")
        if devices and not verdict.faults:
            _replay(record, saved, files, devices, stop, verdict)
    except StorageError as error:
        verdict.faults.append(str(error))
    except InputError as error:
        verdict.gaps.append(f"not replayed: {error}")
    return verdict


def _contradictions(record: Record) -> Iterator[str]:
    budget, logged = record.budget, sum(steps for steps, _, _ in record.spans)
    if describe_run(record.method, record.case, record.seed, budget, record.hardware).id != record.id:
        yield "its id does not match its method, settings, case, seed, budget and hardware"
    if not math.isclose(yardsticks(_reference(record.case)).held_still, record.yardsticks.held_still, abs_tol=1e-8):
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


def _wrong_scores(record: Record, u: np.ndarray) -> str:
    """The names of the record's scores that are not those of u."""
    reference = _reference(record.case)
    is_grid = u.shape == reference.u.shape and u.dtype.kind == "f"
    fresh = score(record.case_definition.problem, u.astype(float), reference) if is_grid else None
    if fresh is None or record.scores is None:
        return "scores"
    return ", ".join(
        name
        for (name, stated), (_, true) in zip(record.scores, fresh, strict=True)
        if np.shape(stated) != np.shape(true)
        or not np.allclose(stated, true, RELATIVE, ABSOLUTE / 10 if name == "rel_l2" else ABSOLUTE)
    )


def _replay(
    record: Record,
    saved: np.ndarray | None,
    files: list[Path],
    devices: list[Device],
    stop: threading.Event,
    verdict: Verdict,
) -> None:
    path = method_path(record, files)
    devices = devices if record.hardware.kind == "gpu" else find_devices("cpu")
    job = Job(run=Run(**{name: getattr(record, name) for name in Run.model_fields}), method_path=path)
    with _LOADING:
        described = entrant(load_method(path), record.method.settings)
    if wrong := [
        name
        for name in ("changed", "optimizer", "precision")
        if getattr(described, name) != getattr(record.method, name)
    ]:
        verdict.faults.append(f"its settings do not give its {', '.join(wrong)}")
        return
    with (
        tempfile.TemporaryDirectory() as folder,
        Path(folder, "log").open("wb") as log,
        borrow(devices, stop) as device,
    ):
        arguments = {"job": job.model_dump_json(), "spans": record.spans, "solution": str(Path(folder, SOLUTION))}
        if isinstance(failure := supervise("benchmarks.execution.tasks:replay", arguments, device, log, stop), Failure):
            verdict.faults.append(f"the replay failed: {failure.cause}")
            return
        u = read_arrays(Path(folder, SOLUTION))["u"]
    same_libraries = all(record.provenance.versions.get(name) == library_versions()[name] for name in ARITHMETIC)
    if device.hardware == record.hardware and device.core is not None and same_libraries:
        agrees = not _wrong_scores(record, u) if saved is None else np.array_equal(u, saved)
        outcome = "the same scores" if saved is None else "the same bits"
    else:
        fresh = score(record.case_definition.problem, u, _reference(record.case))
        assert record.scores
        error, stated = fresh.rel_l2 if fresh else math.inf, record.scores.rel_l2
        agrees = stated / FACTOR_ELSEWHERE <= error <= stated * FACTOR_ELSEWHERE
        outcome = f"within {FACTOR_ELSEWHERE}× its error, where bits may differ ({error:.2e} against {stated:.2e})"
    if agrees:
        verdict.proofs.append(f"replayed to {outcome}")
    else:
        verdict.faults.append(f"the replay does not come to {outcome}")
