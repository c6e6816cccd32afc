"""A folder shared with its owner: a manifest says which files are ours, and what they were made from."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel

from references.files import StorageError, replacing, write_text

MANIFEST, LOCK = ".spinodal.json", ".spinodal.lock"
# A manifest can come from a stranger, so it is trusted with no other names than these.
OUR_NAMES = re.compile(r"figures/[a-z0-9-]+\.(png|pdf)|(index|runs|leaderboard|beside-the-paper)\.(html|csv|md|tex)")


class Made(BaseModel):
    inputs: str
    content: str


class Manifest(BaseModel):
    inputs: str | None = None
    """None unless every file was written."""
    files: dict[str, Made] = {}


class Outputs:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            self.before = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
        except (OSError, ValueError):
            self.before = Manifest()
        self.written: dict[str, Made] = {}

    def is_current(self, inputs: str) -> bool:
        return self.before.inputs == inputs and all(map(self._untouched, self.before.files))

    def keep(self, names: list[str], inputs: str) -> bool:
        """Keep these files if they were made from the same inputs, and say whether they were."""
        if not all(self._untouched(name) and self.before.files[name].inputs == inputs for name in names):
            return False
        self.written |= {name: self.before.files[name] for name in names}
        return True

    def write(self, name: str, content: bytes, inputs: str = "") -> None:
        with replacing(self.folder / name) as file:
            file.write(content)
        self.written[name] = Made(inputs=inputs, content=_checksum(content))

    @contextmanager
    def rewriting(self, inputs: str) -> Iterator[None]:
        """At the end, remove our files that were neither written nor kept. An edited file is not ours."""
        try:
            yield
        except BaseException:
            self._save(Manifest(files=self.before.files | self.written))
            raise
        for name in filter(self._untouched, self.before.files.keys() - self.written.keys()):
            (self.folder / name).unlink()
        self._save(Manifest(inputs=inputs, files=dict(sorted(self.written.items()))))

    def _untouched(self, name: str) -> bool:
        path = self.folder / name
        if not (name in self.before.files and OUR_NAMES.fullmatch(name) and path.is_file()):
            return False
        return _checksum(path.read_bytes()) == self.before.files[name].content

    def _save(self, manifest: Manifest) -> None:
        write_text(self.folder / MANIFEST, manifest.model_dump_json())


@contextmanager
def exclusively(folder: Path) -> Iterator[None]:
    """Wait for any other command that is writing to this folder."""
    from filelock import FileLock  # imports asyncio, which an unchanged report can do without

    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / LOCK):
            yield
    except OSError as error:
        raise StorageError(f"cannot write {error.filename or folder}: {error.strerror}") from None


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
