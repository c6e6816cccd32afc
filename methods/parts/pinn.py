"""A method composed of parts. A subclass changes settings, or overrides the functions that choose the parts."""

from abc import abstractmethod
from dataclasses import dataclass, replace

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from methods.parts.ansatz import Ansatz
from methods.parts.calculus.derivatives import Field, check_pointwise
from methods.parts.constraints import BoundaryCondition, Constraint, StartingProfile
from methods.parts.criteria import Criterion
from methods.parts.embedding import ByAxis, Embedding
from methods.parts.interface import (
    OWN_OPTIMIZER,
    Count,
    Info,
    Layers,
    Method,
    Modes,
    NonNegative,
    Positive,
    PyTree,
    Share,
    Span,
    Whole,
    Width,
)
from methods.parts.loop.state import State
from methods.parts.loop.training import Profile, Training
from methods.parts.marching import Windows
from methods.parts.networks import Architecture, ChebyshevKan, Mlp, Separable
from methods.parts.optimizers import Minimiser
from methods.parts.presets import PRESETS, OptimizerName, Preset
from methods.parts.residuals import FORMS, Form, FormName
from methods.parts.sampling import Sampler, positions_at
from methods.parts.weighting import Weighting
from references.problem import Problem


@dataclass(frozen=True)
class Pinn(Method):
    optimizer: OptimizerName = "adam"
    """The optimizer, with its preset."""
    learning_rate: Positive | None = None
    """Replaces the preset's rate at the start of a window."""
    rate_decay: Positive | None = None
    """Replaces the preset's factor by which the rate falls over a window."""
    adam_share: Share | None = None
    """Replaces the preset's share of a window that Adam gets before L-BFGS, SSBroyden or `lm`."""
    architecture: Architecture = "mlp"
    """Tanh layers, a Chebyshev KAN, or a sum of products of one network for each coordinate."""
    width: Width = 64
    """Units in a hidden layer."""
    depth: Layers = 4
    """Hidden layers."""
    gated: bool = False
    """Gate each tanh layer by two more layers on the inputs."""
    modes: Modes = 10
    """Fourier modes on each axis, which make the boundary condition exact. With 0, a penalty imposes it instead."""
    mode_damping: NonNegative = 1
    """Mode k is divided by k to this power."""
    time_scale: Positive = 2.5
    """The time input runs from 0 to this over a network's times."""
    form: FormName = "fourth-order"
    """One equation for u, or one more for each helper field, such as the chemical potential."""
    equation_weight: Positive = 1
    """The weight of the residual with u_t."""
    potential_weight: Positive = 1
    """The weight of a residual that defines a helper field."""
    exact_start: bool = False
    """u is its window's starting profile plus τ times the network, so that the profile needs no penalty."""
    initial_weight: Positive = 100
    """The weight of a window's starting profile."""
    initial_points: Count = 256
    """Evenly spaced positions of the starting profile; on the plane, eight times as many."""
    periodic_weight: NonNegative = 1
    """The weight of the penalty on the boundary condition, when there are no modes."""
    windows: Width = 1
    """Time windows."""
    first_effort: Positive = 1
    """The first window's budget, as a multiple of each other's."""
    warm_start: bool = True
    """Start a window's own network from the last one's weights."""
    carry_time: bool = True
    """After a warm start the time input runs on, so the new network begins at the last one's final profile."""
    redraw_every: Whole = 1
    """Steps between draws of the points; 0 for one draw a window."""

    @abstractmethod
    def sampler(self) -> Sampler: ...

    def network(self, outputs: int) -> nn.Module:
        """Any Flax module from features on the last axis to `outputs` values on the last axis."""
        if self.architecture == "kan":
            return ChebyshevKan(self.width, self.depth, outputs)
        return (Mlp if self.architecture == "mlp" else Separable)(self.width, self.depth, outputs, self.gated)

    def ansatz(self) -> Ansatz:
        embedding = ByAxis if self.architecture == "separable" else Embedding
        return Ansatz(embedding(self.modes, self.time_scale, self.mode_damping))

    def residual(self) -> Form:
        return FORMS[self.form]

    def new_params(self, training: Training, key: jax.Array, profile: Profile) -> PyTree:
        """Weights for a network whose window starts at `profile`."""
        params = training.network.init(key, training.ansatz.inputs(training.problem))
        # Flax makes float32 weights unless it is told otherwise, whatever the method's precision.
        return jax.tree.map(lambda weights: weights.astype(float), params)

    def weightings(self) -> tuple[Weighting, ...]:
        """Applied in order."""
        return ()

    def constraints(self) -> tuple[Constraint, ...]:
        start = StartingProfile(self.initial_weight, self.initial_points)
        return (start,) if self.ansatz().keeps_boundary else (start, BoundaryCondition(self.periodic_weight, times=32))

    def marching(self) -> Windows:
        return Windows(self.windows, self.first_effort)

    def criterion(self) -> Criterion:
        return Criterion()

    def preset(self) -> Preset:
        return PRESETS[self.optimizer]

    def descent(self) -> Minimiser:
        changes = {name: getattr(self, name) for name in ("learning_rate", "rate_decay", "adam_share")}
        return replace(self.preset(), **{k: v for k, v in changes.items() if v is not None}).build()

    def optimizer_name(self) -> str:
        is_misnamed = self.optimizer in PRESETS and self.descent() != Pinn.descent(self)
        return OWN_OPTIMIZER if is_misnamed else self.optimizer

    def training(self, problem: Problem) -> Training:
        terms = dict.fromkeys(self.residual().formulas(problem), self.potential_weight)
        return Training(
            problem=problem,
            network=self.network(outputs=len(terms)),
            ansatz=self.ansatz(),
            form=self.residual(),
            criterion=self.criterion(),
            exact_start=self.exact_start,
            terms=terms | {"equation": self.equation_weight},
            constraints=tuple(part for part in self.constraints() if part.applies_to(problem)),
            sampler=replace(self.sampler(), dimensions=problem.dimensions),
            weightings=self.weightings(),
            marching=self.marching(),
            optimizer=self.descent(),
            warm_start=self.warm_start,
            carry_time=self.carry_time,
            new_params=self.new_params,
        )

    def init(self, problem: Problem, key: jax.Array) -> State:
        return self.training(problem).init(key)

    def advance(self, problem: Problem, state: State, span: Span) -> tuple[State, Info]:
        return self.training(problem).advance(state, span)

    def predict(self, problem: Problem, state: State, t: jax.Array, x: jax.Array, *y: jax.Array) -> jax.Array:
        return self.training(problem).predict(state, t, x, *y)

    def objection(self, problem: Problem) -> str | None:
        return None

    def validate(self, problem: Problem) -> None:
        training, random = self.training(problem), np.random.default_rng(0)
        shapes = jax.eval_shape(lambda: training.init(jax.random.key(0))).params
        if (training.network.__module__, training.ansatz.__module__) == (Mlp.__module__, Ansatz.__module__):
            return  # Known to be pointwise, which spares a compilation.
        # Random weights, since a network's own first weights may shut the very layers that couple points.
        params = jax.tree.map(lambda leaf: random.normal(0, leaf.size**-0.25, leaf.shape).astype(leaf.dtype), shapes)
        x, *y = positions_at(problem, *jnp.array(random.random((problem.dimensions, 5))))

        def along_x() -> Field:
            field = training.field(params, Windows(1).first(problem))
            return lambda t, x: field(t, x, *(jnp.full_like(x, each[0]) for each in y))

        check_pointwise(along_x, jnp.array(problem.end_time * random.random(3)), x)
