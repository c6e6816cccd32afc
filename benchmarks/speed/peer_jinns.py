"""The workload in jinns. Its loss is lighter than ours: fixed points, and no causal weights."""

import contextlib
import io
import re
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import jinns
import numpy as np
import optax

from benchmarks.speed.workload import PROBLEM, Workload, potential

STEPS = 30


class CahnHilliard(jinns.loss.PDENonStatio):
    """Forward differentiation of both outputs at once, which is quicker here than jinns's own `laplacian_rev`."""

    def equation(self, t_x: jax.Array, network: Any, params: Any) -> jax.Array:
        def outputs(t: jax.Array, x: jax.Array) -> jax.Array:
            return network(jnp.array([t, x]), params)

        (u, phi), (u_t, _) = outputs(*t_x), jax.jacfwd(outputs)(*t_x)
        u_xx, phi_xx = jax.jacfwd(jax.jacfwd(outputs, 1), 1)(*t_x)
        return jnp.array([u_t - PROBLEM.kappa * phi_xx, phi - potential(u, u_xx)])


def initial_outputs(x: jax.Array) -> jax.Array:
    """jinns wants a starting value for every output."""
    u, u_xx = PROBLEM.initial(x[0]), jax.grad(jax.grad(PROBLEM.initial))(x[0])
    return jnp.array([u, potential(u, u_xx)])


class Peer:
    def __init__(self, work: Workload) -> None:
        self.work, key = work, jax.random.key(0)
        layers = [part for kernel, _ in work.layers for part in ((eqx.nn.Linear, *kernel.shape), (jax.nn.tanh,))]
        self.network, weights = jinns.nn.PINN_MLP.create(
            key=key,
            eqx_list=tuple(layers[:-1]),
            eq_type="PDENonStatio",
            input_transform=lambda t_x, params: work.features(jnp, t_x[:1], t_x[1:], jnp.concatenate),
        )
        ours = [jnp.array(array.T) for layer in work.layers for array in layer]
        self.params = jinns.parameters.Params(
            nn_params=jax.tree.unflatten(jax.tree.structure(weights), ours), eq_params={}
        )
        left, right = PROBLEM.domain
        sizes = {"n": len(work.points), "nb": None, "ni": len(work.initial_x), "dim": 1}
        data = jinns.data.CubicMeshPDENonStatio(key=key, min_pts=(left,), max_pts=(right,), tmin=0, tmax=1, **sizes)
        self.data = eqx.tree_at(lambda data: data.domain, data, jnp.array(work.points))
        self.loss = jinns.loss.LossPDENonStatio(
            u=self.network,
            dynamic_loss=CahnHilliard(),
            initial_condition_fun=initial_outputs,
            loss_weights=jinns.loss.LossWeightsPDENonStatio(dyn_loss=1.0, initial_condition=work.method.initial_weight),
            params=self.params,
        )

    def residuals(self) -> np.ndarray:
        at_one_point = jax.jit(lambda t_x: CahnHilliard().equation(t_x, self.network, self.params))
        return np.array(jax.vmap(at_one_point)(self.work.points))

    def __call__(self) -> float:
        """By jinns's own clock, which leaves out the compilation that every `solve` begins with."""
        options: dict[str, Any] = {"init_params": self.params, "data": self.data, "loss": self.loss}
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            jinns.solve(n_iter=STEPS, optimizer=optax.adam(1e-3), print_loss_every=10**6, **options)
        return float(re.findall(r"Training took\s+([\d.]+)", printed.getvalue())[0]) / STEPS
