"""Mathematics as a graph of terms, which can be differentiated, and evaluated by NumPy or JAX."""

import functools
import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

AXES = ("x", "y")
Orders = tuple[int, int]
"""Of a derivative, in x and in y."""


@dataclass(frozen=True, eq=False)
class Term:
    """Equal terms are one object, so shared parts are worked on once. Make them with this module's functions."""

    kind: str
    parts: tuple["Term", ...] = ()
    detail: Any = None

    def __add__(self, other: "Term") -> "Term":
        return other if self is ZERO else self if other is ZERO else apply("+", self, other)

    def __sub__(self, other: "Term") -> "Term":
        return self if other is ZERO else -other if self is ZERO else apply("-", self, other)

    def __neg__(self) -> "Term":
        return apply("neg", self)

    def __mul__(self, other: "Term") -> "Term":
        if ZERO in (self, other):
            return ZERO
        return other if self is ONE else self if other is ONE else apply("*", self, other)

    def __truediv__(self, other: "Term") -> "Term":
        return self if other is ONE or (self is ZERO and other is not ZERO) else apply("/", self, other)

    def __pow__(self, other: "Term") -> "Term":
        return self if other is ONE else apply("^", self, other)

    @property
    def is_number(self) -> bool:
        return self.kind == "number"


@functools.cache
def _term(kind: str, parts: tuple[Term, ...] = (), detail: Any = None) -> Term:
    return Term(kind, parts, detail)


def number(value: float) -> Term:
    return _term("number", (), float(value))


def coordinate(name: str) -> Term:
    return _term("coordinate", (), name)


def field(name: str, orders: Orders = (0, 0)) -> Term:
    return _term("field", (), (name, orders))


def slope(term: Term, axis: int) -> Term:
    """A derivative that is not yet carried out."""
    return _term("slope", (term,), axis)


def opaque(function: Callable[..., Any], *parts: Term) -> Term:
    """It can be evaluated, and not differentiated."""
    return _term("opaque", parts, function)


def apply(kind: str, *parts: Term) -> Term:
    if all(part.is_number for part in parts):
        # NumPy's scalars overflow to inf, where Python's integers would grow for ever.
        with np.errstate(all="ignore"):
            return number(_operation(kind, np)(*(np.float64(part.detail) for part in parts)))
    return _term(kind, parts)


ZERO, HALF, ONE, TWO = map(number, (0, 0.5, 1, 2))

# Each function's derivative, from its argument and its value.
FUNCTIONS: dict[str, Callable[[Term, Term], Term]] = {
    "sin": lambda a, _: apply("cos", a),
    "cos": lambda a, _: -apply("sin", a),
    "tan": lambda _, value: ONE + value * value,
    "asin": lambda a, _: ONE / apply("sqrt", ONE - a * a),
    "acos": lambda a, _: -ONE / apply("sqrt", ONE - a * a),
    "atan": lambda a, _: ONE / (ONE + a * a),
    "sinh": lambda a, _: apply("cosh", a),
    "cosh": lambda a, _: apply("sinh", a),
    "tanh": lambda _, value: ONE - value * value,
    "sech": lambda a, value: -value * apply("tanh", a),
    "exp": lambda _, value: value,
    "log": lambda a, _: ONE / a,
    "sqrt": lambda _, value: HALF / value,
    "abs": lambda a, _: apply("sign", a),
    "sign": lambda *_: ZERO,
}


def derivative(term: Term, axis: int) -> Term:
    """In x or y, of a term whose own derivatives have been carried out."""
    return _differentiated(term, axis)


def partial(term: Term, leaf: Term) -> Term:
    """By one field's derivative, with all else held."""
    return _differentiated(term, leaf)


@functools.cache
def _differentiated(term: Term, by: int | Term) -> Term:
    if not term.parts:
        if isinstance(by, Term):
            return ONE if term is by else ZERO
        if term.kind == "field":
            name, (in_x, in_y) = term.detail
            return field(name, (in_x + (by == 0), in_y + (by == 1)))
        return ONE if term is coordinate(AXES[by]) else ZERO
    a, b = term.parts[0], term.parts[-1]
    da, db = _differentiated(a, by), _differentiated(b, by)
    match term.kind:
        case "+":
            return da + db
        case "-":
            return da - db
        case "neg":
            return -da
        case "*":
            return da * b + a * db
        case "/":
            return (da - term * db) / b
        case "^":
            return b * (ONE if b is ONE else a ** (b - ONE)) * da + term * apply("log", a) * db
        case "min" | "max":
            side = apply("sign", a - b if term.kind == "max" else b - a)
            return HALF * (da + db + side * (da - db))
    return FUNCTIONS[term.kind](a, term) * da


def rebuilt(term: Term, change: Callable[[Term], Term]) -> Term:
    """`change` applied to every term, from the leaves up."""
    new: dict[Term, Term] = {}
    for old in walk(term):
        parts = tuple(new[part] for part in old.parts)
        if old.kind in ARITHMETIC:
            new[old] = change(ARITHMETIC[old.kind](*parts))
        else:
            is_function = parts and old.detail is None
            new[old] = change(apply(old.kind, *parts) if is_function else _term(old.kind, parts, old.detail))
    return new[term]


def substituted(term: Term, replacements: Mapping[Term, Term]) -> Term:
    return rebuilt(term, lambda part: replacements.get(part, part))


@functools.cache
def expanded(term: Term) -> Term:
    """With its derivatives carried out, so that only fields have any."""
    return rebuilt(term, lambda part: derivative(part.parts[0], part.detail) if part.kind == "slope" else part)


def walk(*terms: Term) -> Iterator[Term]:
    """Each term once, after its parts."""
    seen, waiting = set(), [(term, False) for term in reversed(terms)]
    while waiting:
        term, is_ready = waiting.pop()
        if is_ready:
            yield term
        elif term not in seen:
            seen.add(term)
            waiting += [(term, True), *((part, False) for part in reversed(term.parts))]


@functools.cache
def leaves(*terms: Term, kind: str = "field") -> tuple[Term, ...]:
    return tuple(term for term in walk(*terms) if term.kind == kind)


def order_of(*terms: Term) -> int:
    """The highest derivative of a field, in expanded terms."""
    return max((sum(leaf.detail[1]) for leaf in leaves(*terms)), default=0)


def evaluate(terms: Sequence[Term], known: Mapping[Term, Any], library: Any = np) -> list[Any]:
    """`known` has the arrays of the fields and coordinates. A constant term gives a Python number."""
    constants, program = _program(tuple(terms), library)
    values = {**constants, **known}
    for term, operation, finished in program:
        values[term] = operation(*[values[part] for part in term.parts])
        for part in finished:
            del values[part]
    return [values[term] for term in terms]


@functools.cache
def _program(terms: tuple[Term, ...], library: Any) -> tuple[dict[Term, float], list[tuple[Term, Any, list[Term]]]]:
    """The constants; then each operation, with the values that are not needed after it."""
    order = [term for term in walk(*terms) if term.parts]
    last_use = {part: term for term in order for part in term.parts if part not in terms}
    steps = [
        (
            term,
            term.detail if term.kind == "opaque" else _operation(term.kind, library),
            [part for part in dict.fromkeys(term.parts) if last_use.get(part) is term],
        )
        for term in order
    ]
    return {term: term.detail for term in walk(*terms) if term.is_number}, steps


def _power(base: Any, exponent: Any) -> Any:
    """Whole powers have derivatives at 0 and below, and small ones are far quicker as products."""
    if isinstance(exponent, float) and exponent in range(-64, 65):
        return math.prod([base] * (int(exponent) - 1), start=base) if 0 < exponent <= 4 else base ** int(exponent)
    return base**exponent


ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "neg": operator.neg,
    "*": operator.mul,
    "/": operator.truediv,
    "^": operator.pow,
}


def _operation(kind: str, library: Any) -> Callable[..., Any]:
    if kind in ARITHMETIC:
        return _power if kind == "^" else ARITHMETIC[kind]
    if kind == "sech":
        return lambda value: 1 / library.cosh(value)
    return getattr(library, {"min": "minimum", "max": "maximum"}.get(kind, kind))
