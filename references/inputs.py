"""Reading what users type, and saying plainly what is wrong with it."""

import difflib
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

MAX_FILE_BYTES = 1_000_000


class InputError(Exception):
    """Bad input. The command prints the message and exits with code 2."""


class FileModel(BaseModel):
    """The keys of a TOML file. Unknown keys and non-finite numbers are refused."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)


def unknown(kind: str, name: str, choices: Iterable[str]) -> str:
    """A message for a name that is not among the choices, with the nearest one."""
    valid = sorted(choices)
    nearest = difflib.get_close_matches(name.lower(), valid, n=1, cutoff=0)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return f"unknown {kind} {name!r}.{hint} Choices: {', '.join(valid)}"


def refuse_thousands(option: str, typed: str) -> None:
    """1,500 may be one number or two. 100,200 is taken for two: a sweep's values are of like size."""
    found = re.fullmatch(r"\s*(\d{1,3})((?:,\d{3})+)(?:\.\d+)?\s*[A-Za-z]*\s*", typed)
    if found and (",0" in found[2] or int(found[2][1:4]) > 20 * int(found[1])):
        one, several = typed.replace(",", ""), typed.replace(",", ", ")
        raise InputError(f"{option}: {typed} may be one number or several: write {one}, or '{several}' with spaces")


def explain(error: ValidationError, keys: Iterable[str] = ()) -> str:
    """The most telling of pydantic's complaints, as one line."""
    # A misspelt key is also a missing one; the misspelling is the cause.
    first = min(error.errors(), key=lambda item: item["type"] != "extra_forbidden")
    key = ".".join(map(str, first["loc"]))
    if first["type"] == "extra_forbidden":
        return unknown("key", str(first["loc"][-1]), keys)
    if first["type"] == "missing":
        return f"key {key!r} is missing"
    if first["type"] == "value_error":
        reason = first["msg"].removeprefix("Value error, ")
    else:
        reason = f"{first['msg']}, not {first['input']!r:.80}"
    return f"key {key!r}: {reason}" if key else reason


def read_toml[Model: FileModel](path: Path, model: type[Model]) -> Model:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES:,} bytes")
        # Text pasted from a web page often has no-break spaces, which TOML does not take for spaces.
        content: dict[str, Any] = tomllib.loads(path.read_text(encoding="utf-8-sig").replace("\u00a0", " "))
        if not content:
            raise InputError(f"{path}: it is empty")
        return model.model_validate(content, context={"folder": path.parent})
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error, model.model_fields)}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
