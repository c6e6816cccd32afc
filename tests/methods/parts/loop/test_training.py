import jax
import jax.numpy as jnp
import numpy as np
import pytest
from commands import CASE

from benchmarks.auditing.check import check_method
from benchmarks.planning.catalog import built_in_methods
from benchmarks.refereeing.compiled import Compiled, Lowered
from benchmarks.refereeing.spans import Stretch
from methods.apm import Apm
from methods.parts.scene import Window
from methods.piratenet import PirateNet
from methods.ssbroyden import SsBroyden
from references.cases import load_case
from references.solver.measures import relative_l2
from references.solver.solution import load_reference

GENTLE = load_case(str(CASE))


@pytest.mark.parametrize("name", built_in_methods())
def test_every_method_keeps_the_contract(name):
    findings = check_method(name)
    assert "resuming" in findings, findings
    assert not any(findings.values()), findings


def test_a_marched_network_learns_the_solution_without_compiling_again(float64):
    reference, events = load_reference(GENTLE), []
    method = Compiled(
        Lowered(SsBroyden(width=8, depth=2, windows=2, positions=32, added=8), GENTLE.definition.problem, 512)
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
    method = Compiled(Lowered(Apm(width=4, depth=1, modes=1, positions=8), GENTLE.definition.problem, 8))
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
    params = jax.jit(lambda key: method.new_params(training, key))(jax.random.key(0))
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
