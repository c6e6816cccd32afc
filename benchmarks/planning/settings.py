"""A method's typed settings, and the assignments that change them."""

import dataclasses
import functools
import json
import re
import typing
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from pydantic import ConfigDict, JsonValue, PydanticUserError, TypeAdapter, ValidationError

from benchmarks.planning.catalog import MethodFile
from benchmarks.planning.places import remember
from benchmarks.planning.sources import is_built_in
from benchmarks.planning.tracebacks import own_traceback, refusal
from references.inputs import InputError, explain, refuse_thousands, unknown
from reports.store.privacy import hidden_settings, without_places
from reports.store.record import TRACKS, Entrant, Settings

if TYPE_CHECKING:
    from methods.parts.interface import Method

WORDS = {"true": True, "false": False, "none": None, "null": None}


@dataclass(frozen=True)
class Assignment:
    """Several values make a sweep."""

    method: str | None
    key: str
    values: tuple[Any, ...]
    origin: str
    """The option or file that it came from, for messages."""

    def is_for(self, file: MethodFile) -> bool:
        return self.method in (None, file.name.casefold())

    @classmethod
    def of(cls, target: str, values: Sequence[Any], origin: str) -> "Assignment":
        method, _, key = target.strip().rpartition(".")
        if not values:
            raise InputError(f"{origin}: key {target!r} has no values")
        return cls(method.replace("_", "-").casefold() or None, key.replace("-", "_"), tuple(values), origin)

    @classmethod
    def parse(cls, typed: str) -> "Assignment":
        target, _, text = typed.partition("=")
        values = [value.strip() for value in re.findall(r"(?:\[[^\[\]]*\]|[^,])+", text)]
        if not target.strip() or not values or not all(values) or re.search(r"^\s*,|,\s*(,|$)", text):
            raise InputError(f"--set {typed!r:.80}: write [METHOD.]KEY=VALUE[,VALUE...], as in apm.width=32,64")
        refuse_thousands("--set", text)
        return cls.of(target, values, "--set")


@dataclass(frozen=True)
class Setting:
    name: str
    annotation: Any

    @property
    def choices(self) -> tuple[Any, ...]:
        return typing.get_args(self.kind) if typing.get_origin(self.kind) is Literal else ()

    @property
    def kind(self) -> Any:
        """The type, without its notes and limits."""
        return typing.get_args(self.annotation)[0] if hasattr(self.annotation, "__metadata__") else self.annotation

    @property
    def is_fixed(self) -> bool:
        """A setting with one choice is a fact about its method: it is not listed, and nothing changes it."""
        return len(self.choices) == 1

    def read(self, given: Any) -> Any:
        """The value in the setting's own type. Raises ValueError with the reason."""
        errors, words = [], [choice for choice in self.choices if str(choice).casefold() == str(given).casefold()]
        for reading in [*_readings(given), *words]:
            try:
                return _adapter(self.annotation).validate_json(json.dumps(reading, default=str), strict=True)
            except ValidationError as error:
                errors.append(error)
        if self.choices:
            raise ValueError(unknown("value", str(given), map(str, self.choices)))
        raise ValueError(explain(errors[0]))

    def stored(self, given: Any) -> JsonValue:
        return _adapter(self.annotation).dump_python(self.read(given), mode="json")


@functools.cache
def _adapter(annotation: Any) -> TypeAdapter:
    return TypeAdapter(annotation, config=ConfigDict(allow_inf_nan=False))


def _readings(given: Any) -> list[Any]:
    """What the user may have meant: text may spell a number, a word or a list, and 1e3 is a whole number."""
    readings = [given]
    if isinstance(given, str):
        if given.lower() in WORDS:
            readings.insert(0, WORDS[given.lower()])
        for parse in (float, int, json.loads):
            try:
                readings.insert(0, parse(given))
            except (ValueError, RecursionError):
                continue
    return readings + [int(value) for value in readings if isinstance(value, float) and value.is_integer()]


@functools.cache
def settings_of(file: MethodFile) -> dict[str, Setting]:
    try:
        with file.imports:
            hints = typing.get_type_hints(file.kind, include_extras=True)
    except NameError as error:
        raise InputError(f"{file.path}: a setting has an unknown type: {error}") from None
    return {field.name: Setting(field.name, hints[field.name]) for field in dataclasses.fields(file.kind) if field.init}


@functools.cache
def defaults_of(file: MethodFile) -> Settings:
    defaults = {}
    for field in dataclasses.fields(file.kind):
        if field.init:
            default = field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
            try:
                if default is dataclasses.MISSING:
                    raise ValueError("it needs a default")
                defaults[field.name] = settings_of(file)[field.name].stored(default)
            except (ValueError, TypeError, PydanticUserError) as error:
                raise InputError(
                    f"{file.path}: setting {field.name!r}: {str(error).splitlines()[0]}. "
                    "A setting is a number, a word, true or false, or a tuple of them"
                ) from None
    return defaults


def adjustable(file: MethodFile) -> Settings:
    """The defaults of the settings that can be changed."""
    return {key: value for key, value in defaults_of(file).items() if not settings_of(file)[key].is_fixed}


def sweeps(files: Sequence[MethodFile], assignments: Sequence[Assignment]) -> list[dict[str, list[JsonValue]]]:
    """For each method, the values of each assigned setting. An assignment that names the method wins."""
    chosen: dict[str, dict[str, list[JsonValue]]] = {file.name: {} for file in files}
    for assignment in sorted(assignments, key=lambda item: (item.origin == "--set", item.method is not None)):
        for file in _targets(files, assignment):
            setting = settings_of(file)[assignment.key]
            try:
                values = {json.dumps(value): value for value in map(setting.stored, assignment.values)}
            except ValueError as error:
                raise InputError(f"{assignment.origin}: key '{file.name}.{assignment.key}': {error}") from None
            chosen[file.name][assignment.key] = list(values.values())
    return [chosen[file.name] for file in files]


def _targets(files: Sequence[MethodFile], assignment: Assignment) -> list[MethodFile]:
    named = [file for file in files if assignment.is_for(file)]
    if not named:
        names = [file.name for file in files]
        raise InputError(f"{assignment.origin}: among the chosen, {unknown('method', str(assignment.method), names)}")
    having = [file for file in named if assignment.key in settings_of(file)]
    if not having:
        keys = {key for file in named for key in settings_of(file)}
        raise InputError(f"{assignment.origin}: for the chosen methods, {unknown('setting', assignment.key, keys)}")
    return [file for file in having if not settings_of(file)[assignment.key].is_fixed] or having


def build(file: MethodFile, settings: Settings) -> "Method":
    known = settings_of(file)
    if strangers := sorted(settings.keys() - known.keys()):
        raise InputError(f"{file.path}: {unknown('setting', strangers[0], known)}")
    try:
        with file.imports:
            return file.kind(**{key: known[key].read(value) for key, value in settings.items()})
    except Exception as error:
        raise refusal(f"{file.path}: {file.name} refuses its settings: {error}", own_traceback(error)) from None


def entrant(file: MethodFile, assigned: Settings) -> Entrant:
    defaults = defaults_of(file)
    method = build(file, defaults | assigned)
    changed = {key: value for key, value in sorted(assigned.items()) if value != defaults[key]}
    remember(changed)
    if method.track not in TRACKS:
        raise InputError(f"{file.path}: {unknown('track', str(method.track), TRACKS)}")
    return Entrant(
        name=file.name,
        description=without_places(file.description),
        citation=without_places(str(method.citation)),
        settings=hidden_settings(defaults | assigned, changed),
        changed=hidden_settings(changed, changed),
        optimizer=_optimizer_name(file, method),
        precision=method.precision,
        track=method.track,
        source_hash=file.source_hash,
        version=file.release.version(defaults | assigned) if file.release and file.is_released else None,
        file=None if is_built_in(file.path) else file.path.name,
    )


def _optimizer_name(file: MethodFile, method: "Method") -> str:
    try:
        with file.imports:
            return method.optimizer_name()
    except Exception as error:
        message = f"{file.path}: cannot make its optimizer: {type(error).__name__}: {error}"
        raise refusal(message, own_traceback(error)) from None
