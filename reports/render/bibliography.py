"""`references.bib`: the methods and the problems of a report."""

from collections.abc import Sequence

from reports.analysis.literature import SPINODAL, Fields, works_of_case, works_of_method
from reports.analysis.ranking import Board
from reports.render.escaping import latex


def bibtex(boards: Sequence[Board]) -> str:
    works = {"spinodal": SPINODAL}
    for board in boards:
        works |= works_of_case(board.built_in_case)
        for row in board.rows:
            works |= works_of_method(row.method)
    return "\n".join(_entry(key, works[key]) for key in sorted(works))


def cite(works: dict[str, Fields]) -> str:
    return rf"~\cite{{{','.join(works)}}}" if works else ""


def _entry(key: str, fields: Fields) -> str:
    # BibTeX counts braces even after a backslash, and a stranger's need not pair up.
    texts = {name: latex(text.translate({ord("{"): "(", ord("}"): ")"})) for name, text in fields.items()}
    for name in texts.keys() & ({"title", "author"} if fields is SPINODAL else {"title"}):
        texts[name] = f"{{{texts[name]}}}"
    if "eprint" in texts:
        texts |= {"archiveprefix": "arXiv", "howpublished": f"arXiv:{texts['eprint']}"}
    if "author" not in texts:
        texts["key"] = key
    body = "".join(f"  {name} = {{{text}}},\n" for name, text in texts.items())
    return f"@{'article' if 'journal' in fields else 'misc'}{{{key},\n{body}}}\n"
