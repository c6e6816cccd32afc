"""Settings that are paths or addresses. A record holds a stand-in, and only this user's cache the value."""

import json
from pathlib import Path

from pydantic import JsonValue

from references.files import cache_folder, write_text
from references.inputs import InputError
from reports.store.naming import digest
from reports.store.privacy import hidden
from reports.store.record import Settings


def remember(changed: Settings) -> None:
    for value in changed.values():
        if (stand_in := hidden(value, tagged=True)) != value:
            write_text(_memory(stand_in), json.dumps(value))


def recalled(key: str, stand_in: JsonValue, beside: Path) -> JsonValue:
    """On another machine, the file of that name beside the method's own will do."""
    if (memory := _memory(stand_in)).exists():
        return json.loads(memory.read_bytes())
    name = str(stand_in).removeprefix("…").rpartition(" #")[0]
    if (path := beside.parent / Path(name).name).is_file():
        return str(path)
    raise InputError(f"its setting {key} is {stand_in}, a place on another machine: put that file beside {beside.name}")


def _memory(stand_in: JsonValue) -> Path:
    return cache_folder("places") / digest(json.dumps(stand_in), 24)
