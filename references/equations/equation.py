"""An evolution equation, u_t = F, read from lines of text. The solver and every residual start from it."""

import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from references.equations import terms
from references.equations.expression import MAX_ORDER, NAME, Scope, canonical, plain_name
from references.equations.terms import AXES, Term
from references.inputs import FileModel, read_toml

BUILT_IN = Path(__file__).parent
UNKNOWN = "u"
"""The evolving field's name in terms, whatever the text calls it."""
MAX_LINES, MAX_TERMS = 9, 5000


class EquationFile(FileModel):
    equation: str
    conserved: str | None = None
    energy: str | None = None
    coefficients: tuple[str, ...]
    positive: tuple[str, ...] = ()
    """The coefficients that must be above zero."""
    conserved_under: tuple[str, ...] = ("periodic",)


@functools.cache
def built_in_equations() -> dict[str, EquationFile]:
    return {path.stem: read_toml(path, EquationFile) for path in sorted(BUILT_IN.glob("*.toml"))}


@dataclass(frozen=True)
class Equation:
    rate: Term
    """F, with its helper fields written out and its derivatives not yet carried out."""
    direct: Term
    """F in the derivatives of u."""
    split: Term
    """F in the derivatives of u and of the helper fields."""
    helpers: tuple[tuple[str, Term], ...]
    """Each helper field that depends on u, in the derivatives of u and of the others."""
    conserved: Term | None
    energy: Term | None
    """Both are densities, in the derivatives of u."""

    @property
    def order(self) -> int:
        return terms.order_of(self.direct)

    @property
    def is_autonomous(self) -> bool:
        """Whether neither t nor a position appears in it."""
        return not terms.leaves(self.direct, kind="coordinate")

    def written_out(self, name: str) -> Term:
        """A helper field in the derivatives of u."""
        return terms.expanded(_substituted(terms.field(name), dict(self.helpers)))


def canonical_lines(typed: str, coefficients: frozenset[str]) -> str:
    """Raises ValueError."""
    lines = [line.strip() for line in re.split(r"[\n;]", re.sub(r"#.*", "", typed)) if line.strip()]
    if len(lines) > MAX_LINES:
        raise ValueError(f"more than the limit of {MAX_LINES} lines")
    if not lines or any(line.count("=") != 1 for line in lines):
        raise ValueError("each line needs one '=', as in u_t = nu*u_xx - u*u_x")
    sides = [line.split("=") for line in lines]
    names = coefficients | {left.strip() for left, _ in sides}
    return "\n".join(" = ".join(canonical(side, names) for side in pair) for pair in sides)


def names_in(*texts: str | None) -> set[str]:
    return {plain_name(name) for text in texts for name in NAME.findall(text or "")}


def read_equation(
    text: str, coefficients: Mapping[str, float], dimensions: int, conserved: str | None, energy: str | None
) -> Equation:
    """From canonical texts. Raises ValueError, with the reason, for an equation of a kind that is not covered."""
    lines = [line.partition(" = ")[::2] for line in text.splitlines()]
    evolving = [
        line
        for line in lines
        if any(re.search(r"_[xy]*t[txy]*$", name) for name in names_in(*line) - set(coefficients))
    ]
    if len(evolving) != 1:
        raise ValueError(f"exactly one line must have a derivative in time, such as u_t, and {len(evolving)} do")
    stems = {
        found[1]
        for name in names_in(*evolving[0]) - set(coefficients)
        if (found := re.fullmatch(r"(.+)_[xy]*t[txy]*", name))
    }
    own, definitions = min(stems), dict(line for line in lines if line is not evolving[0])
    taken = {own, *coefficients, "t", *AXES}
    if (
        len(stems) > 1
        or len(definitions) < len(lines) - 1
        or not all(map(str.isidentifier, definitions))
        or taken & {*definitions}
    ):
        raise ValueError("there is one evolving field, and each other line gives a new name its meaning: phi = ...")
    values = {name: terms.coordinate(name) for name in ("t", *AXES[:dimensions])}
    scope = Scope(
        values | {name: terms.number(value) for name, value in coefficients.items()}, {own, *definitions}, dimensions
    )
    # A helper may be called u when the evolving field is not.
    renamed = {terms.field(name): terms.field(f"helper {name}") for name in definitions} | {
        terms.field(own): terms.field(UNKNOWN)
    }

    def read(side: str) -> Term:
        return terms.substituted(scope.read(side), renamed)

    meanings = {f"helper {name}": read(meaning) for name, meaning in definitions.items()}
    try:
        rate = _solved_for(terms.coordinate(f"{own}_t"), *map(read, evolving[0]))
        whole = _substituted(rate, meanings)
        sources = {name: term for name, term in meanings.items() if not terms.leaves(_substituted(term, meanings))}
        helpers = {
            name: _expanded(_substituted(meanings[name], sources))
            for name in _needed(rate, meanings)
            if name not in sources
        }
        densities = [
            None if text is None else _expanded(_substituted(read(text), meanings)) for text in (conserved, energy)
        ]
        equation = Equation(
            whole, _expanded(whole), _expanded(_substituted(rate, sources)), tuple(helpers.items()), *densities
        )
    except RecursionError:
        raise ValueError("it is too deeply nested") from None
    if not all(np.isfinite(term.detail) for term in terms.leaves(equation.direct, kind="number")):
        raise ValueError("a constant in it is not finite")
    if any(term and terms.order_of(term) > 2 for term in densities):
        raise ValueError("'conserved' and 'energy' may have derivatives up to the second")
    if any(term and terms.coordinate(f"{own}_t") in terms.walk(term) for term in densities):
        raise ValueError("'conserved' and 'energy' may have no derivative in time")
    return equation


def parity(term: Term, axis: int) -> int:
    """1 or −1 if that is the factor by which the expanded term changes when the fields are mirrored, and else 0."""
    known = random_values(term)
    mirrored = {
        leaf: value * (-1) ** leaf.detail[1][axis] if leaf.kind == "field" else value for leaf, value in known.items()
    }
    return next((sign for sign in (1, -1) if are_alike([term], known, mirrored, sign)), 0)


def random_values(*whole: Term) -> dict[Term, np.ndarray]:
    """Of the fields and coordinates, for testing an identity. Some are likely to be in any function's domain."""
    random, leaves = np.random.default_rng(0), (*terms.leaves(*whole), *terms.leaves(*whole, kind="coordinate"))
    return {leaf: random.uniform(-1, 1, 64) * 10 ** random.uniform(-1, 0.5, 64) for leaf in leaves}


def are_alike(whole: list[Term], first: dict[Term, np.ndarray], second: dict[Term, np.ndarray], sign: int = 1) -> bool:
    with np.errstate(all="ignore"):
        pairs = zip(terms.evaluate(whole, first), terms.evaluate(whole, second), strict=True)
        return all(np.allclose(a, sign * b, rtol=1e-10, atol=0, equal_nan=True) for a, b in pairs)


def _solved_for(rate: Term, left: Term, right: Term) -> Term:
    if left is rate and rate not in terms.walk(right):
        return right
    difference = left - right
    is_differentiated = any(rate in terms.walk(part) for part in terms.leaves(difference, kind="slope"))
    factor = terms.partial(_expanded(difference), rate)
    if is_differentiated or not factor.is_number or factor is terms.ZERO:
        raise ValueError(f"{rate.detail} may have only a constant factor, and no derivative")
    return -terms.substituted(difference, {rate: terms.ZERO}) / factor


def _needed(term: Term, meanings: Mapping[str, Term]) -> list[str]:
    direct = [leaf.detail[0] for leaf in terms.leaves(term) if leaf.detail[0] in meanings]
    return list(dict.fromkeys(name for helper in direct for name in (helper, *_needed(meanings[helper], meanings))))


def _substituted(term: Term, meanings: Mapping[str, Term], within: tuple[str, ...] = ()) -> Term:
    def meaning(part: Term) -> Term:
        if part.kind != "field" or (name := part.detail[0]) not in meanings:
            return part
        if name in within:
            raise ValueError(f"{name.removeprefix('helper ')} is defined by itself")
        axes = [axis for axis, count in enumerate(part.detail[1]) for _ in range(count)]
        return functools.reduce(terms.slope, axes, _substituted(meanings[name], meanings, (*within, name)))

    return terms.rebuilt(term, meaning)


def _expanded(term: Term) -> Term:
    depths: dict[Term, int] = {}
    for part in terms.walk(term):
        depths[part] = max((depths[inner] for inner in part.parts), default=0) + (part.kind == "slope")
    if depths[term] > MAX_ORDER:
        raise ValueError(f"it has a derivative of order {depths[term]}, and the limit is {MAX_ORDER}")
    if len(list(terms.walk(whole := terms.expanded(term)))) > MAX_TERMS:
        raise ValueError(f"written out, it has more than the limit of {MAX_TERMS:,} operations")
    return whole
