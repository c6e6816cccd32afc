"""Branching inside compiled code. On a GPU, each loop's turn and each branch waits for the host to read a flag."""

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


def often[Tree](condition: ArrayLike, change: Callable[[Tree], Tree], tree: Tree) -> Tree:
    """As `when`, for work that is light or usually due. A GPU does it every time, and keeps it or not."""
    return jax.lax.platform_dependent(
        tree,
        cuda=lambda tree: choose(condition, change(tree), tree),
        default=lambda tree: when(condition, change, tree),
    )


def choose[Tree](condition: ArrayLike, if_true: Tree, if_false: Tree) -> Tree:
    """`jnp.where` on two pytrees. Use it for work that is cheap."""
    return jax.tree.map(lambda a, b: jnp.where(condition, a, b), if_true, if_false)


def pick[Tree](index: jax.Array, *options: Tree) -> Tree:
    """`options[index]`. For large trees on a CPU, a branch compiles faster than `choose`."""
    return jax.lax.platform_dependent(
        index.astype(int),
        cuda=lambda index: jax.tree.map(lambda *leaves: jnp.stack(leaves)[index], *options),
        default=lambda index: jax.lax.switch(index, [lambda option=option: option for option in options]),
    )
