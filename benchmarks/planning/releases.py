"""The built-in methods' versions, from `methods/versions.json`. `nox -s versions` writes that file."""

import json
from pathlib import Path

from pydantic import TypeAdapter

from benchmarks.planning.sources import ROOT
from reports.store.record import Part, Settings

FILE = ROOT / "methods" / "versions.json"


class Revision(Part):
    version: int
    when: Settings
    """It changed the numbers of runs with these settings."""


class Release(Part):
    revisions: list[Revision]
    source_hash: str
    """Of the code that was found to give these versions' numbers."""
    defaults: Settings
    miniature: list[float]
    jax: str
    programs: dict[str, str]
    """Fingerprints under that JAX: of the defaults, and of each other choice of a word or a switch."""

    def version(self, settings: Settings) -> int:
        applying = (each for each in self.revisions if all(settings.get(k) == v for k, v in each.when.items()))
        return max(revision.version for revision in applying)


RELEASES = TypeAdapter(dict[str, Release])


def read_releases(path: Path = FILE) -> dict[str, Release]:
    return RELEASES.validate_json(path.read_bytes())


def releases_text(releases: dict[str, Release]) -> str:
    """A line for each fact, so that a change is easy to read."""

    def lines(release: Release) -> str:
        return ",\n".join(f'    "{key}": {json.dumps(value)}' for key, value in release.model_dump().items())

    return "{\n" + ",\n".join(f'  "{name}": {{\n{lines(releases[name])}\n  }}' for name in sorted(releases)) + "\n}\n"
