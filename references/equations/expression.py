"""Initial conditions as text: mathematics in x, evaluated by NumPy or JAX, and never run as code."""

import ast
import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from references.inputs import unknown

MAX_CHARACTERS = 4000
MAX_DEPTH = 200

CONSTANTS = {"pi": math.pi, "e": math.e}
FUNCTIONS = (
    *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "sech"),
    *("exp", "log", "sqrt", "abs"),
)
OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
# MATLAB's operators, and the symbols that come along when a formula is pasted from a paper.
SPELLINGS = {".^": "**", "^": "**", ".*": "*", "./": "/", "−": "-", "–": "-", "×": "*", "·": "*", "π": "pi"}
# Other languages' names. Capitals make no difference either, as in Mathematica's Pi.
SYNONYMS = {"ln": "log", "arcsin": "asin", "arccos": "acos", "arctan": "atan", "fabs": "abs"}
NAME = re.compile(r"(?<![\w.])(?:(?:jax\.numpy|numpy|np|jnp|math|torch|tf|sympy)\.)?([A-Za-z_]\w*)")


@dataclass(frozen=True)
class Expression:
    """A function of x. `text` is canonical, so two spellings of one formula are equal."""

    text: str

    @classmethod
    def parse(cls, typed: str) -> "Expression":
        """Raises ValueError, with the reason, for anything but mathematics in x."""
        if len(typed) > MAX_CHARACTERS:
            raise ValueError(f"longer than the limit of {MAX_CHARACTERS} characters")
        if "#" in typed:
            raise ValueError("'#' is not mathematics")
        # As printed, π multiplies its neighbours: 2πx. After a division or a power, that would be a guess.
        text = re.sub(r"(?<![\w./^])(?<!\*\*)(?<![/^] )(\d+(?:\.\d+)? ?)?π ?(x\b)?", _product, " ".join(typed.split()))
        text = re.sub("|".join(map(re.escape, SPELLINGS)), lambda m: SPELLINGS[m[0]], text)
        text = NAME.sub(_our_name, text)
        try:
            tree = ast.parse(text, mode="eval").body
        except (SyntaxError, RecursionError, MemoryError):
            raise ValueError(
                f"cannot read {typed!r:.80}: check the brackets, and write every product with *, as in 2*pi*x"
            ) from None
        _check(tree, chains_are_ambiguous="^" in typed)
        return cls(ast.unparse(tree))

    def __call__(self, x: Any) -> Any:
        """Values at the array `x`, in its library and precision."""
        library = x.__array_namespace__()
        with np.errstate(all="ignore"):
            value = _evaluate(ast.parse(self.text, mode="eval").body, x)
            return library.zeros_like(x) + value


def _product(found: re.Match[str]) -> str:
    return "*".join(filter(None, [found[1], "pi", found[2]]))


def _our_name(found: re.Match[str]) -> str:
    name = SYNONYMS.get(found[1].lower(), found[1].lower())
    return name if name in ("x", *CONSTANTS, *FUNCTIONS) else found[0]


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
        case ast.Name(id=name):
            if name != "x" and name not in CONSTANTS:
                raise ValueError(unknown("name", name, ["x", *CONSTANTS]))
        case ast.UnaryOp(op=op, operand=operand) if type(op) in OPERATORS:
            children = [operand]
        case ast.BinOp(left=left, op=op, right=right) if type(op) in OPERATORS:
            if chains_are_ambiguous and _is_bare_power_chain(node):
                raise ValueError("MATLAB and Python read a^b^c differently: write (a^b)^c or a^(b^c)")
            children = [left, right]
        case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]):
            if name not in FUNCTIONS:
                raise ValueError(unknown("function", name, FUNCTIONS))
            children = [argument]
        case _:
            raise ValueError("only numbers, x, pi, e, + - * / ^ and functions of one argument are allowed")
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


def _evaluate(node: ast.expr, x: Any) -> Any:
    # Parts without x stay NumPy scalars, which overflow to inf where Python's integers would grow for ever.
    match node:
        case ast.Constant(value=int() | float() as number):
            return float(number)
        case ast.Name(id=name):
            return x if name == "x" else CONSTANTS[name]
        case ast.UnaryOp(op=op, operand=operand):
            return OPERATORS[type(op)](_evaluate(operand, x))
        case ast.BinOp(left=left, op=op, right=right):
            first, second = _evaluate(left, x), _evaluate(right, x)
            if isinstance(first, float) and isinstance(second, float):
                return float(OPERATORS[type(op)](np.float64(first), second))
            if isinstance(op, ast.Pow) and isinstance(second, float) and second in range(-64, 65):
                second = int(second)  # Whole powers have derivatives at 0 and below.
            return OPERATORS[type(op)](first, second)
        case ast.Call(func=ast.Name(id=name), args=[argument]):
            value = _evaluate(argument, x)
            if isinstance(value, float):
                return float(_call(np, name, np.float64(value)))
            return _call(x.__array_namespace__(), name, value)
    raise ValueError(f"not a checked expression: {ast.unparse(node)}")


def _call(library: Any, name: str, value: Any) -> Any:
    return 1 / library.cosh(value) if name == "sech" else getattr(library, name)(value)
