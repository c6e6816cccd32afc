from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from commands import CASE, case_of
from jax.flatten_util import ravel_pytree
from numpy.testing import assert_allclose

from benchmarks.refereeing.compiled import Compiled, Traced
from benchmarks.refereeing.spans import Stretch
from methods.apm import Apm
from methods.parts.constraints import ConservedMass, Constraint
from methods.parts.descent.levenberg_marquardt import LevenbergMarquardt
from methods.parts.loop.objective import Objective
from methods.parts.optimizers import Landscape, LeastSquares
from methods.standard import Standard
from methods.vpinn import Vpinn
from references.cases import load_case

PROBLEM = load_case(str(CASE)).definition.problem


def stepped(optimizer, residuals, start):
    landscape = Landscape(None, None, LeastSquares(residuals, lambda: jax.jacfwd(residuals)(start).T))
    return jax.jit(lambda: optimizer.step(optimizer.init(start), start, landscape, 0))()


@pytest.mark.parametrize("shape", [(400, 330), (5, 9)])
def test_on_a_linear_problem_a_step_is_the_damped_solution(shape, float64):
    matrix, wanted = np.random.default_rng(0).normal(size=shape), np.ones(shape[0])
    _, found = stepped(LevenbergMarquardt(damping=0.1, decay=0), lambda w: matrix @ w - wanted, jnp.zeros(shape[1]))
    damped = matrix.T @ matrix + 0.1 * shape[0] * np.eye(shape[1])
    assert_allclose(found, np.linalg.solve(damped, matrix.T @ wanted), atol=1e-10)


def test_the_acceleration_follows_a_curved_valley_to_its_end_in_one_step(float64):
    def rosenbrock(w):
        return jnp.array([1 - w[0], 100 * (w[1] - w[0] ** 2)])

    assert_allclose(stepped(LevenbergMarquardt(1e-12, rounds=2, decay=0), rosenbrock, jnp.array([-1.0, 1]))[1], 1, 1e-6)


def test_a_step_that_finds_nothing_better_stays_and_tightens(float64):
    state, found = stepped(LevenbergMarquardt(), lambda w: 1 + w + jnp.where(w == 0, 0, jnp.nan), jnp.zeros(1))
    assert found == 0 and state.damping > LevenbergMarquardt().damping


@dataclass(frozen=True)
class OnlyAPenalty(Constraint):
    name = "own"

    def init(self, problem):
        return ()

    def penalty(self, state, scene):
        return jnp.mean(scene.u(jnp.ones(1), jnp.array([0.1, 0.4])) ** 4)


class Constrained(Standard):
    def constraints(self):
        return *super().constraints(), ConservedMass(2, times=3, positions=8), OnlyAPenalty(3)


PLANE = case_of(equation="u_t = laplace(u)", domain=[[0, 1], [0, 2]], boundary="no-flux", initial="x*y")


@pytest.mark.parametrize(
    ("method", "problem"),
    [
        (Constrained(width=3, depth=1, points=5, form="potential"), PROBLEM),
        (Vpinn(width=3, depth=1, space_elements=2, nodes=4, tests=2), PROBLEM),
        (Apm(width=2, depth=1, modes=0, times=3, positions=4, architecture="separable"), PLANE.definition.problem),
    ],
)
def test_the_residuals_make_the_weighted_loss_and_the_jacobian_is_theirs(method, problem, float64):
    training, random = method.training(problem), np.random.default_rng(0)

    @jax.jit
    def both_ways():
        state = training.init(jax.random.key(0))
        scene = training.scene(state.params, state.window, None, state.step, 0)
        batch = training._draw(state.batch, scene)
        constraints = list(zip(training.constraints, batch.constraints, strict=True))
        objective = Objective(scene, batch.points, (training.criterion, ()), constraints)
        weights = jax.tree.map(lambda weight: weight * random.random(weight.shape), state.weights)
        squares, (flat, unravel) = objective.least_squares(weights), ravel_pytree(state.params)
        direction = random.normal(size=len(flat))
        residuals, slopes = jax.jvp(lambda flat: squares.residuals(unravel(flat)), (flat,), (direction,))
        return (
            residuals @ residuals,
            objective.losses(state.params).total(weights),
            direction @ squares.jacobian(),
            slopes,
        )

    squared, loss, found, slopes = both_ways()
    assert_allclose(squared, loss, rtol=1e-12)
    assert_allclose(found, slopes, atol=1e-10)


def test_lm_trains_another_method_in_its_own_precision():
    method = Compiled(Traced(Apm(optimizer="lm", width=8, depth=2, modes=2, positions=16, windows=1), PROBLEM, 8))
    leaves, first = method.advance(method.init(0), Stretch(1, 0, 0.01))
    assert method.advance(leaves, Stretch(60, 0.01, 1))[1].losses["initial"] < 1e-4 * first.losses["initial"]


@pytest.mark.parametrize(
    ("settings", "reason"), [({"width": 128}, "20,000 weights"), ({"positions": 512}, "fewer points")]
)
def test_too_large_a_network_is_refused(settings, reason):
    with pytest.raises(ValueError, match=reason):
        Traced(Apm(optimizer="lm", **settings), PROBLEM, 8)
