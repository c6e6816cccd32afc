"""What others have published: the works that a report cites, and each problem's best figure."""

import csv
import functools
import tomllib
from importlib.resources import files

from reports.store.naming import digest
from reports.store.record import Entrant, Part

Fields = dict[str, str]
OURS = "This project"
SPINODAL = {"author": "The spinodal developers", "title": "spinodal: a benchmark of physics-informed neural networks"}


class BestFigure(Part):
    case: str
    rel_l2: float
    method: str
    source: str
    cost: str
    second_hand: bool
    comparable: str


def best_published(case: str | None) -> BestFigure | None:
    lines = csv.DictReader(files("references").joinpath("best_published.csv").read_text("utf-8").splitlines())
    return next((BestFigure.model_validate(line) for line in lines if line["case"] == case), None)


def works_of_case(case: str | None) -> dict[str, Fields]:
    return {key: _fields(work) for key, work in _works().items() if case in work.get("cases", ())}


def works_of_method(method: Entrant) -> dict[str, Fields]:
    """A citation that names no known work is kept word for word, as a note."""
    found = {
        key: _fields(work)
        for key, work in _works().items()
        if any(work[name] in method.citation for name in ("eprint", "doi", "known_as") if name in work)
    }
    if method.citation.startswith(OURS):
        return {"spinodal": SPINODAL} | found
    if not found and method.citation.strip() not in ("", "Unpublished"):
        return {f"note{digest(method.citation)}": {"note": method.citation}}
    return found


def origin(method: Entrant) -> str:
    if method.question == "self-reported":
        return "Self-reported: only its prediction was seen."
    if method.file or not method.citation:
        return "Contributed with these runs."
    return (
        "This project's own entry."
        if method.citation.startswith(OURS)
        else "A reimplementation, not its authors' code."
    )


@functools.cache
def _works() -> dict[str, dict]:
    return tomllib.loads(files("references").joinpath("sources.toml").read_text("utf-8"))


def _fields(work: dict) -> Fields:
    return {name: value for name, value in work.items() if name not in ("cases", "known_as")}
