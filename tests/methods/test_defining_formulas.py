"""The formula that makes each of the newer methods what it is, on numbers worked by hand."""

from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from commands import case_of
from numpy.testing import assert_allclose
from scenes import KEY, PROBLEM, evidence, scene, weights

from methods.fd_pinn import FdPinn
from methods.parts.attention import ResidualAttention, SelfAdaptive
from methods.parts.calculus.derivatives import derivatives
from methods.parts.constraints import Interfaces
from methods.parts.criteria import PseudoTime
from methods.parts.marching import Outcome
from methods.parts.networks import ChebyshevKan, Separable
from methods.parts.pacing import PacedWindows
from methods.parts.refinement import ByResidual
from methods.parts.scene import Points
from methods.parts.steepness import SteepPoints
from methods.parts.weighting import LeastCausal, TangentKernel
from methods.pino import Pino
from methods.vpinn import Vpinn

STILL = case_of(equation="u_t = 0", initial="1").definition.problem
"""Its residual is u_t."""


@pytest.mark.parametrize(("power", "floor", "share"), [(1, 0, 3 / 4), (2, 0, 9 / 10), (1, 1, 5 / 8)])
def test_rad_draws_by_a_power_of_the_residual(power, floor, share):
    part = ByResidual(points=2000, pool=100_000, power=power, floor=floor)
    uneven = scene(lambda t, x: t * jnp.where(x > 0, 3, 1), step=1, problem=STILL)
    x = jax.jit(lambda: part.draw((), KEY, uneven)[1].x)()
    assert np.mean(x > 0) == pytest.approx(share, abs=0.03)


def test_rba_keeps_a_running_share_of_the_worst_residual():
    seen = replace(evidence([1, 4, 16]), new_points=False)
    attention, new = ResidualAttention(0.5, 0.1).update(jnp.ones((3, 1)), weights(), seen)
    assert_allclose(attention[:, 0], [0.525, 0.55, 0.6], rtol=1e-6)
    assert_allclose(new.points, attention**2)


def test_self_adaptive_weights_climb_until_they_are_frozen():
    part, fixed = SelfAdaptive(0.1, 100, share=0.5), weights()._replace(sites={"initial": jnp.ones(2)})
    seen = replace(evidence([1, 0, 4], initial=jnp.array([0.0, 1])), new_points=False, key=KEY)
    (points, start), _ = part.update(part.init(fixed), fixed, seen)[0]
    assert_allclose([*points[:, 0], *start], [1.1, 1, 1.1, 1, 1.1], rtol=1e-4)
    late = replace(seen, scene=scene(progress=0.5), new_points=True)
    ((points, start), _), new = part.update(part.init(fixed), fixed, late)
    assert points.max() < 1 < start.max() < 100
    assert_allclose(seen.losses.total(new), np.mean(points[:, 0] ** 2 * np.array([1, 0, 4])) + 5 * start[1] ** 2, 1e-5)


def test_ntk_weighs_a_term_against_its_kernel():
    part, ones = TangentKernel(every=1, momentum=0.9), weights(initial=1.0)
    seen = replace(evidence([1] * 3, step=1), sensitivities=lambda: {"initial": 1.0, "equation": 7.0})
    terms = part.update(part.init(ones), ones, seen)[1].terms
    assert_allclose([terms["equation"], terms["initial"]], [0.9 + 0.1 * 4 / 7, 0.9 + 0.1 * 4], rtol=1e-4)


def test_the_least_of_two_causal_weights_serves_both():
    _, new = LeastCausal(0.5).update((), weights(potential=9.0), evidence([2, 0, 0], [1, 3, 0]))
    assert_allclose(new.points[:, 0], np.exp([0, -1, -2]), rtol=1e-6)


def test_pseudo_time_adds_the_last_step_s_change_and_adapts_its_rate():
    def at(slope, step=0):
        moving = scene(lambda t, x: slope * t + 0 * x, step=step, problem=STILL)
        return replace(moving, params=slope, under=at)

    part, points = PseudoTime(rate=3, every=2), Points(jnp.full((1, 1), 0.25), jnp.zeros((1, 1)))
    state = part.init(jnp.array(1.0), 1)
    for step, slope in enumerate(jnp.array([1.0, 2.0])):
        state = part.renewed(state, at(slope, step), points)
    assert part.pointwise(state, at(2.0), points)["equation"] == 2 + 3 * (2 - 1) * 0.25
    # r changes four times as much as u does, and the loss has not fallen.
    assert part.renewed(state, at(jnp.array(5.0), 2), points).rates == pytest.approx(0.9 * 3 + 0.1 * 4)


def test_cpinn_joins_values_and_derivatives():
    broken = scene(lambda t, x: 0 * t + jnp.where(x >= 0, 4 + 3 * x, 0))
    assert Interfaces(1, times=2, pieces=2).penalty(jnp.zeros(2), broken) == pytest.approx(2**2 + 3**2, rel=1e-5)


def test_vpinn_integrates_against_differences_of_legendre_polynomials():
    method = Vpinn(time_elements=1, space_elements=2, nodes=6, tests=2)
    _, points = method.sampler().draw((), KEY, scene())
    # On [−1, 1], P₂ − P₀ has the mean −1, and against x, P₃ − P₁ has −1/3. An element's own x is twice ours.
    assert_allclose(
        method.criterion().tested(points.x + 0 * points.t), [[-1 / 2, 1 / 6, 1 / 2, 1 / 6], [0] * 4], atol=1e-6
    )


def test_fd_pinn_keeps_the_residual_s_low_modes_with_no_alias_of_a_cube():
    method = FdPinn(modes=4, times=3)
    _, points = method.sampler().draw((), KEY, scene())
    # cos³ 4θ = (3 cos 4θ + cos 12θ) / 4.
    tested = method.criterion().tested(1 + jnp.cos(4 * jnp.pi * points.x) ** 3 + 0 * points.t)
    assert jnp.mean(tested**2) == pytest.approx(1 + (3 / 4) ** 2 / 2, rel=1e-5)


def test_pino_s_derivatives_are_spectral_in_x_and_central_differences_in_t(float64):
    method = Pino(modes=3, times=5)
    (_, points), ansatz = method.sampler().draw((), KEY, scene()), method.ansatz()

    def cubic_wave(inputs):
        return inputs[..., 2:] ** 3 * jnp.sin(4 * jnp.pi * inputs[..., 1:2])

    (u,) = derivatives(lambda t, x: ansatz.outputs(PROBLEM, cubic_wave, t, t, x), points.t, points.x, 2)
    wave = np.sin(2 * np.pi * points.x)
    assert_allclose(u.t, (3 * points.t**2 + 0.25**2) * wave, atol=1e-12)
    assert_allclose(u.x[2], -4 * np.pi**2 * points.t**3 * wave, atol=1e-12)


def test_a_kan_s_layer_is_a_chebyshev_series_of_tanh():
    network, x = ChebyshevKan(width=1, depth=0, outputs=1), jnp.array([[0.7]])
    params = network.init(KEY, x)
    coefficients = params["params"]["c_0"].ravel() / np.arange(1, 6) ** 2
    assert network.apply(params, x) == pytest.approx(
        np.polynomial.chebyshev.chebval(np.tanh(0.7), [0, *coefficients]), 1e-5
    )


def test_a_separable_network_has_no_more_rank_than_its_width(float64):
    network, axes = Separable(width=3, depth=1, outputs=2), jnp.ix_(jnp.linspace(0, 1, 8), jnp.linspace(-2, 2, 9))
    u, _ = jax.jit(network.init_with_output)(KEY, [axis[..., None] for axis in axes])
    assert u.shape == (8, 9, 2) and np.linalg.matrix_rank(u[..., 1]) == 3


def test_marquardt_s_points_gather_at_a_front():
    part = SteepPoints(points=400, steep_share=0.4, error_share=0.3)
    front = scene(lambda t, x: (1 + t) / jnp.cosh(50 * (x - 0.5)), problem=STILL)
    points = jax.jit(lambda: part.draw((), KEY, front)[1])()
    assert np.mean(np.abs(points.x - 0.5) < 0.15) == pytest.approx(0.65, abs=0.1)
    assert np.mean(points.t < np.sin(np.pi / 8) ** 2) == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize("steps", [10, 400, 40_000])
def test_paced_windows_reach_the_end_in_time_and_are_short_where_the_loss_was_high(steps):
    part, taken, ends = PacedWindows(256, 3, scouting=0.12, patience=1), 0, []
    after = jax.jit(
        lambda window, steps, outcome: part.after(replace(scene(step=steps, problem=STILL), window=window), outcome)
    )
    window = jax.jit(lambda: part.first(STILL))()
    while not part.is_last(STILL, window):
        ends += [] if window.plan.is_scouting else [float(window.end)]
        own = max(1, round(float(window.plan.due) * steps) - taken)
        taken += own
        window = after(window, own, Outcome(taken / steps, 1e-4 if window.start > 0.5 else 1e-12))
    assert taken < steps and window.end == 1 and len(ends) < 256
    if steps > 10:
        assert 0.6 < len(ends) / steps**0.5 < 1.2 and np.mean(np.array(ends) > 0.5) > 0.75
