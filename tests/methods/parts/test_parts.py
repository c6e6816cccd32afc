"""Each part against its formula, on numbers worked by hand."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from commands import cahn_hilliard, case_of
from numpy.testing import assert_allclose
from scenes import KEY, PROBLEM, evidence, scene, weights

from methods.parts.constraints import BoundaryCondition, ConservedMass, GuidedProfile, Memory, StartingProfile
from methods.parts.marching import EnergyWindows, GrowingInterval, Windows
from methods.parts.networks import PirateNet
from methods.parts.reallocation import CausalSlabs, ReallocatedGrid
from methods.parts.refinement import RefinedGrid, RefinedPoints
from methods.parts.sampling import Grid, Scattered
from methods.parts.scene import Evidence, Losses, Weights, Window
from methods.parts.weighting import CausalWeights, GradientNorms, PerWindow, ProfileFirst, ResidualRatio, Stage


@pytest.mark.parametrize(("with_initial", "exponents"), [(False, [0, 0.5, 1.5]), (True, [1, 1.5, 2.5])])
def test_causal_weights_sum_the_earlier_losses(with_initial, exponents):
    part = CausalWeights(0.5, 1, 0.99, 1, with_initial)
    _, new = part.update(part.init(weights()), weights(), evidence([1, 2, 4], initial=0.2))
    assert_allclose(new.points[:, 0], np.exp(-np.array(exponents)), rtol=1e-6)


@pytest.mark.parametrize(
    ("stage", "loss", "progress", "following"),
    [(0, 0.006, 0.05, 0), (0, 0.004, 0.05, 1), (0, 9, 0.11, 1), (1, 0, 1, 1)],
)
def test_a_causal_stage_ends_when_converged_or_out_of_time(stage, loss, progress, following):
    part = CausalWeights(10.0, 2, 0.99, 0.1, False)
    state, _ = part.update(Stage(jnp.array(stage), 0.0), weights(), evidence([loss] * 3, progress=progress))
    assert state.number == following


@pytest.mark.parametrize(("limits", "ratio"), [((0, 9), 4), ((100, 200), 100), ((1, 2), 2)])
def test_the_ratio_of_the_residuals_is_kept_within_its_limits(limits, ratio):
    _, new = ResidualRatio(*limits).update((), weights(potential=1.0), evidence([2, 4, 6], [0.5, 1, 1.5]))
    assert new.terms == {"equation": 1, "initial": 10, "potential": ratio}


def test_the_total_weighs_terms_and_points():
    losses = evidence([1, 2], [3, 5], initial=0.5).losses
    both = Weights({"equation": 100, "potential": 1, "initial": 10}, jnp.array([[1], [0.5]]))
    assert losses.total(both) == (103 + 0.5 * 205) / 2 + 5


def test_gradient_norms_are_balanced_with_momentum():
    part, ones = GradientNorms(every=5, momentum=0.5), weights(initial=1.0)

    def gradient(weights):
        return jnp.array([3 * weights.terms["equation"], weights.terms["initial"]])

    assert part.update(part.init(ones), ones, evidence([1] * 3, gradient=gradient, step=4))[1].terms == ones.terms
    _, new = part.update(part.init(ones), ones, evidence([1] * 3, gradient=gradient, step=5))
    assert_allclose([new.terms["equation"], new.terms["initial"]], [0.5 + 0.5 * 2 / 3, 0.5 + 0.5 * 2], rtol=1e-4)


def test_residuals_wait_for_the_profile_and_scale_with_the_window():
    early, late = (ProfileFirst(0.1).update((), weights(), evidence([1] * 3, progress=p))[1] for p in (0.09, 0.1))
    assert (early.terms, late.terms) == ({"equation": 0, "initial": 10}, {"equation": 1, "initial": 10})
    guided = GuidedProfile(1, positions=101, share=0.1)
    drifting = (scene(lambda t, x: t + jnp.cos(jnp.pi * x), progress=p) for p in (0.09, 0.1))
    assert_allclose([guided.penalty(guided.init(PROBLEM), each) for each in drifting], [1 / 3, 0], atol=0.01)
    assert PerWindow().update((), weights(), evidence([1] * 3, window=(1, 1.0, 1.5)))[1].terms["equation"] == 0.25


@pytest.mark.parametrize(
    ("losses", "divide", "before", "due_at"),
    [([1, 5, 9, 9, 9, 9], 0.5, 4, 20), ([1, 1.1, 1.35, 2, 9, 9], 0.3, 2, 13)],
)
def test_apm_reallocates_in_both_branches(losses, divide, before, due_at):
    part = ReallocatedGrid(times=6, positions=2, threshold=1.3, split=2, split_steps=10, separated_steps=3)
    assert part.observe(part.init(), weights(6), evidence(losses, step=9)) == part.init()
    state = part.observe(part.init(), weights(6), evidence(losses, step=10))
    assert (state.divide, state.due_at) == (pytest.approx(divide), due_at)
    for seed in range(5):
        _, points = part.draw(state, jax.random.key(seed), scene(window=(1, 2.0, 4.0)))
        assert (points.t < 2 + 2 * divide).sum() == before
        assert points.t[0, 0] == 2 and points.t[-1, 0] <= 4
        assert (np.diff(points.t[:, 0]) > 0).all()


@pytest.mark.parametrize(("split", "before"), [(1e-3, 1), (1, 3), (1e3, 5)])
def test_any_split_leaves_a_time_in_each_half(split, before):
    part = ReallocatedGrid(times=6, positions=2, threshold=1.3, split=split, split_steps=1, separated_steps=1)
    state = part.observe(part.init(), weights(6), evidence([1, 9, 9, 9, 9, 9], step=1))
    assert (part.draw(state, KEY, scene())[1].t < 0.5).sum() == before


def test_tcas_deals_points_by_causal_weight_times_loss():
    part = CausalSlabs(points=30, slabs=3, even_share=0.2)
    _, points = part.draw(jnp.array([3.0, 1, 0]), KEY, scene())
    assert np.histogram(points.t, [0, 1 / 3, 2 / 3, 1])[0].tolist() == [20, 8, 2]
    losses = Losses({"equation": (jnp.array([1.0, 2, 4]) @ points.slabs)[None]}, {})
    causal = Weights({"equation": 1}, points.spread(jnp.array([1, 0.5, 0.1])))
    assert_allclose(losses.total(causal), (1 + 1 + 0.4) / 3, rtol=1e-6)
    assert_allclose(part.observe(None, causal, Evidence(scene(), points, True, losses, None)), [1, 1, 0.4], rtol=1e-6)


@pytest.mark.parametrize(
    "part",
    [RefinedPoints(points=40, added=16, refine_every=5), RefinedGrid(times=3, positions=40, added=16, refine_every=5)],
)
def test_points_are_added_where_the_residual_is_worst(part):
    def added(step):
        # Here the residual is u_t, which is large only near x = 0.5.
        bump = scene(
            lambda t, x: t * jnp.exp(-20 * (x - 0.5) ** 2),
            step=step,
            problem=case_of(equation="u_t = 0", initial="1").definition.problem,
        )
        return part.draw(part.init(), KEY, bump)[1].x[0, -16:]

    draw = jax.jit(added)
    assert np.abs(draw(5) - 0.5).max() < 0.25 < np.abs(draw(4) - 0.5).max()


@pytest.mark.parametrize("part", [Grid(times=8, positions=8), Scattered(points=8)])
def test_points_fill_the_window_and_follow_the_key(part):
    first, second = (part.draw((), jax.random.key(seed), scene(window=(1, 2.0, 3.0)))[1] for seed in (0, 1))
    assert ((first.t >= 2) & (first.t <= 3)).all()
    assert np.histogram(first.x, 8, (-1, 1))[0].tolist() == [1] * 8
    assert (first.t != second.t).ravel()[1:].all() and (first.x != second.x).all()


def test_a_window_starts_where_the_last_one_ended():
    part, ramp = StartingProfile(1, positions=4), scene(window=(0, 0.0, 0.5))
    assert part.penalty(part.init(PROBLEM), ramp) == pytest.approx(0.5)
    assert_allclose(part.carry_over(part.init(PROBLEM), ramp, Window(1, jnp.array(0.5), 1)), 0.5)
    assert_allclose(part.carry_over(part.init(PROBLEM), ramp, Window(1, jnp.array(0.0), 1)), [-1, 0, 1, 0], atol=1e-6)


def test_the_ends_are_joined_up_to_the_third_derivative():
    # x⁴ differs across the ends by 8 in its first derivative, and by 48 in its third.
    assert BoundaryCondition(1, 2).penalty(jnp.zeros(2), scene(lambda t, x: x**4 + 0 * t)) == 8**2 + 48**2


@pytest.mark.parametrize(("boundary", "penalty"), [("no-flux", 4**2), ("dirichlet", (1 + 9) / 2)])
def test_a_wall_s_penalty(boundary, penalty):
    problem = case_of(equation="u_t = u_xx", boundary=boundary, initial="2*x").definition.problem
    walled = scene(lambda t, x: x**4 + 0 * t, problem=problem)
    assert BoundaryCondition(1, 2).penalty(jnp.zeros(2), walled) == pytest.approx(penalty)


def test_without_an_energy_windows_follow_the_change_of_u():
    windows, problem = (
        EnergyWindows(3, energy_drop=0.3),
        case_of(equation="u_t = -5*u", initial="cos(pi*x)").definition.problem,
    )
    assert windows.first(problem).end == pytest.approx(0.3 / 5)
    ramp = scene(lambda t, x: (1 + 10 * t) * jnp.cos(jnp.pi * x), (0, 0.0, 0.1), problem=problem)
    assert windows.following(ramp).length == pytest.approx(0.3 * 2 / 10, rel=1e-4)


def test_mass_drift_is_squared():
    assert ConservedMass(1, 2, 8).penalty(jnp.array([0.5, 1]), scene()) == pytest.approx((1**2 + 2**2) / 2)


def test_bc_pinn_remembers_every_earlier_segment_and_no_other():
    part, windows = Memory(1, segments=4, times=2, positions=4, batch=4000), Windows(4)
    state, window = part.init(PROBLEM), windows.first(PROBLEM)
    assert part.penalty(part.draw(state, KEY, scene(window=window)), scene(lambda t, x: 9 + t + x, window)) == 0
    for level in (1.0, 3.0):
        finished = scene(lambda t, x, level=level: level + t + x, window)
        window = windows.following(finished)
        state = part.carry_over(state, finished, window)
    state = part.draw(state, KEY, scene(window=window))
    assert part.penalty(state, scene(lambda t, x: t + x + 3 + 9 * (t >= 0.5), window)) < 1e-12
    assert part.penalty(state, scene(lambda t, x: t + x + 3 * (t < 0.25), window)) == pytest.approx(9 / 2, rel=0.05)


def test_windows_share_time_and_budget():
    windows = Windows(4, first_effort=2)
    second = windows.following(scene(window=windows.first(PROBLEM)))
    assert second[:3] == (1, 0.25, 0.5)
    assert windows.progress_in(windows.first(PROBLEM), 0.2) == windows.progress_in(second, 0.5) == 0.5
    assert GrowingInterval(4).following(scene(window=second))[:3] == (2, 0, 0.75)


def test_energy_windows_are_short_while_the_energy_falls_fast():
    # u = a cos πx, with a small: the energy is 1/4, and falls at κ (απ² − 1)² π² a²/2.
    windows, problem = EnergyWindows(3, energy_drop=1e-4), cahn_hilliard(0.5, 2.0, "0.01*cos(pi*x)")
    rate = 2.0 * (0.5 * np.pi**2 - 1) ** 2 * np.pi**2 * 1e-4 / 2
    assert jax.jit(lambda: windows.first(problem))().end == pytest.approx(1e-4 * 0.25 / rate, rel=1e-2)
    assert windows.following(scene(lambda t, x: 0 * t + 0 * x, (0, 0.0, 0.2))).end == pytest.approx(0.6)
    assert windows.following(scene(window=(1, 0.1, 0.2))).end == 1


def test_piratenet_starts_as_a_linear_map_of_fourier_features():
    network, features = PirateNet(4, 1, 1, 1.0), jnp.array([[0.3, -0.2]])
    params = jax.jit(network.init)(KEY, features)
    angles = features @ params["params"]["frequencies"]
    expected = jnp.hstack([jnp.cos(angles), jnp.sin(angles)]) @ params["params"]["readout"]["kernel"]
    assert_allclose(network.apply(params, features), expected, rtol=1e-5)
