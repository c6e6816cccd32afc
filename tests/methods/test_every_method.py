"""What holds of each built-in method."""

import functools
import itertools
import re

import jax
import numpy as np
import pytest
from commands import CASE, case_of
from jax.interpreters.partial_eval import dce_jaxpr

from benchmarks.auditing.check import LOSS_STEPS
from benchmarks.auditing.probes import early_losses
from benchmarks.planning.catalog import built_in_methods, load_method
from benchmarks.planning.settings import adjustable, build, defaults_of, settings_of
from benchmarks.refereeing.compiled import Compiled, Traced
from benchmarks.refereeing.spans import Stretch
from methods.parts.interface import Span
from methods.parts.pinn import Pinn
from references.cases import Case, load_case
from references.solver.measures import relative_l2
from references.solver.solution import load_reference

GENTLE = load_case(str(CASE)).definition
PROBLEM = GENTLE.problem
LIVELY = Case("lively", GENTLE.model_validate(GENTLE.model_dump() | {"alpha": 0.3}))
LADDER = ["causal", "causal-marching", "causal-potential", "causal-adaptive", "apm"]
# These settings matter only beside others.
ENABLED_BY = {
    "adam_share": {"optimizer": "adam-lbfgs"},
    "periodic_weight": {"modes": 0},
    "mode_damping": {"modes": 3},
    "potential_weight": {"form": "potential"},
    "first_effort": {"windows": 2},
    "warm_start": {"windows": 2},
    "carry_time": {"windows": 2, "warm_start": True},
    "lbfgs_hold": {"optimizer": "adam-lbfgs"},
    "stage_share": {"stages": 2},
    "converged": {"stages": 2},
}
SMALL = {
    "width": 12,
    "depth": 2,
    "modes": 2,
    "positions": 24,
    "added": 8,
    "times": 6,
    "points": 128,
    "initial_points": 32,
}


def method_file(name):
    return load_method(built_in_methods()[name])


def within(file, settings):
    return {key: value for key, value in settings.items() if key in adjustable(file)}


def program(file, settings):
    """Without what nothing uses."""
    method = build(file, settings)
    with jax.enable_x64(method.precision == "float64"):
        key, span = jax.random.key(0), Span(1, 0.0, 1.0)
        traced = jax.make_jaxpr(lambda key, span: method.advance(PROBLEM, method.init(PROBLEM, key), span))(key, span)
        used, _ = dce_jaxpr(traced.jaxpr, [True] * len(traced.out_avals))
    return re.sub(r"0x[0-9a-f]+", "", str(used)) + str([np.sum(constant) for constant in traced.consts])


def another(setting, value):
    if setting.choices:
        return next(choice for choice in setting.choices if choice != value)
    if isinstance(value, bool):
        return not value
    return value + 1 if isinstance(value, int) else 0.75 * value if value else 2 if "decay" in setting.name else 0.3


@pytest.mark.parametrize("name", built_in_methods())
def test_it_lowers_for_cuda_with_few_branches(name):
    method = method_file(name).kind()
    with jax.enable_x64(method.precision == "float64"):
        text = Traced(method, PROBLEM, 8).advance.lower(lowering_platforms=("cuda",)).as_text()
    assert not any(word in text for word in ("lapack", "callback", "stablehlo.case"))
    assert "stablehlo.while" in text


def parts_of(file, settings):
    method = build(file, settings)
    parts = vars(method.training(PROBLEM)) if isinstance(method, Pinn) else {}
    return {name: re.sub(r"0x[0-9a-f]+", "", repr(part)) for name, part in parts.items() if name != "new_params"}


@functools.cache
def trials():
    """For each method: its settings, and those with one changed. Tracing is slow, so a change that reaches parts of the
    same kinds in several methods is tried in the first of them.
    """
    found, seen = {}, set()
    for name in built_in_methods():
        file, found[name] = method_file(name), {}
        small = within(file, {"width": 4, "depth": 1, "modes": 2, "optimizer": "adam", "form": "potential"})
        for key in adjustable(file):
            base = adjustable(file) | small | within(file, ENABLED_BY.get(key, {}))
            changed = base | {key: another(settings_of(file)[key], base[key])}
            before, after = parts_of(file, base), parts_of(file, changed)
            reached = {part: re.findall(r"(\w+)\(", text) for part, text in before.items() if after[part] != text}
            if (kind := (key, str(reached or name))) not in seen:
                seen.add(kind)
                found[name][key] = tuple(base.items()), tuple(changed.items())
    return found


@pytest.mark.parametrize("name", built_in_methods())
def test_every_setting_that_is_listed_reaches_the_program(name):
    traced = functools.cache(lambda items: program(method_file(name), dict(items)))
    assert not [key for key, (base, changed) in trials()[name].items() if traced(base) == traced(changed)]


@pytest.mark.parametrize("name", built_in_methods())
def test_it_learns_and_its_seed_and_state_decide_all(name):
    file, reference = method_file(name), load_reference(LIVELY)
    small = {"modes": 16} if name == "gauss-newton" else within(file, SMALL | {"time_scale": 1})
    method = build(file, small)
    steps = 100 if method.optimizer in ("lm", "levenberg-marquardt") else 4000
    with jax.enable_x64(method.precision == "float64"):
        compiled = Compiled(Traced(method, LIVELY.definition.problem, len(reference.x)))

        def after(leaves, *stretches):
            for stretch in stretches:
                leaves, _ = compiled.advance(leaves, stretch)
            return compiled.predict(leaves, reference.t[::20], reference.x)

        u, first, second = after(compiled.init(0), Stretch(steps, 0, 1)), Stretch(4, 0, 0.4), Stretch(6, 0.4, 1)
        saved = compiled.layout.named(compiled.advance(compiled.init(0), first)[0])
        resumed = after(compiled.layout.restored(saved), second)
        whole, other = (after(compiled.init(seed), first, second) for seed in (0, 1))
        first_loss, later_loss = early_losses(compiled, LOSS_STEPS)
    assert later_loss < first_loss
    assert relative_l2(u, reference.u[::20]) < relative_l2(reference.u[:1], reference.u[::20]) / 3
    assert np.array_equal(resumed, whole) and not np.array_equal(whole, other)


KINDS = {
    "plane": {"equation": "allen-cahn", "alpha": 0.1, "kappa": 1, "domain": [[0, 1], [0, 2]], "initial": "noise(2, 0)"},
    "box": GENTLE.model_dump() | {"domain": [[0, 1], [0, 2]], "boundary": "no-flux", "initial": "abs(x - y)"},
    "fixed": {"equation": "u_t = u_xx - u*u_x + t*x", "boundary": "dirichlet", "initial": "max(x, 0)"},
}
TAKEN = dict.fromkeys(["gauss-newton", "fd-pinn", "pino"], ()) | dict.fromkeys(["cpinn", "vpinn"], ("fixed",))


@pytest.mark.parametrize("name", built_in_methods())
def test_it_traces_on_every_kind_of_problem_that_it_takes(name):
    file = method_file(name)
    method = build(file, within(file, {"width": 4, "depth": 1, "precision": "float32"}))
    for kind, keys in KINDS.items():
        problem = case_of(**keys).definition.problem
        assert (method.objection(problem) is None) == (kind in TAKEN.get(name, KINDS))
        if method.objection(problem) is None:
            (u,) = jax.tree.leaves(Traced(method, problem, *(5, 7)[: problem.dimensions]).predict.out_info)
            assert u.shape == (3, 5, 7)[: 1 + problem.dimensions]


def test_each_rung_of_the_ladder_changes_one_thing():
    def changes(lower, upper):
        below, above = defaults_of(method_file(lower)), defaults_of(method_file(upper))
        return {key for key in below if above[key] != below[key]}

    assert list(itertools.starmap(changes, itertools.pairwise(LADDER))) == [
        {"windows"}, {"form", "equation_weight"}, {"equation_weight"}, set(),
    ]  # fmt: skip
