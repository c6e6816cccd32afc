from dataclasses import dataclass

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from commands import cahn_hilliard, case_of

from methods.causal import Causal
from methods.parts.calculus.derivatives import derivatives
from methods.parts.calculus.formulas import directions_needed
from methods.parts.embedding import Embedding
from methods.parts.networks import Mlp, PirateNet
from methods.parts.residuals import FORMS
from references.equations import terms

pytestmark = pytest.mark.usefixtures("float64")
PROBLEM = cahn_hilliard(0.03, 0.7, "cos(pi*x)")
T, X = np.array([[0.1], [0.6]]), np.array([[-0.7, 0.2, 0.9]])


class Unusual(nn.Module):
    """Operations for which the built-in networks have no use."""

    @nn.compact
    def __call__(self, features):
        first, second = jnp.split(nn.Dense(6)(features), 2, axis=-1)
        hidden = nn.LayerNorm()(jnp.concatenate([nn.gelu(first), nn.softplus(second) / (2 + jnp.sin(first))], -1))
        hidden = jnp.where(hidden > 0, hidden**3, nn.silu(hidden))
        return jnp.einsum("...i,oi->...o", hidden, self.param("out", nn.initializers.normal(), (2, 6)))


def field_of(network, modes=2, problem=PROBLEM):
    embedding, random = Embedding(modes, 2.0, 1), np.random.default_rng(0)
    shapes = jax.eval_shape(network.init, jax.random.key(0), jnp.zeros(embedding.size(problem)))
    params = jax.tree.map(lambda leaf: random.normal(0, 0.5, leaf.shape), shapes)
    return lambda *point: network.apply(params, embedding.features(problem, *point))


@pytest.mark.parametrize(
    ("network", "order"),
    [(Mlp(5, 2, 2), 4), (Mlp(5, 2, 2, gated=True), 3), (PirateNet(4, 1, 2, 1.0), 2), (Unusual(), 2)],
)
def test_batched_derivatives_are_those_of_each_point_alone(network, order):
    field = field_of(network)

    def alone(t, x):
        in_space = [field]
        for _ in range(order):
            in_space.append(jax.jacfwd(in_space[-1], argnums=1))
        return jnp.array([jax.jacfwd(field)(t, x), *(function(t, x) for function in in_space)]).T

    t, x = (array.ravel() for array in np.broadcast_arrays(T, X))
    expected = np.moveaxis(jax.jit(jax.vmap(alone))(t, x), 0, -1)
    for points in ((T, X), (t[None], x[None])):
        batched = jax.jit(lambda t, x: jnp.array([[jet.t, *jet.x] for jet in derivatives(field, t, x, order)]))(*points)
        np.testing.assert_allclose(np.reshape(batched, expected.shape), expected, rtol=1e-8, atol=1e-10)


@pytest.mark.parametrize("function", [jax.nn.sigmoid, jnp.sin, jax.nn.softplus])
def test_activations_to_the_fourth_order(function):
    (jet,) = derivatives(lambda t, x: function(x * x + t)[..., None], T[:1], X, 4)
    expected = lambda x: function(x * x + T[0, 0])  # noqa: E731
    for found in jet.x:
        np.testing.assert_allclose(found[0], jax.jit(jax.vmap(expected))(X[0]), rtol=1e-9)
        expected = jax.jacfwd(expected)


def test_both_forms_give_the_residual_of_a_manufactured_solution():
    """For u = a sin kx with a = exp(−t): u³ = a³ (3 sin kx − sin 3kx) / 4."""
    k, alpha, kappa = np.pi, PROBLEM.alpha, PROBLEM.kappa

    def u(t, x):
        return jnp.exp(-t) * jnp.sin(k * x)

    def with_potential(t, x, shift=0.0):
        return jnp.stack([u(t, x), u(t, x) ** 3 - u(t, x) + alpha * k**2 * u(t, x) + shift], axis=-1)

    cube_xx = np.exp(-3 * T) * k**2 * (9 * np.sin(3 * k * X) - 3 * np.sin(k * X)) / 4
    expected = -u(T, X) - kappa * (cube_xx + (k**2 - alpha * k**4) * u(T, X))
    single = FORMS["fourth-order"].residuals(PROBLEM, lambda t, x: u(t, x)[..., None], T, X)
    pair = FORMS["potential"].residuals(PROBLEM, lambda t, x: with_potential(t, x, 0.25), T, X)
    np.testing.assert_allclose(single["equation"], expected, atol=1e-11)
    np.testing.assert_allclose(pair["equation"], expected, atol=1e-11)
    np.testing.assert_allclose(pair["potential"], 0.25, atol=1e-12)


def test_fourier_features_are_periodic_on_any_domain():
    problem = cahn_hilliard(1, 1, "1", (0.5, 4.0))
    left, right = Embedding(3, 1, 1).features(problem, jnp.zeros(2), jnp.array(problem.domain))
    np.testing.assert_allclose(left, right, atol=1e-14)


@pytest.mark.parametrize(
    ("right_side", "network", "directions"),
    [
        ("u*laplace(u) + u_y*x + u_x*y*t", Unusual(), 0),
        ("u*laplace(u) + u_y*u_x", PirateNet(4, 1, 2, 1.0), 0),
        ("u_xx + 2*u_yy", Mlp(4, 1, 2), 2),
        ("laplace(u^3 - laplace(u))", Mlp(4, 1, 2), 3),
        ("u_xxxy*u - u_xyy + u_xy", Mlp(4, 1, 2), 5),
    ],
)
def test_on_the_plane_few_directions_give_each_point_s_own_derivatives(right_side, network, directions):
    problem = case_of(equation=f"u_t = {right_side}", domain=[[0, 1], [0, 2]], initial="1").definition.problem
    field, direct, y = field_of(network, 1, problem), problem.equation.direct, X[:, ::-1] + 1
    assert directions_needed((direct,)) <= directions

    def alone(*point):
        known = dict(zip(map(terms.coordinate, "txy"), point, strict=True))
        for leaf in terms.leaves(direct):
            part = field
            for axis in (1,) * leaf.detail[1][0] + (2,) * leaf.detail[1][1]:
                part = jax.jacfwd(part, axis)
            known[leaf] = part(*point)[0]
        return jax.jacfwd(field)(*point)[0] - terms.evaluate([direct], known, jnp)[0]

    expected = jax.jit(jax.vmap(alone))(*(array.ravel() for array in np.broadcast_arrays(T, X, y)))
    found = jax.jit(lambda: FORMS["potential"].residuals(problem, field, T, X, y))()
    np.testing.assert_allclose(found["equation"].ravel(), expected, rtol=1e-8, atol=1e-9)


def test_walls_are_exact_whatever_the_weights():
    def at_the_walls(boundary):
        problem = case_of(equation="u_t = u_xx", domain=[1, 4], boundary=boundary, initial="x^2").definition.problem
        training = Causal(width=4, depth=2, modes=2).training(problem)
        state = training.init(jax.random.key(0))
        return derivatives(training.field(state.params, state.window), T, np.array([[1.0, 4.0]]), 3)[0].x

    flat, fixed = jax.jit(lambda: (at_the_walls("no-flux"), at_the_walls("dirichlet")))()
    np.testing.assert_allclose(flat[1::2], 0, atol=1e-12)
    np.testing.assert_allclose(fixed[0], [[1, 16]] * 2, atol=1e-12)


def test_a_helper_that_changes_sign_in_a_mirror_gets_no_output_between_walls():
    def outputs(boundary):
        case = case_of(equation="u_t = -j_x; j = -m*u_x; m = 1 + u^2", boundary=boundary, initial="1")
        return list(FORMS["potential"].formulas(case.definition.problem))

    assert (outputs("periodic"), outputs("no-flux")) == (["equation", "potential", "potential 2"], ["equation"])


def test_higher_modes_are_damped():
    features = Embedding(3, 10, 2).features(PROBLEM, jnp.array(0.5), jnp.array(sum(PROBLEM.domain) / 2))
    np.testing.assert_allclose(features, [5, 1, 1, 1 / 4, 1 / 9, 0, 0, 0], atol=1e-14)


@pytest.mark.parametrize("couples", [False, True])
def test_only_a_network_that_couples_points_is_refused(couples):
    class Centred(nn.Module):
        @nn.compact
        def __call__(self, features):
            hidden = jnp.tanh(nn.Dense(4)(features))
            return nn.Dense(1)(hidden - hidden.mean(axis=-2 if couples else -1, keepdims=True))

    @dataclass(frozen=True)
    class Custom(Causal):
        def network(self, outputs):
            return Centred()

    if couples:
        with pytest.raises(ValueError, match="couples points"):
            Custom().validate(PROBLEM)
    else:
        assert Custom().validate(PROBLEM) is None
