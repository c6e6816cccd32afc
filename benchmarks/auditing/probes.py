"""The trials of `spinodal check`, each in a fresh worker process."""

import math
import sys
import time
from pathlib import Path

import jax
import numpy as np

from benchmarks.auditing.check import (
    LOSS_RISE,
    LOSS_STEPS,
    MOST_SECONDS_A_STEP,
    POSITIONS,
    SLOWEST_PREDICTION_SECONDS,
    SLOWEST_TRACE_SECONDS,
    TIMES,
    Findings,
)
from benchmarks.execution.worker import Send
from benchmarks.planning.job import Job
from benchmarks.planning.loading import prepare
from benchmarks.refereeing.compiled import Compiled, Leaves, Traced
from benchmarks.refereeing.fingerprint import calls_back, program_text
from benchmarks.refereeing.spans import Stretch
from methods.parts.interface import Stop
from references.files import read_arrays, write_arrays
from references.problem import Problem

SPANS = [Stretch(1, 0, 0.05), Stretch(7, 0.05, 0.4), Stretch(12, 0.4, 1)]
EARLY = 0.01
"""A share of the budget that is past any warm-up, and within the first window."""
LOSS_SECONDS = 4


def first_process(send: Send, job: str, folder: str) -> Findings:
    method, problem, trace_seconds = _compile(send, job, validate=True)
    has_callbacks, compilations = calls_back(program_text(method.traced)), []
    jax.monitoring.register_event_duration_secs_listener(lambda event, *_, **__: compilations.append(event))
    leaves, seconds, steps_kept = method.init(0), 0.0, True
    start = _predict(method, problem, leaves)
    for index, span in enumerate(SPANS):
        send(doing="training")
        write_arrays(Path(folder, f"before{index}.npz"), method.layout.named(leaves))
        started = time.process_time()
        leaves, info = method.advance(leaves, span)
        seconds, info = seconds + time.process_time() - started, jax.device_get(info)
        steps_kept &= bool(info.steps == span.steps or (info.steps < span.steps and info.stop != Stop.RUNNING))
    started = time.process_time()
    u = _predict(method, problem, leaves)
    predict_seconds, step_seconds = time.process_time() - started, seconds / sum(span.steps for span in SPANS)
    write_arrays(Path(folder, "end.npz"), method.layout.named(leaves))
    write_arrays(Path(folder, "u.npz"), {"u": u})
    other_seed = _predict(method, problem, _train(send, method, method.init(1), SPANS))
    send(doing="training")
    first, later = early_losses(method, min(LOSS_STEPS, LOSS_SECONDS / max(step_seconds, 1e-9)))

    def fault(holds: object, text: str) -> str | None:
        return None if holds else text

    return {
        "no reference solver": fault("references.solver.spectral" not in sys.modules, "it loads the reference solver"),
        "shapes, and running at all": None,
        "finite values": fault(
            np.isfinite(u).all() and math.isfinite(info.losses["total"]), "u or the loss is not finite"
        ),
        "training": fault(not _same(start, u), "training does not change the prediction"),
        "falling loss": fault(
            not later - first > (LOSS_RISE - 1) * abs(first),
            f"the loss rises from {first:.3g} to {later:.3g}: is a sign wrong, or the rate too high?",
        ),
        "seeds": fault(not _same(u, other_seed), "seeds 0 and 1 give the same result: draw from the key"),
        "budget": fault(steps_kept, "Info.steps is not the span's number of steps")
        or fault(step_seconds < MOST_SECONDS_A_STEP, f"a step takes {step_seconds:.1f} s, too long to keep a budget"),
        "no host callbacks": fault(not has_callbacks, "it calls back to Python"),
        "no recompiling": fault(not any("compile" in event for event in compilations), "it compiles while it runs"),
        "no work off the clock": fault(trace_seconds < SLOWEST_TRACE_SECONDS, f"tracing takes {trace_seconds:.0f} s")
        or fault(
            predict_seconds < SLOWEST_PREDICTION_SECONDS, f"predicting {TIMES} times takes {predict_seconds:.2f} s"
        ),
    }


def second_process(send: Send, job: str, folder: str) -> Findings:
    method, problem, _ = _compile(send, job, validate=False)
    end, u = read_arrays(Path(folder, "end.npz")), read_arrays(Path(folder, "u.npz"))["u"]

    def ends_alike(leaves: Leaves, spans: list[Stretch]) -> bool:
        leaves = _train(send, method, leaves, spans)
        return all(map(_same, method.layout.named(leaves).values(), end.values())) and _same(
            _predict(method, problem, leaves), u
        )

    resumes = ends_alike(method.layout.restored(read_arrays(Path(folder, "before2.npz"))), SPANS[2:])
    repeats = ends_alike(method.init(0), SPANS)
    return {
        "determinism": None if repeats else "the same seed gives other bits in another process: draw only from the key",
        "resuming": None if resumes else "a resumed run ends differently: keep all that changes in the state",
    }


def early_losses(method: Compiled, steps: float) -> tuple[float, float]:
    """The first loss, and the least in the later half of about this many steps, with all schedules held."""
    leaves, losses = method.init(0), []
    for count in [1, *[max(1, round(steps / 10))] * 10]:
        leaves, info = method.advance(leaves, Stretch(count, EARLY, EARLY))
        losses.append(float(info.losses["total"]))
    return losses[0], min(losses[6:])


def _compile(send: Send, job: str, validate: bool) -> tuple[Compiled, Problem, float]:
    parsed = Job.model_validate_json(job)
    method, problem = prepare(parsed).method, parsed.run.case_definition.problem
    if validate:
        method.validate(problem)
    send(doing="tracing")
    started = time.perf_counter()
    traced = Traced(method, problem, POSITIONS)
    trace_seconds = time.perf_counter() - started
    send(doing="compiling")
    return Compiled(traced), problem, trace_seconds


def _train(send: Send, method: Compiled, leaves: Leaves, spans: list[Stretch]) -> Leaves:
    for span in spans:
        send(doing="training")
        leaves, _ = method.advance(leaves, span)
    return leaves


def _predict(method: Compiled, problem: Problem, leaves: Leaves) -> np.ndarray:
    x = np.linspace(*problem.domain, POSITIONS, endpoint=False)
    return method.predict(leaves, np.linspace(0, problem.end_time, TIMES), x)


def _same(first: np.ndarray, second: np.ndarray) -> bool:
    return first.tobytes() == second.tobytes()
