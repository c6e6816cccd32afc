"""`gauss-newton`: its mathematics against independent formulas, and its behaviour under a budget."""

import dataclasses
import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from commands import cahn_hilliard
from numpy.testing import assert_allclose

from methods.gauss_newton import GaussNewton
from methods.parts.interface import Span, Stop
from methods.parts.least_squares import marquardt, network, pacing
from methods.parts.least_squares.archive import Archive
from methods.parts.least_squares.objective import Fit
from methods.parts.least_squares.times import Times
from references.solver import spectral
from references.solver.measures import relative_l2

pytestmark = pytest.mark.usefixtures("float64")

PROBLEM = cahn_hilliard(0.01, 0.3, "0.1 + 0.8*sin(2*pi*x/3) + 0.2*cos(4*pi*x/3 + 1)", (1.0, 4.0), 0.8)
TINY = GaussNewton(width=3, modes=5, times=3, oversampling=8, mass_weight=2).sweeps(PROBLEM).objective
LENGTH = 0.01


def written_out(weights, angle):
    """The network at one angle, as its docstring states it."""
    for logits, centres, log_widths in weights["hidden"]:
        r, phase = jnp.exp(-jnp.exp(log_widths)), angle - centres
        angle += jax.nn.softmax(logits) @ (2 * jnp.arctan2(r * jnp.sin(phase), 1 - r * jnp.cos(phase)))
    phases = np.arange(weights["output"].shape[1] // 2) * angle
    return weights["output"] @ jnp.concatenate([jnp.cos(phases), jnp.sin(phases)]), angle


def slope(function):
    return lambda at: jax.jvp(function, (at,), (jnp.ones_like(at),))[1]


def shifted(weights, flat):
    """Weights moved by a vector in the order of the Jacobian's columns."""
    output, hidden = flat[: -weights["hidden"].size], flat[-weights["hidden"].size :]
    return {
        "hidden": weights["hidden"] + hidden.reshape(weights["hidden"].shape),
        "output": jnp.asarray(weights["output"]).at[1:].add(output.reshape(TINY.times.degree, -1)),
    }


@functools.cache
def sample():
    """A random network with its points, its residuals, and their Jacobian as factors and as a matrix."""
    random = np.random.default_rng(0)
    hidden = 0.3 * random.normal(size=(2, 3, 3)) + [[0, 0, 0], [0, 2, 4], [0.3, 0.3, 0.3]]
    weights = {"hidden": hidden, "output": 0.1 * random.normal(size=(4, 10))}
    angles, found = jax.jit(network.unwarp)(hidden, TINY.s, TINY.s)
    assert found
    fit = Fit(weights, angles, jax.jit(TINY.initial)(angles))
    residuals, jacobian = jax.jit(TINY.linearised)(fit, LENGTH)
    rows = jax.jit(jax.vmap(jacobian.transposed_times))(np.eye(residuals.size).reshape(-1, *residuals.shape))
    return fit, np.asarray(residuals), jacobian, np.asarray(rows)


def test_the_network_is_its_formula_and_the_points_are_even_in_its_coordinate():
    fit = sample()[0]
    expected, s = jax.jit(jax.vmap(written_out, (None, 0)))(fit.weights, fit.angles)
    apply = jax.jit(network.WarpedFourierNet(width=3, depth=2, modes=5, outputs=4).apply)
    assert_allclose(apply({"params": fit.weights}, fit.angles), expected, atol=1e-13)
    assert_allclose(apply({"params": fit.weights}, fit.angles + 2 * np.pi), expected, atol=1e-13)
    assert_allclose(s, TINY.s, atol=1e-13)


def test_residuals_and_jacobian_agree_with_automatic_differentiation():
    fit, residuals, _, rows = sample()
    turn = 2 * np.pi / PROBLEM.length
    shares = 1 / jax.jit(jax.vmap(slope(lambda angle: written_out(fit.weights, angle)[1])))(fit.angles) / 40

    def plainly(flat):
        def u(x):
            return written_out(shifted(fit.weights, flat), turn * x)[0][1:]

        def at(x, start):
            phi_xx = slope(slope(lambda x: u(x) ** 3 - u(x) - PROBLEM.alpha * slope(slope(u))(x)))(x)
            return TINY.times.slopes[1:] @ jnp.append(start, u(x)) - LENGTH * PROBLEM.kappa * phi_xx

        values = jax.vmap(at, out_axes=1)(fit.angles / turn, fit.profile)
        return (values * jnp.sqrt(shares) + 2 * (values @ shares)[:, None] / np.sqrt(40)).ravel()

    move = np.random.default_rng(1).normal(size=rows.shape[1])
    expected, change = jax.jit(lambda move: jax.jvp(plainly, (0 * move,), (move,)))(move)
    assert_allclose(residuals.ravel(), expected, atol=1e-12)
    assert_allclose(rows @ move, change, atol=1e-11)


def test_the_gram_matrix_from_the_factors_is_the_dense_product():
    _, _, jacobian, rows = sample()
    assert_allclose(jax.jit(type(jacobian).gram)(jacobian), rows.T @ rows, atol=1e-11)


def test_the_direction_solves_the_damped_normal_equations():
    fit, residuals, jacobian, rows = sample()
    loss, log_widths = np.sum(residuals**2), fit.weights["hidden"][:, 2]
    room = log_widths - np.log(marquardt.NARROWEST * 2 * np.pi / 40)
    on_hidden = np.stack([room**0, np.minimum(np.exp(log_widths), 1) ** -2, 1 + room**-2], axis=1)
    damping = 3 * np.append(np.full(30, marquardt.OUTPUT_DAMPING * min(loss, 1)), 2 * loss * on_hidden)
    expected = np.linalg.solve(rows.T @ rows + np.diag(damping), -rows.T @ residuals.ravel())
    step = jax.jit(marquardt.direction)(jacobian, residuals, fit.weights["hidden"], 3.0, 2.0)
    assert_allclose(np.append(step["output"], step["hidden"]), expected, atol=1e-8)


def test_the_refit_keeps_the_function_in_place_when_the_hidden_layers_move():
    """The outputs' part of the step cancels the hidden part to first order. A straight step errs at second."""
    objective = dataclasses.replace(TINY, modes=48, positions=144)
    hidden, move = sample()[0].weights["hidden"], 0.05 * np.random.default_rng(2).normal(size=(2, 3, 3))

    @jax.jit
    def errors():
        angles, _ = network.unwarp(hidden, objective.s, jnp.asarray(objective.s))
        profile = objective.initial(angles)
        weights = {"hidden": hidden, "output": objective.projected(jnp.stack([profile] * 4))}

        def outputs(weights, angles=angles):
            return network.readout(weights["output"], network.trace(weights["hidden"], angles).s)

        drift = jax.jvp(outputs, (weights,), ({"hidden": move, "output": 0 * weights["output"]},))[1]
        step = {"hidden": move, "output": -objective.projected(drift)}
        straight = jax.tree.map(jnp.add, weights, step)
        step["output"] = step["output"][1:]
        fit, change, found = marquardt.moved(objective, Fit(weights, angles, profile), step, objective.initial)
        return jnp.abs(outputs(straight) - profile).max(), jnp.abs(outputs(fit.weights) - profile).max(), change, found

    straight, refitted, change, found = errors()
    assert found and straight > 1e-4 and refitted < 1e-10 and change < 1e-10


def test_times_are_radau_points_and_exact_for_polynomials():
    assert_allclose(Times(3).nodes, [0, (4 - 6**0.5) / 10, (4 + 6**0.5) / 10, 1], atol=1e-14)
    times, cubic = Times(3), np.polynomial.Polynomial([1, -2, 3, 5])
    values = cubic(times.nodes)
    assert_allclose(times.slopes @ values, cubic.deriv()(times.nodes), atol=1e-12)
    assert_allclose(times.shortened(jnp.array(0.3)) @ values, cubic(0.3 * times.nodes), atol=1e-12)
    assert_allclose(times.continued(jnp.array(2.0)) @ values, 7 + 19 * 2 * times.nodes, atol=1e-11)


SETTLED = pacing.Evidence(steps=2, accepted=True, change=1e-7, residual=1e-4, time_error=1e-6, space_error=0.0)


@pytest.mark.parametrize(
    ("seen", "least_ratio", "outcome", "ratio"),
    [
        pytest.param({}, 0, "finished", 0.9, id="on target"),
        pytest.param({"time_error": 1e-6 / 16}, 0, "finished", 1.8, id="accurate, so the next is longer"),
        pytest.param({"time_error": 0.0}, 0, "finished", 3, id="but no longer than the longest"),
        pytest.param({"time_error": 16e-6}, 0, "retry", 1 / 8**0.5, id="too long"),
        pytest.param({"time_error": 16e-6}, 0.4, "retry", 0.4, id="too long, in some hurry"),
        pytest.param({"time_error": 16e-6}, 1, "finished", 0.45, id="too long, with no time to retry"),
        pytest.param({"time_error": 1e-4, "space_error": 1e-3}, 0, "finished", 0.9, id="limited by space"),
        pytest.param({"change": 1e-5}, 0, "going", None, id="still moving"),
        pytest.param({"accepted": False}, 0, "going", None, id="a refused step settles nothing"),
        pytest.param({"change": 1e-5, "steps": 5}, 0, "finished", 0.9, id="out of patience"),
        pytest.param({"change": np.nan, "residual": 1.0, "steps": 5}, 0, "retry", 0.5, id="stuck"),
    ],
)
def test_the_verdict_on_a_window(seen, least_ratio, outcome, ratio):
    demands, evidence = pacing.Demands(tolerance=1e-6, patience=5, longest=0.3), SETTLED._replace(**seen)
    verdict = jax.jit(pacing.verdict)(demands, evidence, 0.1, float(least_ratio), 4)
    assert (verdict.finished, verdict.retry) == (outcome == "finished", outcome == "retry")
    assert ratio is None or verdict.ratio == pytest.approx(ratio)


def test_the_first_sweep_eases_off_on_a_small_budget_or_when_behind():
    effort = jax.jit(pacing.first_effort)
    assert effort(1000.0, 900.0, 1.0) == effort(1000.0, 100.0, 0.1) == 1
    assert effort(pacing.AMPLE_STEPS / 2, pacing.AMPLE_STEPS / 2, 1.0) == 0.5
    assert effort(1000.0, 100.0, 0.5) == pytest.approx(0.2 * pacing.LEEWAY)


def test_a_sweep_replaces_the_one_before_only_as_far_as_it_has_finished():
    @jax.jit
    def lookups():
        def put(archive, sweep, slot, label, *bounds, usable=True):
            return archive.stored(sweep, slot, {"label": jnp.array(label)}, jnp.array(bounds), usable)

        begun = Archive.holding({"label": jnp.array(1.0)}, 0.5, capacity=4)
        whole = put(begun, 0, 1, 2.0, 0.5, 1.0)
        restarted = put(whole, 1, 0, 3.0, 0.0, 0.25, usable=False)
        overtaking = put(put(restarted, 1, 0, 3.0, 0.0, 0.25), 1, 1, 4.0, 0.25, 0.5, usable=False)
        return [jax.vmap(one.at)(np.array([0.125, 0.375, 0.75])) for one in (begun, whole, restarted, overtaking)]

    weights, taus = zip(*lookups(), strict=True)
    assert_allclose([one["label"] for one in weights], [[1, 1, 1], [1, 1, 2], [1, 1, 2], [3, 1, 2]])
    assert_allclose(taus, [[0.25, 0.75, 1], [0.25, 0.75, 0.5], [0.25, 0.75, 0.5], [0.5, 0.75, 0.5]])


SMALL = GaussNewton(width=12, modes=32, windows=64)
T, X = np.linspace(0, PROBLEM.end_time, 21), np.linspace(*PROBLEM.domain, 64, endpoint=False)
init, advance, predict = (jax.jit(functools.partial(f, PROBLEM)) for f in (SMALL.init, SMALL.advance, SMALL.predict))


def train(steps, seed=100, at_once=None, state=None):
    state = init(jax.random.key(seed)) if state is None else state
    for done in range(0, steps, at_once or steps):
        count = min(at_once or steps, steps - done)
        state, info = advance(
            state, Span(np.int64(count), np.float64(done / steps), np.float64((done + count) / steps))
        )
    return state, info


@functools.cache
def truth():
    return spectral.solve(PROBLEM, (len(T), len(X)))[0].on((len(X),))


def error(state):
    return relative_l2(np.asarray(predict(state, T, X)), truth())


def test_more_steps_give_less_error_and_the_hidden_layers_crowd_the_points_into_the_interfaces():
    (few, _), (many, info) = train(25), train(250)
    assert error(many) < 1e-6 and 10 * error(many) < error(few) < 1e-2
    assert many.sweep.number >= 1 and np.isfinite(info.losses["total"])
    last = jax.jit(Archive.at)(many.archive, PROBLEM.end_time)[0]
    stretch = np.asarray(jax.jit(network.trace)(last["hidden"], 2 * np.pi * np.arange(64) / 64).stretch)
    steep = np.abs(truth()[-1]) < 0.5
    assert stretch[steep].mean() > 1.3 * stretch[~steep].mean()


@pytest.mark.parametrize("steps", [1, 2, 5, 10, 20])
def test_a_tiny_budget_covers_the_whole_span(steps):
    state, info = train(steps)
    assert info.steps == steps and np.isfinite(info.losses["total"])
    assert np.isfinite(predict(state, T, X)).all()
    assert steps < 5 or state.sweep.number >= 1


def test_a_wrong_first_guess_of_the_pace_does_no_harm():
    state, _ = advance(init(jax.random.key(100)), Span(np.int64(1), np.float64(0), np.float64(1e-6)))
    assert error(train(25, state=state)[0]) < 1e-2


def test_the_seed_sets_the_points_and_the_spans_do_not_matter():
    first, other = (init(jax.random.key(seed)).window.fit for seed in (100, 101))
    assert not np.array_equal(first.angles, other.angles)
    assert_allclose(predict(train(32)[0], T, X), predict(train(32, at_once=4)[0], T, X), atol=1e-12)


def test_a_sweep_far_worse_than_the_last_starts_again_and_leaves_it_standing():
    state, one = init(jax.random.key(100)), Span(np.int64(1), np.float64(0), np.float64(1e-3))
    while state.sweep.number == 0:
        state, _ = advance(state, one)
    before = predict(state, T, X)
    state = state._replace(sweep=state.sweep._replace(worst_before=jnp.zeros(())))
    state, _ = advance(state, Span(np.int64(60), np.float64(0), np.float64(0.06)))
    assert state.window.number == 0
    assert np.array_equal(predict(state, T, X), before)


def test_a_sweep_at_the_tightest_tolerance_ends_the_run():
    method = dataclasses.replace(SMALL, modes=40, tolerance=pacing.TIGHTEST)
    span = Span(np.int64(2000), np.float64(0), np.float64(1))
    state, info = jax.jit(lambda key: method.advance(PROBLEM, method.init(PROBLEM, key), span))(jax.random.key(0))
    assert info.stop == Stop.CONVERGED and info.steps < 2000
    assert relative_l2(np.asarray(method.predict(PROBLEM, state, T, X)), truth()) < 1e-7


def test_a_start_too_fine_for_the_features_is_never_called_converged():
    fine = cahn_hilliard(0.02, 1, "0.7 + 0.1*cos(10*pi*x)")
    assert GaussNewton().sweeps(cahn_hilliard(0.02, 1, "cos(66*pi*x)")).objective.modes > 66
    method = dataclasses.replace(SMALL, modes=8, tolerance=pacing.TIGHTEST)
    span = Span(np.int64(1500), np.float64(0), np.float64(1))
    state, info = jax.jit(lambda key: method.advance(fine, method.init(fine, key), span))(jax.random.key(0))
    assert state.sweep.number > 1 and (info.stop, info.steps) == (Stop.RUNNING, 1500)


def test_too_many_weights_are_refused():
    GaussNewton().validate(PROBLEM)
    with pytest.raises(ValueError, match="limit"):
        GaussNewton(width=4096).validate(PROBLEM)
