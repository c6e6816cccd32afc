"""All that changes while a method that is composed of parts trains."""

from typing import NamedTuple

import jax

from methods.parts.interface import PyTree
from methods.parts.scene import Points, Weights, Window


class Batch(NamedTuple):
    """What the loss is made of, beside its weights."""

    key: jax.Array
    points: Points
    sampler: PyTree
    constraints: tuple[PyTree, ...]
    drawn_at: jax.Array
    criterion: PyTree


class State(NamedTuple):
    params: PyTree
    optimizer: PyTree
    window: Window
    step: jax.Array
    """Steps taken in this window."""
    batch: Batch
    weightings: tuple[PyTree, ...]
    weights: Weights
    losses: dict[str, jax.Array]
    trained: tuple[PyTree, Window]
    """Each network's best weights and its window, stacked. Predictions come from these."""
