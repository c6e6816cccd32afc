import jax
import jax.numpy as jnp
import numpy as np
import pytest
from commands import CASE, case_of

from benchmarks.auditing.check import check_method
from benchmarks.planning.catalog import built_in_methods
from benchmarks.planning.releases import read_releases
from benchmarks.refereeing.compiled import Compiled, Traced
from benchmarks.refereeing.spans import Stretch
from methods.apm import Apm
from methods.causal import Causal
from methods.parts.ansatz import Ansatz
from methods.parts.residuals import FORMS
from methods.parts.scene import Window
from methods.piratenet import PirateNet
from methods.ssbroyden import SsBroyden
from references.cases import load_case
from references.solver.measures import relative_l2
from references.solver.solution import load_reference

GENTLE = load_case(str(CASE))


@pytest.mark.parametrize("name", ["marquardt", *sorted(built_in_methods().keys() - read_releases().keys())])
def test_a_method_keeps_the_contract_across_processes(name):
    findings = check_method(name)
    assert "resuming" in findings, findings
    assert not any(findings.values()), findings


def test_a_marched_network_learns_the_solution_without_compiling_again(float64):
    reference, events = load_reference(GENTLE), []
    method = Compiled(
        Traced(SsBroyden(width=8, depth=2, windows=2, positions=32, added=8), GENTLE.definition.problem, 512)
    )
    jax.monitoring.register_event_duration_secs_listener(lambda event, *_, **__: events.append(event))
    leaves, windows = method.init(0), []
    for index in range(4):
        leaves, info = method.advance(leaves, Stretch(400, index / 4, (index + 1) / 4))
        windows.append(int(info.window))
    assert relative_l2(method.predict(leaves, reference.t, reference.x), reference.u) < 1e-3
    assert windows == [0, 0, 1, 1]
    assert not events


def test_the_seed_sets_the_weights_and_the_points():
    method = Compiled(Traced(Apm(width=4, depth=1, modes=1, positions=8), GENTLE.definition.problem, 8))
    first, second = (
        method.layout.unflatten(method.advance(method.init(seed), Stretch(1, 0, 0.01))[0]) for seed in (0, 1)
    )
    assert (
        np.abs(first.params["params"]["Dense_0"]["kernel"] - second.params["params"]["Dense_0"]["kernel"]).max() > 0.1
    )
    assert (first.batch.points.t != second.batch.points.t)[1:].all()
    assert (first.batch.points.x != second.batch.points.x).all()


@pytest.mark.parametrize("carry_time", [True, False])
def test_a_warm_start_begins_at_the_last_profile_only_if_time_runs_on(carry_time):
    method, x = Apm(width=4, depth=1, carry_time=carry_time), jnp.linspace(-1, 1, 5)[None]
    training = method.training(GENTLE.definition.problem)
    params = jax.jit(lambda key: method.new_params(training, key, jnp.cos))(jax.random.key(0))
    ending, starting = (
        training.field(params, window)(jnp.full((1, 1), 0.3), x)
        for window in (Window(1, 0.2, 0.3), Window(2, 0.3, 0.9))
    )
    assert np.allclose(ending, starting, atol=1e-5) == carry_time


def test_piratenet_starts_from_the_initial_condition():
    method, problem, x = PirateNet(width=128), GENTLE.definition.problem, jnp.linspace(-1, 1, 16)
    u = jax.jit(lambda key: method.predict(problem, method.init(problem, key), jnp.array([0, 0.1]), x))(
        jax.random.key(0)
    )
    assert np.abs(u - problem.initial(x)).max() < 0.02


def test_without_a_warm_start_piratenet_starts_each_window_from_that_window_s_profile():
    method, x = PirateNet(width=128, windows=2, warm_start=False), jnp.linspace(-1, 1, 16)
    training = method.training(GENTLE.definition.problem)

    @jax.jit
    def profiles(key):
        state = training.init(key)
        state = state._replace(params=method.new_params(training, key, lambda x: -jnp.sin(jnp.pi * x)))
        following = training._next_window(state, 0.5)
        return [
            training.field(s.params, s.window)(state.window.end[None, None], x[None])[0, :, 0]
            for s in (state, following)
        ]

    ending, starting = profiles(jax.random.key(0))
    assert np.abs(ending + np.sin(np.pi * x)).max() < 0.1 and np.abs(starting - ending).max() < 0.05


def test_a_wild_network_cannot_spoil_ssbroyden_s_next_window(float64):
    training = SsBroyden().training(GENTLE.definition.problem)
    state = jax.jit(training.init)(jax.random.key(0))
    wild = state._replace(params=jax.tree.map(lambda weights: 1000 * weights, state.params))
    assert max(np.abs(leaf).max() for leaf in jax.tree.leaves(jax.jit(training._next_window)(wild, 0.5).params)) < 5


@pytest.mark.parametrize("form", ["fourth-order", "potential"])
def test_a_method_chooses_its_ansatz_and_its_residual(form):
    class ExactStart(Ansatz):
        def outputs(self, problem, network, tau, t, x):
            return problem.initial(x)[..., None] + t[..., None] * super().outputs(problem, network, tau, t, x)

    class Chosen(Causal):
        def ansatz(self):
            return ExactStart(super().ansatz().embedding)

        def residual(self):
            return FORMS[form]

    method = Compiled(Traced(Chosen(width=4, depth=1, modes=1, positions=8), GENTLE.definition.problem, 8))
    losses = method.advance(method.init(0), Stretch(3, 0, 0.5))[1].losses
    assert losses["initial"] < 1e-12 < losses["equation"] and ("potential" in losses) == (form == "potential")


@pytest.mark.parametrize("boundary", ["periodic", "dirichlet"])
def test_an_exact_start_holds_in_every_window(boundary):
    problem = case_of(equation="u_t = u_xx", boundary=boundary, initial="2 + cos(pi*x)").definition.problem
    method, x = Causal(width=4, depth=1, modes=1, positions=8, windows=3, exact_start=True), np.linspace(-1, 1, 9)
    compiled = Compiled(Traced(method, problem, 9))
    leaves, info = compiled.advance(compiled.init(0), Stretch(30, 0, 1))
    start, before, after, end = compiled.predict(leaves, np.array([0, 2 / 3 - 1e-6, 2 / 3 + 1e-6, 1]), x)
    assert np.allclose(start, problem.initial(x), atol=1e-6) and np.allclose(before, after, atol=1e-4)
    assert info.losses["initial"] < 1e-12 and np.abs(end - after).max() > 1e-3
    assert np.allclose(end[[0, -1]], 1, atol=1e-5) == (boundary == "dirichlet")
