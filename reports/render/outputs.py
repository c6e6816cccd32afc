"""A folder shared with its owner: a manifest says which files are ours, and what they were made from."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel

from references.files import StorageError, locked, replacing, write_text
from references.inputs import InputError

MANIFEST, LOCK = ".spinodal.json", ".spinodal.lock"
# A manifest can come from a stranger, so it is trusted with no other names than these.
OUR_NAMES = re.compile(
    r"figures/[a-z0-9-]+\.(png|pdf)|(index|runs|leaderboard|beside-the-paper)\.(html|csv|md|tex)|references\.bib"
)


class Made(BaseModel):
    inputs: str
    content: str


class Manifest(BaseModel):
    inputs: str | None = None
    """None unless every file was written."""
    files: dict[str, Made] = {}
    begun: list[str] = []
    """Checksums, each noted before its file is written, so that a command that is killed still knows its own."""


class Outputs:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            self.before = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
        except (OSError, ValueError):
            self.before = Manifest()
        self.written: dict[str, Made] = {}
        self.begun = list(self.before.begun)

    def is_current(self, inputs: str) -> bool:
        return self.before.inputs == inputs and all(map(self._untouched, self.before.files))

    def keep(self, names: list[str], inputs: str) -> bool:
        """Keep these files if they were made from the same inputs, and say whether they were."""
        if not all(self._untouched(name) and self.before.files[name].inputs == inputs for name in names):
            return False
        self.written |= {name: self.before.files[name] for name in names}
        return True

    def refuse_strangers(self, contents: Mapping[str, bytes | None]) -> None:
        """Raises InputError if writing these would lose a file of someone's own, or their edits to one of ours."""
        for name, content in contents.items():
            if (path := self.folder / name).exists() or path.is_symlink():
                ours = {*self.begun, *([self.before.files[name].content] if name in self.before.files else [])}
                if not path.is_file() or not _checksums(path) & (ours | {_checksum(content or b"")}):
                    raise InputError(
                        f"{path} is not as spinodal made it, so it is left alone: move it, or write elsewhere"
                    )

    def write(self, name: str, content: bytes, inputs: str = "") -> None:
        self.refuse_strangers({name: content})
        self.begun.append(_checksum(content))
        self._save(Manifest(files=self.before.files, begun=self.begun))
        with replacing(self.folder / name) as file:
            file.write(content)
        self.written[name] = Made(inputs=inputs, content=_checksum(content))

    @contextmanager
    def rewriting(self, inputs: str) -> Iterator[None]:
        """At the end, remove our files that were neither written nor kept. An edited file is not ours."""
        try:
            yield
        except BaseException:
            self._save(Manifest(files=self.before.files | self.written, begun=self.begun))
            raise
        for name in filter(self._untouched, self.before.files.keys() - self.written.keys()):
            (self.folder / name).unlink()
        self._save(Manifest(inputs=inputs, files=dict(sorted(self.written.items()))))

    def _untouched(self, name: str) -> bool:
        path = self.folder / name
        if not (name in self.before.files and OUR_NAMES.fullmatch(name) and path.is_file()):
            return False
        return self.before.files[name].content in _checksums(path)

    def _save(self, manifest: Manifest) -> None:
        write_text(self.folder / MANIFEST, manifest.model_dump_json())


@contextmanager
def exclusively(folder: Path) -> Iterator[None]:
    """Wait for any other command that is writing to this folder."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = locked(folder / LOCK, wait=True)
        assert lock
        try:
            yield
        finally:
            lock.release()
    except OSError as error:
        raise StorageError(f"cannot write {error.filename or folder}: {error.strerror}") from None


def _checksums(path: Path) -> set[str]:
    """Git may have changed the line ends."""
    content = path.read_bytes()
    return {_checksum(content), _checksum(content.replace(b"\r\n", b"\n"))}


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
