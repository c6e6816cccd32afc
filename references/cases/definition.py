"""The keys of a case file, and the problem that they define."""

import functools
import hashlib
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Self, get_args

import numpy as np
from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    StrictFloat,
    ValidationError,
    ValidationInfo,
    model_serializer,
    model_validator,
)

from references.cases.samples import SampleFile, read_samples
from references.cases.start import read_start
from references.equations import terms
from references.equations.equation import (
    Equation,
    built_in_equations,
    canonical_lines,
    names_in,
    read_equation,
)
from references.equations.expression import canonical, constant, plain_name
from references.equations.terms import AXES
from references.inputs import FileModel, explain, unknown
from references.problem import Problem
from references.region import Boundary, Region

GRIDS = ((201, 512), (21, 128, 128))
MAX_SCORED, MAX_TIMES = 5_000_000, 2001
BOUNDARIES = {"neumann": "no-flux", "noflux": "no-flux", "zero-flux": "no-flux"}


def _number(given: Any) -> Any:
    return constant(given) if isinstance(given, str) else given


def _boundary(given: Any) -> Boundary:
    word: Any = re.sub(r"[\s_]+", "-", str(given).strip().lower())
    if (word := BOUNDARIES.get(word, word)) not in get_args(Boundary):
        raise ValueError(unknown("boundary", str(given)[:40], get_args(Boundary)))
    return word


def _domain(given: Any) -> Any:
    def ends(pair: Any) -> tuple[float, float]:
        numbers = list(map(_number, pair)) if isinstance(pair, list | tuple) else []
        if len(numbers) != 2 or not all(isinstance(end, int | float) and abs(end) < 1e300 for end in numbers):
            raise ValueError("write [left, right], or on the plane [[left, right], [bottom, top]]")
        if numbers[0] >= numbers[1]:
            raise ValueError("the left end must come first, and be less than the right end")
        return float(numbers[0]), float(numbers[1])

    if isinstance(given, list | tuple) and len(given) in (1, 2) and isinstance(given[0], list | tuple):
        return tuple(map(ends, given)) if len(given) == 2 else ends(given[0])
    return ends(given)


Number = Annotated[StrictFloat, BeforeValidator(_number)]
Range = tuple[float, float]


class Samples(FileModel):
    """u on an even grid, as the scoring grid is laid out."""

    samples: tuple[float, ...] | tuple[tuple[float, ...], ...]


class Definition(FileModel):
    """Any other key is a coefficient."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Number]

    equation: str
    domain: Range | tuple[Range, Range] = (-1.0, 1.0)
    end_time: Annotated[Number, Field(gt=0)] = 1.0
    initial: str | Samples
    boundary: Boundary = "periodic"
    grid: tuple[Annotated[int, Field(ge=2, strict=True)], ...] | None = None
    conserved: str | None = None
    energy: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _canonical(cls, given: Any, info: ValidationInfo) -> Any:
        """Two spellings of one case are equal, and a start from a file becomes its numbers."""
        if not isinstance(given, dict) or not isinstance(given.get("equation"), str):
            return given
        keys = {plain_name(key): value for key, value in given.items()}
        names = frozenset(keys.keys() - cls.model_fields.keys())
        if type(keys.get("initial")) in (int, float):
            keys["initial"] = repr(keys["initial"])
        for key in ("equation", "initial", "conserved", "energy"):
            if isinstance(text := keys.get(key), str):
                with _naming(key):
                    keys[key] = _equation_text(text, names) if key == "equation" else canonical(text, names)
        _refuse_strangers(keys, names)
        for key, read in (("domain", _domain), ("boundary", _boundary)):
            with _naming(key):
                keys[key] = read(keys.get(key, cls.model_fields[key].default))
        region = _region(keys["domain"], keys["boundary"])
        if keys.get("grid") in (default := GRIDS[len(region.ranges) - 1], list(default)):
            del keys["grid"]
        if isinstance(start := keys.get("initial"), dict) and "samples" not in start:
            if not info.context:
                raise ValueError("key 'initial': only a case file may name another file")
            with _naming("initial"):
                keys["initial"] = {
                    "samples": read_samples(SampleFile(**start), info.context["folder"], region).tolist()
                }
        return keys

    @model_validator(mode="after")
    def _is_a_problem(self) -> Self:
        counts, dimensions = self.counts, len(self.region.ranges)
        if (
            len(counts) != dimensions + 1
            or math.prod(counts) > MAX_SCORED
            or counts[0] > MAX_TIMES
            or min(counts[1:]) < 8
        ):
            raise ValueError(
                f"key 'grid' needs {dimensions + 1} counts: up to {MAX_TIMES:,} times, and from 8 positions on each "
                f"axis, with at most {MAX_SCORED:,} points in all"
            )
        _problem(self)
        return self

    @model_serializer
    def _keys(self) -> dict[str, Any]:
        """Without the newer keys at their defaults, so that those leave a case's identity alone."""
        start = self.initial if isinstance(self.initial, str) else {"samples": self.initial.samples}
        older = {"equation": self.equation, **self.coefficients, "domain": self.domain, "end_time": self.end_time}
        newer = {key: getattr(self, key) for key in ("boundary", "grid", "conserved", "energy")}
        return older | {"initial": start} | {k: v for k, v in newer.items() if v != Definition.model_fields[k].default}

    @property
    def coefficients(self) -> dict[str, float]:
        return dict(sorted((self.model_extra or {}).items()))

    @property
    def region(self) -> Region:
        return _region(self.domain, self.boundary)

    @property
    def counts(self) -> tuple[int, ...]:
        """Of the scoring grid's times and positions."""
        return self.grid or GRIDS[len(self.region.ranges) - 1]

    @property
    def scoring_grid(self) -> tuple[np.ndarray, ...]:
        """t and x, and on the plane y."""
        return np.linspace(0, self.end_time, self.counts[0]), *self.region.grid(self.counts[1:])

    @property
    def problem(self) -> Problem:
        return _problem(self)

    @property
    def family(self) -> str:
        """Equal for cases that differ only in their numbers, start and boundary."""
        return self.equation + " on the plane" * (len(self.region.ranges) > 1)

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:16]


@contextmanager
def _naming(key: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise ValueError(f"key {key!r}: {explain(error, SampleFile.model_fields)}") from None
    except ValueError as error:
        raise ValueError(f"key {key!r}: {error}") from None


def _region(domain: Any, boundary: Boundary) -> Region:
    return Region(domain if isinstance(domain[0], tuple) else (domain,), boundary)


def _equation_text(typed: str, names: frozenset[str]) -> str:
    if "=" in typed:
        return canonical_lines(typed, names)
    if (name := re.sub(r"[\s_–]+", "-", typed.strip().lower())) not in built_in_equations():
        raise ValueError(unknown("equation", typed[:80], built_in_equations()) + ", or lines such as u_t = nu*u_xx")
    return name


def _refuse_strangers(keys: dict[str, Any], names: frozenset[str]) -> None:
    """A key that no formula uses is a slip of the hand."""
    built_in = built_in_equations().get(keys["equation"])
    texts = [built_in.equation if built_in else keys["equation"], *map(keys.get, ("initial", "conserved", "energy"))]
    used = names_in(*(text for text in texts if isinstance(text, str)))
    needed = used & set(built_in.coefficients) if built_in else set()
    for name in sorted(names):
        if name not in used:
            raise ValueError(unknown("key", name, {*Definition.model_fields, *(needed or used - names)}))
        if name in ("t", "pi", *AXES):
            raise ValueError(f"key {name!r}: that name is taken, so call the coefficient something else")
    if missing := sorted(needed - names):
        raise ValueError(f"key {missing[0]!r} is missing")


@functools.lru_cache(maxsize=64)
def _problem(case: Definition) -> Problem:
    region, coefficients = case.region, case.coefficients
    built_in = built_in_equations().get(case.equation)
    for name in built_in.positive if built_in else ():
        if coefficients[name] <= 0:
            raise ValueError(f"key {name!r}: Input should be greater than 0, not {coefficients[name]:g}")
    text, conserved, energy = case.equation, case.conserved, case.energy
    if built_in:
        text = canonical_lines(built_in.equation, frozenset(coefficients))
        conserved = conserved or (built_in.conserved if case.boundary in built_in.conserved_under else None)
        energy = energy or (built_in.energy and canonical(built_in.energy))
    with _naming("equation"):
        equation = read_equation(text, coefficients, len(region.ranges), conserved, energy)
    with _naming("boundary"):
        _refuse_wrong_walls(equation, region)
    with _naming("initial"):
        start = read_start(
            case.initial if isinstance(case.initial, str) else case.initial.samples, region, coefficients
        )
    return Problem(equation, start, region, case.end_time, tuple(coefficients.items()))


def _refuse_wrong_walls(equation: Equation, region: Region) -> None:
    if region.boundary == "dirichlet" and (len(region.ranges) > 1 or equation.order != 2):
        raise ValueError("dirichlet is for equations of second order in one dimension")
    for axis, name in enumerate(AXES[: len(region.ranges)] if region.has_walls else ()):
        if (order := max((leaf.detail[1][axis] for leaf in terms.leaves(equation.direct)), default=0)) % 2:
            raise ValueError(f"an equation of order {order} in {name} cannot have the same condition at both walls")
