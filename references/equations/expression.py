"""Typed mathematics, read into terms. Only a fixed list of forms is understood, and nothing is run as code."""

import ast
import functools
import math
import re
import unicodedata
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace

from references.equations import terms
from references.equations.terms import AXES, Term
from references.inputs import unknown

MAX_CHARACTERS = 4000
MAX_DEPTH = 200
MAX_ORDER = 4

CONSTANTS = {"pi": math.pi, "e": math.e}
FUNCTIONS = (*terms.FUNCTIONS, "min", "max")
OPERATORS = {"dx", "dy", "laplace", "div", "grad"}
SIGNS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^"}
# MATLAB's operators, and the symbols that come along when a formula is pasted from a paper.
SPELLINGS = {
    **{".^": "**", "^": "**", ".*": "*", "./": "/", "−": "-", "–": "-", "×": "*", "·": "*", "π": "pi"},
    **{"²": "**2", "³": "**3", "⁴": "**4"},
}
# Other languages' names. Capitals make no difference either, as in Mathematica's Pi.
SYNONYMS = {
    **{"ln": "log", "arcsin": "asin", "arccos": "acos", "arctan": "atan", "fabs": "abs"},
    **{"minimum": "min", "maximum": "max", "lap": "laplace", "laplacian": "laplace"},
}
NAME = re.compile(r"(?<![\w.])(?:(?:jax\.numpy|numpy|np|jnp|math|torch|tf|sympy)\.)?([^\W\d]\w*)")


def plain_name(name: str) -> str:
    """As Python's parser will see it, for which `lambda` is no name."""
    return unicodedata.normalize("NFKC", "λ" if name == "lambda" else name)


def canonical(typed: str, names: Collection[str] = ()) -> str:
    """One text for all spellings of a formula. Raises ValueError. `names` are the user's own, and stay as they are."""
    if len(typed) > MAX_CHARACTERS:
        raise ValueError(f"longer than the limit of {MAX_CHARACTERS} characters")
    if "#" in typed:
        raise ValueError("'#' is not mathematics")

    def our_name(found: re.Match[str]) -> str:
        name = SYNONYMS.get(found[1].lower(), found[1].lower())
        is_ours = name in (*AXES, *CONSTANTS, *FUNCTIONS, *OPERATORS, "noise") and found[0] not in names
        return name if is_ours else plain_name(found[0])

    text = re.sub(r"_\{(\w+)\}", r"_\1", " ".join(typed.split()))
    text = re.sub(r"(?:∇²|∇\^2|Δ|∆) ?(?:(?=\()|([^\W\d]\w*)(?![\w(^²³⁴]))", _laplacian, text)
    # As printed, π multiplies its neighbours: 2πx. After a division or a power, that would be a guess.
    text = re.sub(r"(?<![\w./^])(?<!\*\*)(?<![/^] )(\d+(?:\.\d+)? ?)?π ?([xy]\b)?", _product, text)
    text = NAME.sub(our_name, re.sub("|".join(map(re.escape, SPELLINGS)), lambda m: SPELLINGS[m[0]], text))
    try:
        tree = ast.parse(text, mode="eval").body
    except (SyntaxError, RecursionError, MemoryError):
        raise ValueError(
            f"cannot read {typed!r:.80}: check the brackets, and write every product with *, as in 2*pi*x"
        ) from None
    _check(tree, chains_are_ambiguous="^" in typed)
    return ast.unparse(tree)


def constant(typed: str) -> float:
    """Of a formula without names, such as 2*pi."""
    value = Scope().read(canonical(typed)).detail
    if not math.isfinite(value):
        raise ValueError(f"{typed!r:.80} is not finite")
    return value


@dataclass(frozen=True)
class Scope:
    """What the names of a formula mean."""

    values: Mapping[str, Term] = field(default_factory=dict)
    fields: Collection[str] = ()
    dimensions: int = 1
    noise: Callable[[float, float], Term] | None = None
    grad_axis: int | None = None

    def read(self, text: str) -> Term:
        """`text` is canonical."""
        return self._term(ast.parse(text, mode="eval").body)

    def _term(self, node: ast.expr) -> Term:
        match node:
            case ast.Constant(value=int() | float() as value):
                return terms.number(value)
            case ast.Name(id=name):
                return self._named(name)
            case ast.UnaryOp(op=op, operand=operand):
                return -self._term(operand) if isinstance(op, ast.USub) else self._term(operand)
            case ast.BinOp(left=left, op=op, right=right):
                return terms.ARITHMETIC[SIGNS[type(op)]](self._term(left), self._term(right))
            case ast.Call(func=ast.Name(id="div"), args=[flux]) if self.fields:
                along = (
                    terms.slope(replace(self, grad_axis=axis)._term(flux), axis) for axis in range(self.dimensions)
                )
                if self.dimensions > 1 and "grad(" not in ast.unparse(flux):
                    raise ValueError("div takes a flux with grad in it, as in div(M*grad(u))")
                return sum(along, terms.ZERO)
            case ast.Call(func=ast.Name(id="dot"), args=[first, second]) if self.fields:
                scopes = [replace(self, grad_axis=axis) for axis in range(self.dimensions)]
                return sum((scope._term(first) * scope._term(second) for scope in scopes), terms.ZERO)
            case ast.Call(func=ast.Name(id=name), args=arguments):
                return self._called(name, [self._term(argument) for argument in arguments])
        raise ValueError(f"not a checked expression: {ast.unparse(node)}")

    def _named(self, name: str) -> Term:
        if name in self.values:
            return self.values[name]
        if name in self.fields:
            return terms.field(name)
        if name in CONSTANTS:
            return terms.number(CONSTANTS[name])
        stem, _, letters = name.rpartition("_")
        if stem in self.fields and letters == "t":
            return terms.coordinate(name)
        if stem in self.fields and re.fullmatch("[txy]+", letters):
            if "t" in letters:
                raise ValueError(f"{name}: the only derivative in time that may appear is {stem}_t")
            return functools.reduce(self._slope, map(AXES.index, letters), terms.field(stem))
        raise ValueError(unknown("name", name, [*self.values, *self.fields, *CONSTANTS]))

    def _called(self, name: str, arguments: list[Term]) -> Term:
        known = [*FUNCTIONS, *(OPERATORS if self.fields else ()), *(["noise"] if self.noise else [])]
        if name not in known:
            raise ValueError(unknown("function", name, known))
        if name in ("min", "max") and len(arguments) > 1:
            return functools.reduce(functools.partial(terms.apply, name), arguments)
        if self.noise and name == "noise":
            if len(arguments) != 2 or not all(argument.is_number for argument in arguments):
                raise ValueError("write noise(MODES, SEED), with two whole numbers")
            return self.noise(*(argument.detail for argument in arguments))
        if len(arguments) != 1 or name in ("min", "max"):
            raise ValueError("min and max take two arguments or more, and the other functions one")
        (argument,) = arguments
        if name == "laplace":
            return sum((terms.slope(terms.slope(argument, axis), axis) for axis in range(self.dimensions)), terms.ZERO)
        if name == "grad" and self.grad_axis is None and self.dimensions > 1:
            raise ValueError("grad may stand only within div or dot: write dx and dy")
        if name in OPERATORS:
            return self._slope(argument, (self.grad_axis or 0) if name == "grad" else AXES.index(name[1]))
        return terms.apply(name, argument)

    def _slope(self, term: Term, axis: int) -> Term:
        if axis >= self.dimensions:
            raise ValueError("it has a derivative in y, so the domain needs two ranges, as in [[0, 1], [0, 1]]")
        return terms.slope(term, axis)


def _laplacian(found: re.Match[str]) -> str:
    return f"laplace({found[1]})" if found[1] else "laplace"


def _product(found: re.Match[str]) -> str:
    return "*".join(filter(None, [found[1], "pi", found[2]]))


def _check(node: ast.expr, chains_are_ambiguous: bool, depth: int = 0) -> None:
    if depth > MAX_DEPTH:
        raise ValueError(f"more than the limit of {MAX_DEPTH} nested operations")
    children: list[ast.expr] = []
    match node:
        case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
            if not abs(number) < 1e300:
                raise ValueError("a number is too large")
            # 2.0 and 2 are one formula.
            node.value = int(number) if number == int(number) and abs(number) < 1e15 else float(number)
        case ast.Name():
            pass
        case ast.UnaryOp(op=ast.USub() | ast.UAdd(), operand=operand):
            children = [operand]
        case ast.BinOp(left=left, op=op, right=right) if type(op) in SIGNS:
            if chains_are_ambiguous and _is_bare_power_chain(node):
                raise ValueError("MATLAB and Python read a^b^c differently: write (a^b)^c or a^(b^c)")
            children = [left, right]
        case ast.Call(func=ast.Name(), args=arguments, keywords=[]):
            children = arguments
        case _:
            raise ValueError("only numbers, names, + - * / ^ and functions are allowed")
    for child in children:
        _check(child, chains_are_ambiguous, depth + 1)


def _is_bare_power_chain(node: ast.BinOp) -> bool:
    exponent = node.right
    while isinstance(exponent, ast.UnaryOp):
        exponent = exponent.operand
    return (
        isinstance(node.op, ast.Pow)
        and isinstance(exponent, ast.BinOp)
        and isinstance(exponent.op, ast.Pow)
        and exponent.end_col_offset == node.end_col_offset  # No bracket closes after the exponent.
    )
