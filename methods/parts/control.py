"""Branching inside compiled code."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike


def when[Tree](condition: ArrayLike, change: Callable[[Tree], Tree], tree: Tree) -> Tree:
    """`change(tree)` if the condition holds, else `tree`. Use it for work that is costly and rare."""
    if isinstance(condition, bool):
        return change(tree) if condition else tree
    # A loop of one turn or none updates large arrays in place, where `lax.cond` would copy them.
    return jax.lax.while_loop(lambda turn: turn[0], lambda turn: (False, change(turn[1])), (condition, tree))[1]


def choose[Tree](condition: ArrayLike, if_true: Tree, if_false: Tree) -> Tree:
    """`jnp.where` on two pytrees. Use it for work that is cheap."""
    return jax.tree.map(lambda a, b: jnp.where(condition, a, b), if_true, if_false)
