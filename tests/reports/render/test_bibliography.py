import re
import shutil
import subprocess

import pytest
from synthetic_runs import CASE1, HOSTILE, make_record, unsaved

from benchmarks.planning.catalog import built_in_methods, load_method
from references.cases import built_in_cases
from reports.analysis.literature import works_of_case, works_of_method
from reports.analysis.ranking import rank
from reports.render.bibliography import bibtex
from reports.render.tables import leaderboard_latex


def records():
    citations = {name: load_method(path).kind.citation for name, path in built_in_methods().items()}
    citations |= {"mine": HOSTILE + "}}", "new": "Unpublished"}
    return {name: make_record(name, case=CASE1, method={"citation": text}) for name, text in citations.items()}


def test_each_work_that_a_method_or_a_standard_problem_names_has_an_entry():
    for name, record in records().items():
        works = works_of_method(record.method)
        eprints = {fields["eprint"] for fields in works.values() if "eprint" in fields}
        assert eprints == set(re.findall(r"\d{4}\.\d{4,5}(?![/\d])", record.method.citation))
        assert name != "mine" or [list(fields) for fields in works.values()] == [["note"]]
        assert bool(works) != (record.method.citation == "Unpublished")
    assert all(works_of_case(name) for name in built_in_cases() if not name.startswith("transfer"))


@pytest.mark.skipif(not shutil.which("bibtex"), reason="needs BibTeX")
def test_the_tables_compile_with_every_citation_resolved(tmp_path):
    boards = rank(unsaved(records().values()))
    tables = leaderboard_latex(boards)
    (tmp_path / "references.bib").write_text(bibtex(boards))
    label = re.findall(r"\\label\{(.*)\}", tables)[0]
    ending = rf"\ref{{{label}}}\bibliographystyle{{plain}}\bibliography{{references}}\end{{document}}"
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}" + f"\n{tables}{ending}"
    )
    for program in ("pdflatex -halt-on-error", "bibtex", "pdflatex -halt-on-error", "pdflatex -halt-on-error"):
        done = subprocess.run(
            [*program.split(), "paper"], cwd=tmp_path, capture_output=True, text=True, errors="replace"
        )
        assert done.returncode == 0, done.stdout[-1500:]
    assert "undefined" not in done.stdout and "Jinyu Hu" in (tmp_path / "paper.bbl").read_text()
