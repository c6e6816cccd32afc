"""`spinodal run --debug`: training in the calling process. Nothing is saved, so nothing is ranked or reused."""

import functools
import math
import time
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from rich.console import Console

from benchmarks.console import say
from benchmarks.planning.catalog import load_method
from benchmarks.planning.job import Job, label
from benchmarks.planning.settings import build, defaults_of
from benchmarks.planning.tracebacks import own_traceback
from benchmarks.refereeing.compiled import Layout
from benchmarks.refereeing.scoring import score
from benchmarks.refereeing.spans import Stretch, next_span
from methods.parts.interface import Info, Method, PyTree, Span, Stop
from references.solver.solution import load_reference

Advance = Callable[[PyTree, Span], tuple[PyTree, Info]]


def debug(job: Job, console: Console) -> bool:
    """Whether the run came to a score. The method's errors are raised as they are, for any debugger to catch."""
    say(console, f"Debugging {label(job.run)}. This run is not saved or ranked.", "bold")
    if job.fault:
        say(console, f"skipped: {job.fault.cause}")
        return True
    file = load_method(job.method_path)
    method = build(file, defaults_of(file) | job.assigned)
    with file.imports, jax.enable_x64(method.precision == "float64"), jax.default_matmul_precision("highest"):
        return _train(method, job, console)


def _train(method: Method, job: Job, console: Console) -> bool:
    problem = job.run.case_definition.problem
    method.validate(problem)
    advance = jax.jit(functools.partial(method.advance, problem))
    state = jax.jit(functools.partial(method.init, problem))(jax.random.key(job.run.seed))
    layout, spans, spent, step_seconds = Layout(state), list[Stretch](), 0.0, 0.0
    while stretch := next_span(job.run.budget, spans, spent, step_seconds):
        started = time.process_time()
        after, info = jax.block_until_ready(advance(state, _span(stretch)))
        # The first spans may compile, and a pause at a breakpoint uses no processor time.
        step_seconds = (time.process_time() - started) / stretch.steps if len(spans) > 1 else 0
        spent += step_seconds * stretch.steps
        spans.append(stretch)
        layout.flatten(after)
        losses = ", ".join(f"{name} {float(loss):.3g}" for name, loss in info.losses.items())
        say(console, f"step {sum(span.steps for span in spans)}, window {int(info.window)}: {losses}")
        if not math.isfinite(info.losses["total"]):
            _explain_nan(advance, state, stretch, console)
            return False
        state = after
        if info.stop != Stop.RUNNING:
            say(console, f"The method stops: {Stop(int(info.stop)).name.lower()}.")
            break
    reference = load_reference(job.run.case)
    u = jax.jit(functools.partial(method.predict, problem))(state, *map(jnp.asarray, reference.grid.values()))
    if u.shape != reference.u.shape:
        say(console, f"predict must give u of shape {reference.u.shape}, not {u.shape}", "red")
        return False
    scores = score(problem, np.asarray(u, float), reference)
    say(console, f"error {scores.rel_l2:.2e}" if scores else "The prediction is not finite.")
    return scores is not None


def _span(stretch: Stretch) -> Span:
    return Span(jnp.array(stretch.steps, int), jnp.array(stretch.start, float), jnp.array(stretch.end, float))


def _explain_nan(advance: Advance, state: PyTree, stretch: Stretch, console: Console) -> None:
    """Finds the step, and takes it and the one before it again, an operation at a time."""
    width, steps = (stretch.end - stretch.start) / stretch.steps, []
    for index in range(stretch.steps):
        steps.append((state, _span(Stretch(1, stretch.start + index * width, stretch.start + (index + 1) * width))))
        state, info = advance(*steps[-1])
        del steps[:-2]
        if not math.isfinite(info.losses["total"]):
            break
    say(console, "The loss is not finite. Looking for the first operation that gives NaN or infinity.", "red")
    try:
        with jax.disable_jit(), jax.debug_nans(True), jax.debug_infs(True):
            for step in steps:
                advance(*step)
    except FloatingPointError as error:
        for line in own_traceback(error):
            say(console, line)
