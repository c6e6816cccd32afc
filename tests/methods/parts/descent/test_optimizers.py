import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from numpy.testing import assert_allclose

from methods.parts.descent.curvature import Lbfgs, Move, SelfScaledBroyden, self_scaling
from methods.parts.descent.quasi_newton import QuasiNewton, Search
from methods.parts.descent.soap import scale_by_soap
from methods.parts.optimizers import FirstOrder, Landscape, Then
from methods.parts.presets import PRESETS

pytestmark = pytest.mark.usefixtures("float64")


def descend(optimizer, loss, start, steps):
    """`loss` also takes the number of times that it has been allowed to change."""

    def step(index, carry):
        state, params, changes = carry
        changes += optimizer.allows_change(state)
        value, gradient = jax.value_and_grad(loss)(params, changes)
        return *optimizer.step(state, params, Landscape(value, gradient, None), index / steps), changes

    state, params, changes = jax.lax.fori_loop(0, steps, step, (optimizer.init(start), start, 0))
    return optimizer.best(state, params), changes


def rosenbrock(w, changes):
    return jnp.sum(100 * (w[1:] - w[:-1] ** 2) ** 2 + (1 - w[:-1]) ** 2)


def test_the_rate_decays_over_the_window():
    optimizer = FirstOrder(optax.identity(), rate=0.1, decay=100)
    assert optimizer.update(optimizer.init(1.0), jnp.array(1.0), 0, jnp.array(2.0), 0.5)[1] == pytest.approx(
        1 - 0.01 * 2
    )


@pytest.mark.parametrize(
    "transformation",
    [
        optax.scale_by_adam(),
        optax.adam(1e-2),
        optax.sgd(1e-2, momentum=0.9),
        optax.adamw(optax.warmup_cosine_decay_schedule(0, 2e-2, 20, 1000)),
        optax.chain(optax.clip(1), optax.scale_by_lion()),
        optax.MultiSteps(optax.adam(5e-2), 4).gradient_transformation(),
        optax.polyak_sgd(),
    ],
)
def test_a_whole_optimizer_and_a_scaling_both_descend(transformation):
    def bowl(w, changes):
        return jnp.sum(jnp.array([1, 4, 9]) * w**2)

    assert bowl(descend(FirstOrder(transformation, 1e-2, 10), bowl, jnp.ones(3), 1000)[0], 0) < 1e-2


def test_a_linear_rate_warms_up_and_ends_at_the_same_fraction():
    optimizer = FirstOrder(optax.identity(), rate=2, decay=10, linear=True, warm_up=0.2)
    assert_allclose(optimizer.rate_at(jnp.array([0, 0.1, 0.5, 1])), [0, 0.91, 1.1, 0.2])


def test_one_huge_gradient_does_not_outweigh_the_others_in_adam():
    adam = PRESETS["adam"].transformation
    state = adam.init(jnp.zeros(1))
    for gradient in (1e-4, 1e-4, -1e4, 1e-4):
        direction, state = adam.update(jnp.array([gradient]), state)
    assert_allclose(direction, 0.5, rtol=0.01)


def test_soap_is_adam_in_the_eigenbases():
    random, soap = np.random.default_rng(0), scale_by_soap(0.9, 0.99, refresh_every=100)
    first, *later = (
        {name: random.normal(size=shape) for name, shape in [("a", (3, 3)), ("b", 2), ("c", (3, 3))]} for _ in range(4)
    )
    left, _, right = np.linalg.svd(first["c"])
    update, adam = jax.jit(soap.update), optax.scale_by_adam(0.9, 0.99, 1e-12)
    direction, state = update(first, soap.init(first))
    assert not any(leaf.any() for leaf in direction.values())
    adam_state = adam.init((first["c"], first["b"]))
    for gradient in later:
        direction, state = update(gradient, state)
        (rotated, plain), adam_state = adam.update((left.T @ gradient["c"] @ right.T, gradient["b"]), adam_state)
        assert_allclose(direction["c"], left @ rotated @ right, atol=1e-7)
        assert_allclose(direction["b"], plain, atol=1e-7)


def test_soap_s_step_stays_bounded_when_its_bases_swap():
    soap = scale_by_soap(0.9, 0.99, refresh_every=2)
    state = soap.init(jnp.eye(2))
    for diagonal in ([1.0, 0], [0, 100.0], [0, 0], [0, 0]):
        direction, state = soap.update(jnp.diag(jnp.array(diagonal, float)), state)
    assert 0 < np.abs(direction).max() < 3


@pytest.mark.parametrize("curvature", [Lbfgs(10), SelfScaledBroyden()])
def test_quasi_newton_solves_rosenbrock_while_its_loss_keeps_changing(curvature):
    # A stale value from before a change would make every trial look worse.
    optimizer = Then(FirstOrder(optax.scale_by_adam(), 1e-2, 1), QuasiNewton(curvature, hold=50), share=0.05)
    best, changes = descend(optimizer, lambda w, n: rosenbrock(w, n) + 1e-3 * n, jnp.full(4, -0.5), 400)
    assert_allclose(best, 1, atol=1e-5)
    assert changes > 22


def test_a_trial_that_is_not_finite_shortens_the_step():
    search, is_good = Search.begin(jnp.array(1.0), jnp.array(-1.0)).narrowed(jnp.nan, jnp.nan)
    assert not is_good and 0 < search.size < 1


def test_the_broyden_update_follows_its_formula():
    random = np.random.default_rng(1)
    inverse, hessian = (a @ a.T + np.eye(4) for a in random.normal(size=(2, 4, 4)))
    gradient = random.normal(size=4)
    s = -0.3 * inverse @ gradient
    y = hessian @ s
    move = Move(s / 0.3, 0.3, gradient, jnp.array(True), jnp.array(False))
    new, direction = SelfScaledBroyden().descend(jnp.array(inverse), jnp.zeros(4), gradient + y, move)
    hy = inverse @ y
    tau, phi = self_scaling(jnp.array(s @ np.linalg.solve(inverse, s) / (y @ s)), y @ hy / (y @ s), 4)
    v = np.sqrt(y @ hy) * (s / (y @ s) - hy / (y @ hy))
    assert_allclose(
        new, (inverse - np.outer(hy, hy) / (y @ hy) + phi * np.outer(v, v)) / tau + np.outer(s, s) / (y @ s)
    )
    assert_allclose(new @ y, s)
    assert_allclose(direction, -new @ (gradient + y))
    assert np.linalg.eigvalsh(new).min() > 0


def test_self_scaling_by_hand():
    # b = 2 and h = 1: a = 1, so θ = max(−√½, min(1/(1 − √½), −½)) = −½, σ = ½, and τ = min(½ · σ^(−½), σ).
    assert_allclose(self_scaling(jnp.array(2.0), jnp.array(1.0), 3), (0.5, 3))
