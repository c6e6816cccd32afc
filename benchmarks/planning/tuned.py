"""`NAME.tuned.toml`, beside a method: the settings that a search found on each kind of device, and its effort."""

from pathlib import Path

from benchmarks.planning.catalog import MethodFile
from benchmarks.planning.settings import Assignment, defaults_of, sweeps
from references.inputs import FileModel, InputError, read_toml
from reports.store.record import Effort, Settings, Tuning


class Found(FileModel):
    hardware: str
    error: float
    """The geometric mean over the cases, when the settings were confirmed."""
    source_hash: str
    version: int | None = None
    effort: Effort
    settings: Settings


class TunedFile(FileModel):
    cpu: Found | None = None
    gpu: Found | None = None


def tuned_path(file: MethodFile) -> Path:
    return file.path.with_suffix(".tuned.toml")


def read_tuned(file: MethodFile) -> TunedFile:
    return read_toml(tuned_path(file), TunedFile) if tuned_path(file).exists() else TunedFile()


def version_with(file: MethodFile, settings: Settings) -> int | None:
    return file.release.version(defaults_of(file) | settings) if file.release and file.is_released else None


def tuned_settings(file: MethodFile, kind: str) -> tuple[Settings, Tuning | None]:
    """This kind of device's own, or else the other's."""
    whole = read_tuned(file)
    device = kind if getattr(whole, kind) else "cpu" if whole.cpu else "gpu"
    if (found := getattr(whole, device)) is None:
        return {}, None
    try:
        written = [Assignment(None, key, (value,), str(tuned_path(file))) for key, value in found.settings.items()]
        settings = {key: value for key, (value,) in sweeps([file], written)[0].items()}
    except InputError as error:
        raise InputError(f"{error}. Mend the file, or tune {file.name} again") from None
    version = version_with(file, settings)
    is_current = found.source_hash == file.source_hash or (version is not None and version == found.version)
    return settings, Tuning(effort=found.effort, device=device, keys=sorted(settings), is_stale=not is_current)
