"""What every method is: a frozen dataclass of settings with three pure functions.

The referee compiles all three ahead of time, with the key and the span traced, and owns the loop and the
clock. So the state's shapes and types never change, and nothing here may call back to the host.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import jax
from annotated_types import Ge, Gt, Le
from jax.typing import ArrayLike

from references.problem import Problem

type PyTree = Any

# Types for settings. `--set` and suite files are checked against them.
Count = Annotated[int, Gt(0), Le(10_000_000)]
Whole = Annotated[int, Ge(0), Le(10_000_000)]
Width = Annotated[int, Gt(0), Le(4096)]
Layers = Annotated[int, Gt(0), Le(64)]
Modes = Annotated[int, Ge(0), Le(1024)]
Positive = Annotated[float, Gt(0)]
NonNegative = Annotated[float, Ge(0)]
Share = Annotated[float, Ge(0), Le(1)]
Precision = Literal["float32", "float64"]

OWN_OPTIMIZER = "its own"


class Span(NamedTuple):
    """A stretch of training: `steps` steps, while progress (the share of the budget spent) runs start to end."""

    steps: jax.Array
    start: jax.Array
    end: jax.Array

    def progress(self, step: ArrayLike) -> jax.Array:
        """Progress as the span's step number `step`, counted from 0, begins."""
        return self.start + (self.end - self.start) * step / self.steps


class Stop(IntEnum):
    RUNNING = 0
    CONVERGED = 1
    """Nothing is left to do, so the run ends before its budget does."""
    DIVERGED = 2


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Info:
    """What a span reports."""

    steps: ArrayLike
    losses: dict[str, jax.Array]
    """Each loss term. "total" is required, and a run whose total is not finite has diverged."""
    window: ArrayLike = 0
    stop: ArrayLike = Stop.RUNNING.value
    arrays: dict[str, jax.Array] = field(default_factory=dict)
    """Small vectors to keep in the history. Reports plot "times", the time points in use."""


@dataclass(frozen=True)
class Method(ABC):
    citation: ClassVar[str] = ""
    track: ClassVar[Literal["network", "hybrid"]] = "network"
    """Hybrid if u is a sum of fixed basis functions, or values on a grid, whose coefficients are trained."""
    precision: Precision = "float32"
    """JAX's default float type while the method is traced."""

    @abstractmethod
    def init(self, problem: Problem, key: jax.Array) -> PyTree:
        """Everything that changes during training, as one pytree of arrays."""

    @abstractmethod
    def advance(self, problem: Problem, state: PyTree, span: Span) -> tuple[PyTree, Info]:
        """Train for `span.steps` steps."""

    @abstractmethod
    def predict(self, problem: Problem, state: PyTree, t: jax.Array, x: jax.Array) -> jax.Array:
        """u on the tensor grid t × x. On the plane it is also given y, and gives u on t × x × y."""

    def parameters(self, state: PyTree) -> PyTree:
        """The weights that one step trains, for the tables' parameter count: by default the state's `params`."""
        return state.get("params") if isinstance(state, dict) else getattr(state, "params", None)

    def optimizer_name(self) -> str:
        """For the tables. Under a step budget, only methods that give one name are ranked together."""
        return str(getattr(self, "optimizer", OWN_OPTIMIZER))

    def objection(self, problem: Problem) -> str | None:
        """Why the method cannot take this problem, if it cannot. A suite then skips it."""
        return (
            "it takes only periodic problems in one dimension"
            if problem.dimensions > 1 or problem.region.has_walls
            else None
        )

    def validate(self, problem: Problem) -> None:  # noqa: B027
        """Raise ValueError to refuse the run. Called once, before training and off the clock."""
