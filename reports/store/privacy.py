"""Keeping paths and host names out of records, and what of a record is published."""

import re
import socket
from typing import Any

from pydantic import JsonValue

from reports.store.naming import digest
from reports.store.record import Entrant, Provenance, Record, Settings

REST = r"""[^\s'"`,;()<>\[\]{}]*"""
ROOT = r"(?:file://|~[\w.-]*/|[A-Za-z]:(?:\\|/(?!/))|\\\\(?=\w)|/(?=[A-Za-z.][\w.-]+/))"
# In quotes, a path runs to the closing quote. Outside them, a space counts when more of the path follows.
PATH = (
    rf"""(?<=['"`]){ROOT}[^'"`\n]*(?=['"`])|(?<![^\s'"`=,;(\[{{<>]){ROOT}{REST}(?:(?: \w[\w.-]*){{1,2}}[/\\]{REST})*"""
)
NUMBERED_HOST = r"(?<![\w.])(?:\d{1,3}\.){3}\d{1,3}(?![\w.]*\d)"
INNER_HOST = r"(?<![\w.-])[\w.-]+\.(?:local|internal|lan|corp|localdomain)\b(?![.(]\w)"
PUBLIC_SITE = rf"https?://(?!{NUMBERED_HOST}|{INNER_HOST}|[^/\s]*@)[\w-]+(?:\.[\w-]+)+(?![\w.-]*:\d)"
ADDRESS = rf"(?<![\w.+-])(?:[a-z][a-z\d+]*://|[\w.+-]+@[A-Za-z][\w-]+){REST}|(?:{NUMBERED_HOST}|{INNER_HOST}){REST}"
PLACE = re.compile(rf"(?P<public>{PUBLIC_SITE}{REST})|(?P<path>{PATH})|{ADDRESS}")
# In a message from a program, any word like these may be a place.
ODD_WORD = re.compile(r"""\S*(?:[/\\@]|[A-Za-z][\w-]*\.[A-Za-z][\w-]*\.\w|\w:\d|\d\.\d+\.\d+\.\d).*""")
WHOLE_PLACE = re.compile(r"(?s)(?:[/~]|\\\\|[A-Za-z]:[/\\]|[a-z][a-z\d+]*://|\.\.[/\\]).*")
HIDDEN = re.compile(r"(?s)(?:…[^/\\]*|\(path\)|\(address\))|.* #[0-9a-f]{7}")
OUR_REASONS = re.compile(
    r"budget|converged|self-reported|the (loss|prediction|method|worker) [\w -]+"
    r"|(stopped after|init alone|other programs) [\w. +]+"
    r"|killed by SIG[\w, ]+|out of memory( while \w+)?"
)
# These say nothing of anyone, and are ordinary words too.
ANONYMOUS = {"runner", "ubuntu", "debian", "localhost", "linux", "test", "node", "host", "server", "main", "work"}

# Only these fields are published. A new one stays private until it is added here.
PUBLIC = {
    Record: {
        *("format", "id", "case_name", "case_definition", "seed", "budget", "hardware", "fingerprint", "status"),
        *("steps", "parameters", "peak_memory_bytes", "probe_seconds", "clocks", "scores", "yardsticks"),
        *("history", "spans"),
    },
    Entrant: {"name", "optimizer", "precision", "track", "source_hash", "version", "question", "tuning"},
    Provenance: {
        "commit",
        "dirty",
        "reference_hash",
        "versions",
        "platform",
        "matmul_precision",
        "gpu_host",
        "finished",
    },
}


def without_places(text: str) -> str:
    """What a person wrote, without absolute paths, logins and private addresses. Papers' addresses stay."""

    def replacement(found: re.Match[str]) -> str:
        return found[0] if found["public"] else _file_name(found[0]) if found["path"] else "(address)"

    host = socket.gethostname()
    for name in (host, host.partition(".")[0]):
        if len(name) > 3 and name.lower() not in ANONYMOUS:
            text = re.sub(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", "(address)", text)
    return PLACE.sub(replacement, text)


def plain_start(message: str) -> str:
    """An error's message as far as its first word that may be a path or a host. The run's log has all of it."""
    return ODD_WORD.sub("…", without_places(message))


def hidden(value: JsonValue, tagged: bool) -> JsonValue:
    """A setting's value with no place in it. With a tag, values that differed still differ."""
    if isinstance(value, list):
        return [hidden(item, tagged) for item in value]
    if isinstance(value, dict):
        return {key: hidden(item, tagged) for key, item in value.items()}
    if not isinstance(value, str) or HIDDEN.fullmatch(value):
        return value
    shown = _file_name(value) if WHOLE_PLACE.fullmatch(value) else without_places(value)
    return shown if shown == value or not tagged else f"{shown} #{digest(value)}"


def is_hidden(value: JsonValue) -> bool:
    items = value if isinstance(value, list) else list(value.values()) if isinstance(value, dict) else []
    return any(map(is_hidden, items)) or (isinstance(value, str) and bool(HIDDEN.fullmatch(value)))


def hidden_settings(settings: Settings, changed: Settings) -> Settings:
    """A default needs no tag, and without one it is the same wherever the method's folder lies."""
    return {key: hidden(value, tagged=key in changed) for key, value in settings.items()}


def public(record: Record) -> Record:
    """Doing it twice changes nothing, so a site can be published again."""
    method, reason = record.method, record.stop_reason
    entrant = Entrant(
        **_listed(method),
        description=without_places(method.description),
        citation=without_places(method.citation),
        settings=hidden_settings(method.settings, method.changed),
        changed=hidden_settings(method.changed, method.changed),
        file=method.file and re.split(r"[/\\]", method.file)[-1],
    )
    # Of an error, only its kind: its message is anyone's text.
    kind = re.match(r"out of memory|\w+(?=:|$)", reason)
    reason = reason if OUR_REASONS.fullmatch(reason) or record.status == "skipped" else kind[0] if kind else "unknown"
    return Record(
        **_listed(record), method=entrant, provenance=Provenance(**_listed(record.provenance)), stop_reason=reason
    )


def _listed(part: Record | Entrant | Provenance) -> dict[str, Any]:
    return {name: getattr(part, name) for name in PUBLIC[type(part)]}


def _file_name(place: str) -> str:
    """A file's own name helps a reader. A folder's may be its owner's, and an address's last word its host's."""
    *folders, name = re.split(r"[/\\]+", place)
    is_file = re.fullmatch(r"[\w -]+\.[A-Za-z]\w{0,4}\.?", name) and not (len(folders) < 2 and "://" in place)
    return f"…{name}" if is_file and not re.search(r"(home|Users)$", folders[-1] if folders else "") else "(path)"
