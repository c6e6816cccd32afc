"""The guide's files and commands, as it prints them, on shorter budgets."""

import contextlib
import re
import shlex

from commands import ROOT, records, spinodal

from benchmarks.planning.catalog import load_method

GUIDE = (ROOT / "docs" / "adding-a-method.md").read_text()


def test_every_example_works(tmp_path):
    files = re.findall(r"(?s)`(\w+\.(?:py|toml))`:\n\n```(?:python|toml)\n(.*?)```", GUIDE)
    commands = re.findall(r"(?m)^spinodal (.*?)(?: +#.*)?$", GUIDE)
    assert len(files) == 4 and len(commands) >= 5
    with contextlib.chdir(tmp_path):
        for name, text in files:
            (tmp_path / name).write_text(text)
        for command in commands:
            shortened = re.sub(r"--seconds \d+", "--steps 20 --no-report", command)
            code, output = spinodal(*shlex.split(shortened))
            assert code == 0, output
        namespace = {}
        exec((tmp_path / "analysis.py").read_text(), namespace)
    tuned, ranked = records(tmp_path / "tuning"), records(tmp_path / "results")
    assert len({run.scores.rel_l2 for run in tuned}) == 6 and {run.seed for run in tuned} == {100, 101, 102}
    assert {run.method.name for run in ranked} == {"narrow", "attention", "scratch"}
    assert namespace["u"].shape == (2, 1000)
    assert load_method(tmp_path / "my_pinn.py").name == "my-pinn"


def test_the_reference_page_names_every_part():
    page, parts = (ROOT / "docs" / "parts.md").read_text(), set()
    for path in (ROOT / "methods" / "parts").glob("*.py"):
        parts |= set(re.findall(r"(?m)^class (\w+)(?!\w|\(NamedTuple)", path.read_text()))
    not_parts = {"Method", "Pinn", "Info", "Stop", "Preset", "Search", "Kept"}
    assert not [name for name in parts - not_parts if not re.search(rf"[`.]{name}`", page)]
