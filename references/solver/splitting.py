"""An equation as the solver needs it: a constant linear part, and derivatives of pointwise terms."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from references.equations import terms
from references.equations.equation import UNKNOWN, parity
from references.equations.terms import AXES, Orders, Term
from references.problem import Problem

U = terms.field(UNKNOWN)


class UnresolvedError(Exception):
    """The solver cannot take this problem. The message says why."""


@dataclass(frozen=True)
class Split:
    """u_t = Σ linear[α] D^α u + Σ D^α pointwise[α]. Derivatives are kept outside where they can be, to conserve."""

    linear: dict[Orders, float]
    pointwise: dict[Orders, Term]

    @classmethod
    def of(cls, problem: Problem) -> "Split":
        linear: dict[Orders, float] = defaultdict(float)
        pointwise: dict[Orders, Term] = defaultdict(lambda: terms.ZERO)
        for orders, factor, term in _summands(problem.equation.rate, (0, 0), 1):
            if term is U and _is_diagonal(problem, orders):
                linear[orders] += factor
                continue
            term = terms.number(factor) * terms.expanded(term)
            if not _stays_outside(problem, orders, term):
                for axis in (0,) * orders[0] + (1,) * orders[1]:
                    term = terms.derivative(term, axis)
                orders = (0, 0)
            pointwise[orders] += term
        return cls(dict(linear), dict(pointwise))


def stiff_part(problem: Problem, split: Split, start: dict[Term, np.ndarray]) -> dict[Orders, float]:
    """What to add to the linear part, and take from the rest, where even derivatives have varying factors.

    `start` has the fields and coordinates at t = 0. Raises UnresolvedError if the equation is ill-posed there.
    """
    direct, stiff, is_highest = problem.equation.direct, {}, True
    moments = np.linspace(0, problem.end_time, 5).reshape(-1, *[1] * problem.dimensions)
    # With these signs, a positive factor damps short waves.
    for order, sign in ((4, -1), (2, 1)):
        leaves = [leaf for leaf in terms.leaves(direct) if sum(leaf.detail[1]) == order]
        factors = terms.evaluate(
            [terms.partial(direct, leaf) for leaf in leaves], {**start, terms.coordinate("t"): moments}
        )
        damping = {leaf.detail[1]: sign * np.asarray(factor) for leaf, factor in zip(leaves, factors, strict=True)}
        if not any(each.any() for each in damping.values()):
            continue
        if is_highest:
            _refuse_growth(damping, order, problem.dimensions)
        for orders, each in damping.items():
            if orders[0] % 2 == 0 and _is_diagonal(problem, orders):
                stiff[orders] = sign * (each.max() if is_highest else each.mean()) - split.linear.get(orders, 0)
        is_highest = False
    return stiff


def _refuse_growth(damping: dict[Orders, np.ndarray], order: int, dimensions: int) -> None:
    scale = max(np.abs(each).max() for each in damping.values())
    for angle in np.arange(12 if dimensions > 1 else 1) * np.pi / 12:
        along = sum(each * np.cos(angle) ** i * np.sin(angle) ** j for (i, j), each in damping.items())
        if np.min(along) < -1e-6 * scale:
            raise UnresolvedError(
                f"it is ill-posed: its derivative of order {order} makes ever shorter waves grow ever faster. "
                "Check that term's sign"
            )


def _summands(term: Term, orders: Orders, factor: float) -> Iterator[tuple[Orders, float, Term]]:
    first, last = term.parts[0] if term.parts else term, term.parts[-1] if term.parts else term
    match term.kind:
        case "+" | "-":
            yield from _summands(first, orders, factor)
            yield from _summands(last, orders, factor if term.kind == "+" else -factor)
        case "neg":
            yield from _summands(first, orders, -factor)
        case "*" if first.is_number:
            yield from _summands(last, orders, factor * first.detail)
        case "*" | "/" if last.is_number:
            yield from _summands(first, orders, factor * last.detail if term.kind == "*" else factor / last.detail)
        case "slope":
            yield from _summands(first, (orders[0] + (term.detail == 0), orders[1] + (term.detail == 1)), factor)
        case _:
            yield orders, factor, term


def _is_diagonal(problem: Problem, orders: Orders) -> bool:
    """Whether this derivative keeps each wave to itself. Between fixed ends, u also has a part that is no wave."""
    match problem.region.boundary:
        case "no-flux":
            return orders[0] % 2 == orders[1] % 2 == 0
        case "dirichlet":
            return orders == (2, 0)
    return True


def _stays_outside(problem: Problem, orders: Orders, term: Term) -> bool:
    """Whether the term goes on smoothly enough beyond the ends for its spectrum to be differentiated."""
    for axis, order in enumerate(orders):
        if order and not problem.region.has_walls and terms.coordinate(AXES[axis]) in terms.walk(term):
            return False
        if order and problem.region.has_walls:
            is_even_in_itself = order == 1 or terms.coordinate(AXES[axis]) not in terms.walk(term)
            if problem.region.boundary == "dirichlet" or not is_even_in_itself or parity(term, axis) != (-1) ** order:
                return False
    return True
