"""The part of a traceback that lies in the user's own code."""

import traceback
from pathlib import Path

from benchmarks.planning.own_imports import is_library
from benchmarks.planning.releases import read_releases
from benchmarks.planning.sources import ROOT, is_built_in
from references.inputs import InputError

HEADING = "Traceback, in the method's code (most recent call last):"
MOST_FRAMES, MOST_MESSAGE_LINES = 12, 6


def own_traceback(error: BaseException) -> list[str]:
    """Of the first error in its chain to pass through the user's code; or else of the parts that it passed through."""
    chain = [error]
    while (earlier := chain[0].__cause__ or chain[0].__context__) and earlier not in chain:
        chain.insert(0, earlier)
    # A part's refusal of its settings says all in its message.
    for is_shown in (_is_own,) if isinstance(error, InputError) else (_is_own, _is_in_methods):
        for each in chain:
            frames = traceback.extract_tb(each.__traceback__)
            if shown := [frame for frame in frames if is_shown(Path(frame.filename).resolve())]:
                # JAX keeps the frames that it hides in an error of its own.
                told = error if type(each).__module__.startswith("jax._src.traceback") else each
                message = "".join(traceback.format_exception_only(told)).splitlines()[:MOST_MESSAGE_LINES]
                return [HEADING, *"".join(traceback.format_list(shown[-MOST_FRAMES:])).splitlines(), *message]
    return []


def logged_traceback(log: Path) -> list[str]:
    """The last that a worker wrote."""
    _, heading, rest = log.read_text("utf-8", "replace").rpartition(HEADING) if log.is_file() else ("", "", "")
    return (heading + rest).splitlines() if heading else []


def refusal(message: str, lines: list[str]) -> InputError:
    """An error that the command prints with this traceback."""
    error = InputError(message)
    for line in lines:
        error.add_note(line)
    return error


def _is_own(path: Path) -> bool:
    if is_built_in(path):
        return path.stem.replace("_", "-") not in read_releases()
    return not (path.name.startswith("<") or is_library(path))


def _is_in_methods(path: Path) -> bool:
    return path.is_relative_to(ROOT / "methods")
