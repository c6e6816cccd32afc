"""Taking host names, user names and absolute paths out of a record."""

import contextlib
import getpass
import re
import socket
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from reports.store.naming import digest, setting_text
from reports.store.record import Record

# The roots of POSIX, home-relative, Windows and network paths; "L1/L2", "a / b" and URLs have none.
ROOT = r"""(?:file://|(?<![^\s'"`=,;:(\[{<>])(?:~[\w.-]*)?/(?=[\w.])|\b[A-Za-z]:(?:\\|/(?!/))|\\\\(?=\w))"""
WORD = r"""[^\s'"`,;()<>\[\]{}]"""
# In quotes, a path runs to the closing quote. Outside them, a space counts when more of the path follows.
QUOTED_PATH = rf"""(?<=['"`]){ROOT}[^'"`\n]*(?=['"`])"""
BARE_PATH = rf"{ROOT}{WORD}*(?:(?: \w[\w.-]*){{1,3}}[/\\]{WORD}*)*"
PATH = re.compile(f"{QUOTED_PATH}|{BARE_PATH}")
HOME = re.compile(r"(?:[/\\](?:home|Users)[/\\]+|(?<!\w)~(?=[\w.-]+/))([\w.-]+)")
LOGIN = re.compile(r"\b[\w.+-]{1,64}@[A-Za-z][\w.-]*\w")
ADDRESS = re.compile(r"\b(?:tcp|tls|ssh|ucx|wss?|grpc)://[^\s'\",;)]+|\b(?:\d{1,3}\.){3}\d{1,3}:\d+")
# These say nothing of anyone, and are ordinary words too.
ANONYMOUS = {
    "root",
    "user",
    "admin",
    "runner",
    "ubuntu",
    "debian",
    "localhost",
    "local",
    "linux",
    "test",
    "cpu",
    "gpu",
}
# What identifies a method. Its name is part of its runs' ids, which must not change.
VERBATIM = {"name", "optimizer", "precision", "source_hash"}


def private_names(records: Iterable[Record]) -> set[str]:
    """This user and host, and the owner of every home folder that the records mention."""
    host = socket.gethostname()
    names = {host, host.partition(".")[0]}
    with contextlib.suppress(OSError, KeyError, RuntimeError):
        names |= {Path.home().name}
        names |= {getpass.getuser()}
    for record in records:
        names.update(HOME.findall(str(record.model_dump(include={"method", "stop_reason", "provenance"}))))
    return {name for name in names if len(name) > 2 and name.lower() not in ANONYMOUS}


class Scrubber:
    def __init__(self, names: Iterable[str]) -> None:
        choices = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
        self.names = re.compile(rf"(?<![^\W_])(?:{choices})(?![^\W_])")

    def record(self, record: Record) -> Record:
        """Scrubbing twice changes nothing, so a site can be published again."""
        method = record.method
        update: dict[str, Any] = {key: self._value(value) for key, value in method if key not in VERBATIM}
        for key in ("settings", "changed"):
            update[key] = {
                name: value if name == "optimizer" and value == method.optimizer else self._setting(value)
                for name, value in getattr(method, key).items()
            }
        update["file"] = method.file and self.text(re.split(r"[/\\]", method.file)[-1])
        made = record.provenance
        provenance = {"platform": self.text(made.platform), "versions": self._value(made.versions)}
        return record.model_copy(
            update={
                "method": method.model_copy(update=update),
                "stop_reason": self.text(record.stop_reason),
                "provenance": made.model_copy(update=provenance),
            }
        )

    def text(self, text: str) -> str:
        text = PATH.sub(_file_name, ADDRESS.sub("(address)", text))
        return self.names.sub("redacted", LOGIN.sub("(address)", text))

    def _value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.text(key): self._value(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._value(item) for item in value]
        return self.text(value) if isinstance(value, str) else value

    def _setting(self, value: Any) -> Any:
        """Settings that differed before must still differ, or two variants would be pooled."""
        scrubbed = self._value(value)
        return value if scrubbed == value else f"{setting_text(scrubbed)} #{digest(setting_text(value))}"


def _file_name(path: re.Match[str]) -> str:
    """A file's own name helps to read a traceback. A folder's may be its owner's."""
    name = re.split(r"[/\\]", path[0])[-1]
    return f"…{name}" if re.search(r".\.(py|toml|npz|json|txt|csv|so)\b", name) else "(path)"
