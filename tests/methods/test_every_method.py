"""What holds of each built-in method."""

import functools
import itertools
import re

import jax
import numpy as np
import pytest
from commands import CASE, case_of
from jax.interpreters.partial_eval import dce_jaxpr

from benchmarks.planning.catalog import built_in_methods, load_method
from benchmarks.planning.settings import adjustable, build, defaults_of, settings_of
from benchmarks.refereeing.compiled import Compiled, Traced
from benchmarks.refereeing.spans import Stretch
from methods.parts.interface import Span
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
        traced = Traced(method, PROBLEM, 8)
        texts = [
            part.lower(lowering_platforms=("cuda",)).as_text() for part in (traced.init, traced.advance, traced.predict)
        ]
    assert not any(word in text for text in texts for word in ("lapack", "callback", "stablehlo.case"))
    assert "stablehlo.while" in texts[1]


@pytest.mark.parametrize("name", built_in_methods())
def test_every_setting_that_is_listed_reaches_the_program(name):
    file, dead = method_file(name), []
    small = within(file, {"width": 4, "depth": 1, "modes": 2, "optimizer": "adam", "form": "potential"})
    traced = functools.cache(lambda items: program(file, dict(items)))
    for key in adjustable(file):
        base = adjustable(file) | small | within(file, ENABLED_BY.get(key, {}))
        changed = base | {key: another(settings_of(file)[key], base[key])}
        dead += [key] if traced(tuple(base.items())) == traced(tuple(changed.items())) else []
    assert not dead


@pytest.mark.parametrize("name", built_in_methods())
def test_it_learns(name):
    file, reference = method_file(name), load_reference(LIVELY)
    method, steps = (
        (file.kind(modes=16), 60)
        if name == "gauss-newton"
        else (build(file, within(file, SMALL | {"time_scale": 1})), 4000)
    )
    with jax.enable_x64(method.precision == "float64"):
        compiled = Compiled(Traced(method, LIVELY.definition.problem, len(reference.x)))
        leaves, _ = compiled.advance(compiled.init(0), Stretch(steps, 0, 1))
        u = compiled.predict(leaves, reference.t[::20], reference.x)
    assert relative_l2(u, reference.u[::20]) < relative_l2(reference.u[:1], reference.u[::20]) / 3


KINDS = {
    "plane": {"equation": "allen-cahn", "alpha": 0.1, "kappa": 1, "domain": [[0, 1], [0, 2]], "initial": "noise(2, 0)"},
    "box": GENTLE.model_dump() | {"domain": [[0, 1], [0, 2]], "boundary": "no-flux", "initial": "abs(x - y)"},
    "fixed": {"equation": "u_t = u_xx - u*u_x + t*x", "boundary": "dirichlet", "initial": "max(x, 0)"},
}


@pytest.mark.parametrize("name", sorted(built_in_methods().keys() - {"gauss-newton"}))
def test_it_traces_on_every_kind_of_problem(name):
    file = method_file(name)
    method = build(file, within(file, {"width": 4, "depth": 1, "precision": "float32"}))
    for keys in KINDS.values():
        problem = case_of(**keys).definition.problem
        (u,) = jax.tree.leaves(Traced(method, problem, *(5, 7)[: problem.dimensions]).predict.out_info)
        assert u.shape == (3, 5, 7)[: 1 + problem.dimensions] and method.objection(problem) is None


def test_each_rung_of_the_ladder_changes_one_thing():
    def changes(lower, upper):
        below, above = defaults_of(method_file(lower)), defaults_of(method_file(upper))
        return {key for key in below if above[key] != below[key]}

    assert list(itertools.starmap(changes, itertools.pairwise(LADDER))) == [
        {"windows"}, {"form", "equation_weight"}, {"equation_weight"}, set(),
    ]  # fmt: skip
