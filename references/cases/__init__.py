"""Case files: a problem with a name."""

from dataclasses import dataclass
from pathlib import Path

from references.cases.definition import Definition
from references.inputs import InputError, read_toml, unknown

BUILT_IN = Path(__file__).parent


@dataclass(frozen=True)
class Case:
    name: str
    definition: Definition


def built_in_cases() -> dict[str, Path]:
    return {path.stem: path for path in sorted(BUILT_IN.glob("*.toml"))}


def load_case(name: str, folder: Path = Path()) -> Case:
    """A built-in case by name, or a case file relative to `folder`."""
    if name.lower().endswith(".toml"):
        path = folder / Path(name).expanduser()
    elif name.lower() in built_in_cases():
        path = built_in_cases()[name.lower()]
    else:
        raise InputError(unknown("case", name, built_in_cases()) + ", or a FILE.toml")
    return Case(path.stem, read_toml(path, Definition))
