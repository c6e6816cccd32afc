"""Lines for the user's terminal."""

import os

from rich.console import Console
from rich.text import Text

from reports.render.escaping import one_line


def terminal(stderr: bool = False) -> Console:
    console = Console(stderr=stderr, highlight=False)
    if not console.is_terminal and "COLUMNS" not in os.environ:
        console.width = 160
    return console


def say(console: Console, text: str, style: str | None = None) -> None:
    """Users' text is never read as markup, and cannot steer the terminal."""
    indent = " " * min(len(text) - len(text.lstrip(" ")), 120)
    safe = (indent + one_line(text)).encode(console.encoding, "replace").decode(console.encoding)
    console.print(Text(safe, style or ""), soft_wrap=True)
