"""A user's method imports its own modules, which no other method sees: two may each have a `utils.py`."""

import importlib.util
import os
import sys
import sysconfig
from collections.abc import Mapping
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

from benchmarks.planning.sources import PACKAGES, ROOT

STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib")).resolve()


def is_library(path: Path) -> bool:
    """Whether it is installed, or is this project's."""
    homes = (STANDARD_LIBRARY, *(ROOT / package for package in PACKAGES))
    return any(map(path.is_relative_to, homes)) or not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def location(module: object) -> Path | None:
    """A module's file, or a bare folder's path. Lazy modules are not woken."""
    facts = object.__getattribute__(module, "__dict__") if isinstance(module, ModuleType) else {}
    places = [facts["__file__"]] if facts.get("__file__") else list(facts.get("__path__", ()))
    return Path(places[0]).resolve() if places else None


class OwnImports:
    """Within this context the modules in `folder` can be imported. Outside it, they are out of sight again.

    `pinned` names the files of modules that must come from nowhere else, and `cwd` is the folder to work in.
    """

    def __init__(self, folder: Path, pinned: Mapping[str, Path] | None = None, cwd: Path | None = None) -> None:
        self.folder, self.pinned, self.cwd = folder, pinned or {}, cwd
        self.modules: dict[str, ModuleType] = {}
        # After the libraries, so that a neighbour hides none of them.
        libraries = [entry for entry in sys.path if is_library(Path(entry).resolve())]
        self.path = [*libraries, str(folder), *(entry for entry in sys.path if entry not in libraries)]
        self._depth = 0

    def __enter__(self) -> None:
        self._depth += 1
        if self._depth > 1:
            return
        names = {*self.pinned, *self.modules, *(path.stem for path in self.folder.iterdir())} - {"__main__"}
        self._hidden = {name: sys.modules.pop(name) for name in list(sys.modules) if _is_in_the_way(name, names)}
        self._outside = set(sys.modules), sys.path[:], sys.dont_write_bytecode, Path.cwd()
        sys.modules.update(self.modules)
        # Cached bytecode misses an edit of the same length that is made within the same second.
        sys.path[:], sys.dont_write_bytecode = self.path, True
        sys.meta_path.insert(0, self)
        importlib.invalidate_caches()
        if self.cwd:
            os.chdir(self.cwd)

    def __exit__(self, *error: object) -> None:
        self._depth -= 1
        if self._depth:
            return
        known, path, sys.dont_write_bytecode, cwd = self._outside
        self.path = sys.path[:]
        roots = {self.folder, *(Path(entry).resolve() for entry in self.path if entry not in path)}
        tops = {name for name in sys.modules.keys() - known if "." not in name and self._is_own(name, roots)}
        self.modules = {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in tops}
        sys.modules.update(self._hidden)
        sys.path[:] = path
        sys.meta_path.remove(self)
        os.chdir(cwd)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return importlib.util.spec_from_file_location(name, self.pinned[name]) if name in self.pinned else None

    def _is_own(self, name: str, roots: set[Path]) -> bool:
        place = location(sys.modules[name])
        if place is None or is_library(place):
            return False
        return name in self.pinned or (place.parent if place.name == "__init__.py" else place).parent in roots


def _is_in_the_way(name: str, wanted: set[str]) -> bool:
    """Whether the caller has imported a module of its own under a name that the method may use."""
    place = location(sys.modules[name]) if name.partition(".")[0] in wanted else None
    return place is not None and not is_library(place)
