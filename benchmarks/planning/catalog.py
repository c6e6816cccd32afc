"""Finding methods. A method's file is its only registration."""

import dataclasses
import importlib
import importlib.util
import inspect
import sys
import traceback
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from benchmarks.planning import sources
from benchmarks.planning.own_imports import OwnImports
from benchmarks.planning.own_source import Manifest
from benchmarks.planning.releases import Release, read_releases
from benchmarks.planning.tracebacks import own_traceback, refusal
from references.inputs import InputError, unknown

if TYPE_CHECKING:
    from methods.parts.interface import Method


@dataclass(frozen=True)
class MethodFile:
    name: str
    path: Path
    kind: "type[Method]"
    description: str
    source_hash: str
    release: Release | None = field(compare=False)
    """Of the built-in method with this name. The code may have been edited since."""
    imports: AbstractContextManager = field(compare=False)
    """Whatever runs the method's code does so within this."""

    @property
    def is_released(self) -> bool:
        return self.release is not None and self.release.source_hash == self.source_hash


def method_name(path: Path) -> str:
    return path.stem.replace("_", "-")


def built_in_methods() -> dict[str, Path]:
    return {method_name(path): path for path in sorted((sources.ROOT / "methods").glob("[!_.]*.py"))}


def find_method(name: str, folder: Path = Path()) -> Path:
    """A built-in method by name, or a file relative to `folder`."""
    built_in = built_in_methods()
    if name.endswith(".py"):
        path = (folder / Path(name).expanduser()).resolve()
        if not path.is_file():
            raise InputError(f"{folder / name}: no such method file")
        if method_name(path) in built_in and not sources.is_built_in(path):
            raise InputError(f"{path}: {method_name(path)!r} is the name of a built-in method, so rename the file")
        return path
    if (plain := name.replace("_", "-").lower()) not in built_in:
        beside = [path.name for path in folder.glob("*.py") if method_name(path).lower() == plain]
        raise InputError(unknown("method", name, [*built_in, *beside]) + ", or a FILE.py")
    return built_in[plain]


def load_copy(copy: Path) -> MethodFile:
    """The method in a copy of its source, such as a run keeps."""
    manifest = Manifest.read(copy := copy.resolve())
    return load_method(copy / manifest.entry, manifest.imports(copy))


def load_method(path: Path, own: OwnImports | None = None) -> MethodFile:
    from methods.parts.interface import Method  # Only now is JAX needed.

    imports = nullcontext() if sources.is_built_in(path) else own or OwnImports(path.parent)
    try:
        with imports:
            module, source_hash = _import(path), sources.source_hash(path)
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        place = f"{path}, line {lines[-1]}" if lines else path
        message = f"{place}: cannot load this method: {type(error).__name__}: {error}"
        raise refusal(message, own_traceback(error)) from None
    defined = {
        kind
        for kind in vars(module).values()
        if isinstance(kind, type) and issubclass(kind, Method) and kind.__module__ == module.__name__
    }
    final = [kind for kind in defined if not any(kind in other.__mro__[1:] for other in defined)]
    if len(final) != 1:
        raise InputError(f"{path}: a method file defines one subclass of Method, and this one defines {len(final)}")
    (kind,) = final
    if inspect.isabstract(kind):
        raise InputError(f"{path}: {kind.__name__} must define {', '.join(sorted(kind.__abstractmethods__))}")
    refuse_ignored_settings(path, kind)
    name, description = method_name(path), inspect.cleandoc(module.__doc__ or "")
    release = read_releases().get(name) if sources.is_built_in(path) else None
    return MethodFile(name, path, kind, description, source_hash, release, imports)


def _import(path: Path) -> ModuleType:
    if sources.is_built_in(path):
        return importlib.import_module(f"methods.{path.stem}")
    spec = importlib.util.spec_from_file_location(f"spinodal_method_{path.stem}", path)
    assert spec
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
    return module


def refuse_ignored_settings(path: Path | str, kind: "type[Method]") -> None:
    """Python drops these two slips in silence, and the method would train with its parent's settings."""
    if "__dataclass_fields__" not in vars(kind) and inspect.get_annotations(kind):
        raise InputError(
            f"{path}: put @dataclass(frozen=True) above class {kind.__name__}, or its settings are ignored"
        )
    for name in (setting.name for setting in dataclasses.fields(kind)):
        if name in vars(kind) and name not in inspect.get_annotations(kind):
            raise InputError(f"{path}: give setting {name!r} its type, as in `width: int = 32`, or it is ignored")
