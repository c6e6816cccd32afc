"""The user's own files that a method uses, found by watching it load and trace; and the copy that a run keeps."""

import hashlib
import os
import sys
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, ValidationError

from benchmarks.planning.own_imports import OwnImports, is_library, location
from benchmarks.planning.sources import digest
from references.files import StorageError, cache_folder, replacing, write_text
from reports.store.record import Part

MANIFEST = "spinodal-source.json"
MAX_BYTES = 10_000_000
"""Of one file. A larger one is not copied."""


def _stays_inside(name: str) -> str:
    if Path(name).anchor or ".." in Path(name).parts:
        raise ValueError("a path leads out of the copy")
    return name


Inside = Annotated[str, AfterValidator(_stays_inside)]


class Manifest(Part):
    """Paths are relative to the folder that holds all the files."""

    entry: Inside
    cwd: Inside | None
    modules: dict[str, Inside]
    checksums: dict[Inside, str]

    @classmethod
    def read(cls, copy: Path) -> Self:
        try:
            return cls.model_validate_json((copy / MANIFEST).read_bytes())
        except (OSError, ValidationError):
            raise StorageError(f"{copy} holds no whole copy of a method's source") from None

    def substance(self, root: Path) -> str:
        """Changes with any of the files, unless only in a comment."""
        code = {name: root / file for name, file in self.modules.items()}
        data = [checksum for name, checksum in self.checksums.items() if not name.endswith(".py")]
        return digest(code) + "".join(sorted(data))

    def imports(self, copy: Path) -> OwnImports:
        """Imports that find the copies, wherever the method looks for the originals."""
        cwd = copy / self.cwd if self.cwd and (copy / self.cwd).is_dir() else None
        return OwnImports((copy / self.entry).parent, {name: copy / file for name, file in self.modules.items()}, cwd)


class OwnSource(Part):
    manifest: Manifest
    contents: dict[str, bytes]

    @classmethod
    def read(cls, root: Path, manifest: Manifest) -> Self:
        small = [name for name in manifest.checksums if (root / name).stat().st_size <= MAX_BYTES]
        return cls(manifest=manifest, contents={name: (root / name).read_bytes() for name in small})

    def write(self, copy: Path) -> None:
        for name, content in self.contents.items():
            with replacing(copy / name) as file:
                file.write(content)
        write_text(copy / MANIFEST, self.manifest.model_dump_json(indent=2))


class Watch:
    """Notes each file that this process reads from now on. It cannot be stopped, so only a worker starts one."""

    def __init__(self, entry: Path) -> None:
        self.entry, self.known, self.cwd = entry, set(sys.modules), Path.cwd()
        self.opened: set[str] = set()
        sys.addaudithook(self._hear)

    def _hear(self, event: str, arguments: tuple) -> None:
        if event == "open" and not isinstance(arguments[0], int) and not arguments[2] & (os.O_WRONLY | os.O_RDWR):
            self.opened.add(os.fsdecode(arguments[0]))

    def found(self) -> tuple[Path, Manifest]:
        """The folder that holds the user's files, and what they are."""
        places = {name: location(sys.modules[name]) for name in sys.modules.keys() - self.known}
        modules = {
            name: place
            for name, place in sorted(places.items())
            if place and place.suffix == ".py" and place != self.entry and not is_library(place)
        }
        code = {self.entry, *modules.values()}
        opened = {(self.cwd / name).resolve() for name in list(self.opened)}
        files = sorted(code | {path for path in opened if _is_data(path, code)})
        root = Path(os.path.commonpath([path.parent for path in files]))

        def relative(path: Path) -> str:
            return path.relative_to(root).as_posix()

        return root, Manifest(
            entry=relative(self.entry),
            cwd=relative(self.cwd) if self.cwd.is_relative_to(root) else None,
            modules={name: relative(path) for name, path in modules.items()},
            checksums={relative(path): _checksum(path) for path in files},
        )


def _is_data(path: Path, code: set[Path]) -> bool:
    """Libraries read the system's files and hidden ones, such as credentials, and those are not the method's."""
    is_ours = path.name == MANIFEST or path.is_relative_to(cache_folder("").resolve())
    if is_ours or is_library(path) or path.suffix == ".pyc":
        return False
    shared = [path.relative_to(folder) for file in code for folder in file.parents[:-1] if path.is_relative_to(folder)]
    return any(not any(part.startswith(".") for part in rest.parts) for rest in shared) and path.is_file()


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, hashlib.sha256).hexdigest()[:16]
