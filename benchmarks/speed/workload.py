"""A method's training step as the referee runs it, and what a baseline needs in order to do the same work."""

import time
from dataclasses import replace
from functools import cached_property
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from benchmarks.refereeing.compiled import Compiled, Traced
from benchmarks.refereeing.spans import Stretch
from methods.apm import Apm
from methods.causal import Causal
from methods.parts.interface import Method, Span
from methods.parts.optimizers import Scheduled
from methods.parts.sampling import even_positions
from references.cases import load_case
from references.problem import Problem

PROBLEM, PLANE = (load_case(name).definition.problem for name in ("case1", "bubbles"))
ROUND_SECONDS = 0.2


def potential(u: Any, laplacian: Any, problem: Problem = PROBLEM) -> Any:
    return u * u * u - u - problem.alpha * laplacian


class Stepper:
    """Calling it trains for a while and returns the seconds per step. A round is whole tens of steps, as SOAP's are."""

    def __init__(self, method: Method, problem: Problem = PROBLEM, progress: float = 0.01) -> None:
        self.method, self.progress = method, progress
        with jax.enable_x64(method.precision == "float64"):
            self.compiled = Compiled(Traced(method, problem, *[8] * problem.dimensions))
            self.leaves, self.steps = self.compiled.init(0), 2
        self()
        self.steps = 10 * max(1, round(ROUND_SECONDS / self() / 10))

    @property
    def bytes(self) -> int:
        with jax.enable_x64(self.method.precision == "float64"):
            memory: Any = self.compiled.traced.advance.lower().compile().memory_analysis()
        return memory.temp_size_in_bytes + memory.argument_size_in_bytes

    def __call__(self) -> float:
        with jax.enable_x64(self.method.precision == "float64"):
            started = time.perf_counter()
            span = Stretch(self.steps, self.progress, self.progress + 1e-6)
            self.leaves, _ = self.compiled.advance(self.leaves, span)
            return (time.perf_counter() - started) / self.steps


class Workload:
    """The first step of a causal method: its weights, its points, and the residuals and gradient that it finds."""

    def __init__(self, method: Causal | Apm, problem: Problem = PROBLEM) -> None:
        self.method, self.problem = method, problem
        # With plain descent at a large rate, the change in the weights shows the training loop's own gradient.
        self._rate = 1024
        self._training = replace(method.training(problem), optimizer=Scheduled(optax.identity(), self._rate, 1))
        self._before = jax.jit(self._training.init)(jax.random.key(0))
        span: Any = jnp.array(1), jnp.array(0.0), jnp.array(1e-6)
        self._after = jax.jit(self._training.advance)(self._before, Span(*span))[0]
        self.layers = self._layers(self._before.params)
        points = self._after.batch.points
        self.points = np.stack(np.broadcast_arrays(points.t, *points.space), axis=-1).reshape(
            -1, 1 + problem.dimensions
        )
        self.initial_space = np.array(even_positions(problem, method.initial_points))
        self.initial_x = self.initial_space[0]
        self.window = problem.end_time / method.windows

    @property
    def gradient(self) -> list[tuple[np.ndarray, np.ndarray]]:
        return self._layers(jax.tree.map(lambda a, b: (a - b) / self._rate, self._before.params, self._after.params))

    @cached_property
    def residuals(self) -> np.ndarray:
        """Points × residuals."""
        field, form = self._training.field(self._before.params, self._before.window), self._training.form
        found = jax.jit(lambda *points: form.residuals(self.problem, field, *points))(*self.points.T[:, None])
        return np.stack([found[name][0] for name in self._training.terms], axis=-1)

    def features(self, library: Any, t: Any, x: Any, join: Any) -> Any:
        """The network's inputs, in JAX or PyTorch. The last axis holds t, and the positions, each in [−1, 1]."""
        orders = library.arange(1.0, self.method.modes + 1)
        angles, sizes = (
            [np.pi * x[..., axis : axis + 1] * orders for axis in range(x.shape[-1])],
            orders**-self.method.mode_damping,
        )
        waves = (sizes * wave(angle) for angle in angles for wave in (library.cos, library.sin))
        return join([self.method.time_scale / self.window * t, library.ones_like(t), *waves], -1)

    @property
    def multiplications(self) -> int:
        """In the matrix products of one step that no way of taking the derivatives could leave out.

        Each layer after the first multiplies a value, its ∂t and its ∂x up to the equation's order at every point,
        and a value at every initial point: once forwards, and twice for the gradient.
        """
        columns = len(self.points) * (2 + self._training.form.order(self.problem)) + len(self.initial_x)
        return 3 * columns * sum(kernel.size for kernel, _ in self.layers[1:])

    @staticmethod
    def _layers(params: Any) -> list[tuple[np.ndarray, np.ndarray]]:
        return [(np.array(layer["kernel"]), np.array(layer["bias"])) for _, layer in sorted(params["params"].items())]
