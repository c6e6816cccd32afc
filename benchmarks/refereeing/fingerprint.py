"""What a run would compute. Its traced programs show every part, helper and data file, and no comment."""

import hashlib
import re
from importlib import metadata

import jax

from benchmarks.planning import sources
from benchmarks.refereeing.compiled import Traced

PLATFORMS = {"cpu": "cpu", "gpu": "cuda"}
EMBEDDING_LIMIT = "jax_embedded_constants_max_bytes"


def program_text(traced: Traced, kind: str = "cpu") -> str:
    """StableHLO, with the values of all its constants, and with functions numbered so that names make no difference."""
    limit = jax.config.values[EMBEDDING_LIMIT]
    jax.config.update(EMBEDDING_LIMIT, 2**62)  # JAX would pass a large constant as an argument, and not print it.
    try:
        parts = (traced.init, traced.advance, traced.predict)
        return "".join(_numbered(part.lower(lowering_platforms=(PLATFORMS[kind],)).as_text()) for part in parts)
    finally:
        jax.config.update(EMBEDDING_LIMIT, limit)


def calls_back(text: str) -> bool:
    return bool(re.search(r"python_\w*callback", text))


def fingerprint(traced: Traced, kind: str, own_code: str = "") -> str:
    """`own_code` stands for the method's Python, which counts only if the programs call back to it."""
    text = program_text(traced, kind)
    spans = sources.digest({sources.SPANS: sources.ROOT / sources.SPANS})
    facts = [text, own_code if calls_back(text) else "", spans, *map(metadata.version, ("jax", "jaxlib"))]
    return hashlib.sha256("\0".join(facts).encode()).hexdigest()[:16]


def _numbered(text: str) -> str:
    symbol = r'@(?:"[^"]*"|[\w.$-]+)'
    numbers = {name: f"@{number}" for number, name in enumerate(re.findall(rf"func\.func \w+ ({symbol})", text))}
    return re.sub(rf"(?<!custom_call ){symbol}", lambda name: numbers.get(name[0], name[0]), text)
