"""From a record of any released format to one of today's. Files are read as they are, and never rewritten for this."""

from typing import Any

FORMAT = 2

# Format 1 knew a method only by a hash of its source's text. These are the hashes of version 1.
FIRST_RELEASE = {
    "apm": "9c5c00e4727fb2a3",
    "bc-pinn": "9d31f98c5dcb6955",
    "causal": "f23f110846b141f5",
    "causal-adaptive": "05d303283ba7632b",
    "causal-marching": "d189e513d73a360e",
    "causal-potential": "ab1ec0435e0b30c9",
    "gauss-newton": "18190ff26fe9d414",
    "mass-preserving": "9a1179350c4b3bac",
    "piratenet": "242ccbfc5d8859a8",
    "ssbroyden": "b2dc2154f619fddf",
    "standard": "4cf36cf89bd59cf5",
    "tcas": "b4b0f66d5810866b",
    "wight-zhao": "93347e6b75d8610b",
}

Content = dict[str, Any]


def migrated(content: Content) -> Content:
    return _from_format_1(content) if content["format"] == 1 else content


def _from_format_1(content: Content) -> Content:
    method = content["method"]
    is_released = FIRST_RELEASE.get(method["name"]) == method["source_hash"]
    history = [step | {"rel_l2": None, "rough_l2": step.get("rel_l2")} for step in content.get("history", [])]
    # Only `gauss-newton` and its subclasses had this optimizer.
    track = "hybrid" if method["optimizer"] == "levenberg-marquardt" else "network"
    added = {"version": 1 if is_released else None, "track": track}
    return content | {"format": 2, "method": method | added, "history": history}
