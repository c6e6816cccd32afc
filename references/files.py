"""Files that are either whole or absent, and errors that name them."""

import errno
import io
import os
import uuid
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np
from platformdirs import user_cache_path

if TYPE_CHECKING:
    from filelock import BaseFileLock


class StorageError(Exception):
    """A file could not be written, or is damaged. The message names it."""


def cache_folder(name: str) -> Path:
    """A per-user folder: whoever can write to a compilation cache can run code."""
    folder = Path(os.environ.get("SPINODAL_CACHE") or user_cache_path("spinodal")) / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write beside `path` and rename, so that no reader ever sees a part of the file."""
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise StorageError(f"cannot write {path}: {error.strerror}") from None


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    with replacing(path) as file:
        np.savez(file, allow_pickle=False, **arrays)


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            return dict(archive)
    except OSError as error:
        raise StorageError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
        raise StorageError(f"{path} is truncated or damaged") from None


def foreign_arrays(path: Path) -> dict[str, np.ndarray]:
    """Of a user's .npy, .npz or .mat file; a lone array is called u. Raises ValueError with the cause."""
    from scipy.io import loadmat

    try:
        loaded = loadmat(path) if path.suffix.lower() == ".mat" else np.load(path, allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return {"u": loaded}
        return {name: array for name, array in loaded.items() if not name.startswith("__")}
    except NotImplementedError:
        raise ValueError("MATLAB's version 7.3 is not read: save it with '-v7'") from None
    except Exception:  # NumPy and SciPy have a dozen ways to say that a file is not what it should be.
        raise ValueError("it is damaged, or holds objects and not numbers") from None


def locked(path: Path, wait: bool) -> "BaseFileLock | None":
    """A lock that is held, or None if another holds it. The system frees it when its holder dies, so none is stale."""
    from filelock import FileLock, Timeout  # imports asyncio, which an unchanged report can do without

    lock = FileLock(path, fallback_to_soft=False)
    try:
        lock.acquire(blocking=wait)
    except Timeout:
        return None
    except OSError as error:
        hint = "; its file system must have locks" if error.errno in (errno.ENOSYS, errno.ENOLCK, errno.ENOTSUP) else ""
        raise StorageError(f"cannot write {path}: {error.strerror}{hint}") from None
    return lock


def export_arrays(path: Path, arrays: Mapping[str, np.ndarray]) -> None:
    """Raises FileExistsError rather than replace a file that is neither an earlier export nor these very arrays."""
    if path.exists() and not _is_spare(path, arrays):
        raise FileExistsError(f"{path} is not a file that spinodal made, so it is left alone: choose another name")
    with replacing(path) as file:
        np.savez(content := io.BytesIO(), allow_pickle=False, **arrays)
        with zipfile.ZipFile(content, "a") as archive:
            archive.comment = _signature(archive)
        file.write(content.getvalue())


def _signature(archive: zipfile.ZipFile) -> bytes:
    return b"spinodal " + b" ".join(b"%08x" % member.CRC for member in archive.infolist())


def _is_spare(path: Path, arrays: Mapping[str, np.ndarray]) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.comment == _signature(archive):
                return True
        old = read_arrays(path)
        return old.keys() == arrays.keys() and all(np.allclose(old[k], arrays[k], 0, 1e-9) for k in arrays)
    except (OSError, ValueError, TypeError, zipfile.BadZipFile, StorageError):
        return False
