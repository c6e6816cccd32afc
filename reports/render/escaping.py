"""Users' text stays text, in every format."""

import re
import unicodedata

from reports.store.naming import digest

# Control characters, surrogates, and the marks that reorder or break a line.
INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

LATEX_SYMBOLS = {
    **{symbol: "\\" + symbol for symbol in "#%&_{}"},
    "$": r"$\$$",  # the text-mode dollar needs a font that small installations lack
    # Brackets and a star would be read as options of the \\ that ends the line above.
    **{symbol: "{" + symbol + "}" for symbol in "[]*"},
    **{symbol: f"${symbol}$" for symbol in "<>|"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\`{}",
    '"': "''",
    "±": r"$\pm$",
    "†": r"$\dagger$",
    "‡": r"$\ddagger$",
    "§": r"$\S$",
    "×": r"$\times$",
    "–": "--",
    "—": "---",
    "−": "$-$",
    **{"ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}", "æ": r"\ae{}", "Æ": r"\AE{}"},
    **{letter: rf"$\{unicodedata.name(letter).split()[-1].lower()}$" for letter in "αβγδεζηθκμνξπρστφχψω"},
    "λ": r"$\lambda$",
}
LATEX_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


def one_line(text: str, limit: int | None = None) -> str:
    """Text that cannot move a cursor or start a new line."""
    line = INVISIBLE.sub("\ufffd", " ".join(text.split()))
    return line if limit is None or len(line) <= limit else line[: limit - 3] + "..."


def markdown(text: str) -> str:
    escaped = re.sub(r"[\\`*_\[\]|~$#]", r"\\\g<0>", one_line(text))
    # Entities, because not every dialect lets a backslash escape HTML, and GitHub Pages expands {{ }}.
    return escaped.translate({ord("&"): "&amp;", ord("<"): "&lt;", ord(">"): "&gt;", ord("{"): "&#123;"})


def latex(text: str) -> str:
    """ASCII that pdflatex compiles with no package. A character with no glyph shows its code point."""
    return "".join(map(_latex_character, unicodedata.normalize("NFC", one_line(text))))


def spreadsheet(text: str) -> str:
    """A CSV cell that no spreadsheet takes for a formula."""
    line = one_line(text)
    return "'" + line if line.startswith(("=", "+", "-", "@")) else line


def slug(text: str) -> str:
    """The readable part of a file name or an anchor. Different texts may share one."""
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.sub("[^a-z0-9]+", "-", letters.lower())[:60].strip("-")


def anchor(*titles: str) -> str:
    """A name for a file, a link or a label, which differs where the titles do."""
    title = " ".join(titles)
    return f"{slug(title)}-{digest(title)}"


def _latex_character(character: str) -> str:
    if character in LATEX_SYMBOLS or character.isascii():
        return LATEX_SYMBOLS.get(character, character)
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(accents) == 1 and accents[0] in LATEX_ACCENTS:
        return f"\\{LATEX_ACCENTS[accents[0]]}{{{letter}}}"
    return f"{{[U+{ord(character):04X}]}}"
