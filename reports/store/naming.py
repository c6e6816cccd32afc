"""Short texts that stand for values, in ids and labels."""

import hashlib
import json

from pydantic import JsonValue


def setting_text(value: JsonValue) -> str:
    """A value as `--set` takes it."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def digest(text: str, length: int = 7) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:length]
