"""The usual way to write a PINN in JAX: nested `grad` under `vmap`, and one jitted step for each Python call."""

import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import optax

from benchmarks.speed.workload import Workload, potential

STEPS = 10


class NestedGrad:
    """The same loss as the workload's, on a flat list of points, which is quicker this way than a grid."""

    def __init__(self, work: Workload) -> None:
        self.work, self.layers, adam = work, work.layers, optax.adam(1e-3)
        self.state, self.points = adam.init(work.layers), jnp.array(work.points)

        def step(layers: Any, state: Any, points: jax.Array) -> tuple[Any, Any]:
            updates, state = adam.update(jax.grad(self.loss)(layers, points), state)
            return optax.apply_updates(layers, updates), state

        self.step = jax.jit(step)

    def __call__(self) -> float:
        started = time.perf_counter()
        for _ in range(STEPS):
            self.layers, self.state = self.step(self.layers, self.state, self.points)
        jax.block_until_ready(self.layers)
        return (time.perf_counter() - started) / STEPS

    def output(self, layers: Any, index: int) -> Callable[[jax.Array, jax.Array], jax.Array]:
        def network(t: jax.Array, x: jax.Array) -> jax.Array:
            hidden = self.work.features(jnp, t[None], x[None], jnp.concatenate)
            for kernel, bias in layers[:-1]:
                hidden = jnp.tanh(hidden @ kernel + bias)
            return (hidden @ layers[-1][0] + layers[-1][1])[index]

        return network

    def residuals(self, layers: Any, t: jax.Array, x: jax.Array) -> jax.Array:
        problem, u = self.work.problem, self.output(layers, 0)

        def of_u(t: jax.Array, x: jax.Array) -> jax.Array:
            return potential(u(t, x), jax.grad(jax.grad(u, 1), 1)(t, x))

        phi = self.output(layers, 1) if self.work.method.form == "potential" else of_u
        equation = jax.grad(u)(t, x) - problem.kappa * jax.grad(jax.grad(phi, 1), 1)(t, x)
        return equation[None] if phi is of_u else jnp.array([equation, phi(t, x) - of_u(t, x)])

    def loss(self, layers: Any, points: jax.Array) -> jax.Array:
        work, method = self.work, self.work.method
        squares = jax.vmap(self.residuals, (None, 0, 0))(layers, *points.T) ** 2
        by_time = squares.reshape(method.times, method.positions, -1).mean(axis=1)
        losses = by_time[:, 0]
        if method.form == "potential":
            limits = vars(method)["ratio_floor"], vars(method)["ratio_ceiling"]
            ratio = jnp.clip(by_time[:, 0].mean() / by_time[:, 1].mean(), *limits)
            losses += jax.lax.stop_gradient(ratio) * by_time[:, 1]
        start = jax.vmap(self.output(layers, 0), (None, 0))(jnp.zeros(()), jnp.array(work.initial_x))
        initial = method.initial_weight * jnp.mean((start - work.problem.initial(work.initial_x)) ** 2)
        epsilon = method.epsilon / 10 ** (method.stages - 1)
        causal = jnp.exp(-epsilon * (initial + jnp.tri(len(losses), k=-1) @ losses))
        return initial + jnp.mean(jax.lax.stop_gradient(causal) * losses)
