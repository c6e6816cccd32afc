"""What `write_report` writes, keeps and removes."""

import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image
from synthetic_runs import CASE1, make_record, save, seeds, unsaved

from references.files import StorageError, write_arrays
from reports.render.figures import rendering
from reports.render.outputs import MANIFEST
from reports.render.palette import BUILT_IN
from reports.render.report import write_report
from reports.store.results import load_results

TABLES = {"runs.csv", "leaderboard.md", "leaderboard.csv", "leaderboard.tex", "index.html"}


@pytest.fixture
def drawn(monkeypatch):
    """The kinds of figure asked for, with none really drawn."""
    kinds = []

    def render(kind, subject, colours, formats):
        kinds.append(kind)
        return dict.fromkeys(formats, subject.title.encode())

    monkeypatch.setattr(rendering, "render", render)
    return kinds


def test_every_kind_of_figure_is_a_column_wide(full_report):
    assert {path.name for path in full_report.iterdir()} >= TABLES
    pictures = sorted(full_report.glob("figures/*.png"))
    assert {path.name.split("-")[0] for path in pictures} == {*rendering.COMPARISONS, *rendering.DIAGNOSTICS}
    for path in pictures:
        with Image.open(path) as image:
            assert image.width / image.info["dpi"][0] == pytest.approx(3.4, abs=0.01)
        assert re.search(rb"/MediaBox \[ 0 0 244\.8 ", path.with_suffix(".pdf").read_bytes())


@pytest.mark.parametrize("figure", ["budget", "training-apm-seed-1"])
def test_a_method_keeps_its_colour(full_report, figure):
    with Image.open(next(full_report.glob(f"figures/{figure}*.png"))) as image:
        colours = np.array([colour for _, colour in image.convert("RGB").getcolors()])
    assert np.abs(colours - list(bytes.fromhex(BUILT_IN["apm"][1:]))).max(axis=1).min() < 8


def test_an_unchanged_report_imports_nothing_heavy_and_writes_nothing(full_report):
    before = {path: path.stat().st_mtime_ns for path in full_report.rglob("*")}
    script = """
import pathlib, sys, rich.console
from reports import publish
from reports.render import report
from reports.store import results
from reports.render import terminal
out = pathlib.Path(sys.argv[1])
runs = results.load_results([out.parent])
terminal.print_leaderboard(runs, rich.console.Console())
report.write_report(runs, out)
assert not {"jax", "matplotlib", "pandas", "seaborn", "jinja2"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, full_report], check=True, stdout=subprocess.DEVNULL)
    assert before == {path: path.stat().st_mtime_ns for path in full_report.rglob("*")}


def test_only_what_changed_is_drawn_again(tmp_path, drawn):
    first = unsaved([make_record("a"), make_record("b")])
    write_report(first, tmp_path)
    drawn.clear()
    write_report([*first, *unsaved([make_record("c")])], tmp_path)
    assert drawn == ["leaderboard", "training"]


def test_a_changed_score_or_a_missing_file_is_noticed(tmp_path, drawn):
    write_report(unsaved([make_record(error=0.111)]), tmp_path)
    changed = unsaved([make_record(error=0.222)])
    write_report(changed, tmp_path)
    assert "2.22e-1" in (tmp_path / "leaderboard.md").read_text()
    for path in (tmp_path / "runs.csv", next(tmp_path.glob("figures/*.pdf"))):
        path.unlink()
        write_report(changed, tmp_path)
        assert path.exists()


def test_our_stale_files_go_and_the_users_stay(tmp_path, drawn):
    write_report(unsaved([make_record(case=CASE1)]), tmp_path)
    edited, *stale = [*tmp_path.glob("figures/*"), *tmp_path.glob("beside-the-paper.*")]
    theirs = [edited, tmp_path / "notes.md", tmp_path / "figures/training-mine-1234567.png"]
    for path in theirs:
        path.write_text("mine")
    write_report(unsaved([make_record("other")]), tmp_path)
    assert len(stale) == 5
    assert not any(path.exists() for path in stale)
    assert all(path.read_text() == "mine" for path in theirs)


def test_a_strangers_manifest_deletes_nothing_outside(tmp_path, drawn):
    out, victim = tmp_path / "report", tmp_path / "victim.csv"
    write_report(unsaved([make_record()]), out)
    victim.write_bytes((out / "runs.csv").read_bytes())
    manifest = json.loads((out / MANIFEST).read_text())
    manifest["files"] |= dict.fromkeys(["../victim.csv", str(victim)], manifest["files"]["runs.csv"])
    (out / MANIFEST).write_text(json.dumps(manifest))
    write_report(unsaved([make_record("other")]), out)
    assert victim.exists()


def test_an_interrupted_report_is_finished_next_time(tmp_path, drawn, monkeypatch):
    results = unsaved([make_record("kept")])
    write_report(results, tmp_path)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("reports.render.page.render_page", lambda *_: 1 / 0)
        write_report(unsaved([make_record("other")]), tmp_path)
    write_report(results, tmp_path)
    assert "kept" in (tmp_path / "runs.csv").read_text()
    assert not list(tmp_path.glob("figures/*other*"))


def test_two_commands_at_once_leave_one_whole_report(tmp_path, drawn):
    names = ["first", "second", "third"]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: write_report(unsaved([make_record(name)]), tmp_path), names))
    (figure,) = tmp_path.glob("figures/training-*.png")
    assert all(
        f"{figure.name.split('-')[1]}," in (tmp_path / name).read_text("utf-8")
        for name in ("runs.csv", "leaderboard.csv")
    )


def test_an_unwritable_folder_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StorageError, match="cannot write"):
        write_report(unsaved([make_record()]), tmp_path / "file/report")


@pytest.mark.parametrize(
    "arrays", [None, {"u": np.zeros(3)}, {"t": np.zeros(7), "x": np.zeros(9), "u": np.zeros((7, 9))}]
)
def test_a_damaged_solution_costs_only_its_maps(tmp_path, caplog, monkeypatch, arrays):
    monkeypatch.setattr(rendering, "_png", lambda *_: b"")
    monkeypatch.setattr(rendering, "_pdf", lambda *_: b"")
    path = save(tmp_path, [make_record(id="run")]) / "runs/run/solution.npz"
    path.write_text("not an archive")
    if arrays:
        write_arrays(path, arrays)
    write_report(load_results([tmp_path]), tmp_path / "report")
    assert str(path) in caplog.text
    assert "No maps" in (tmp_path / "report/index.html").read_text("utf-8")


@pytest.mark.filterwarnings("error")
def test_extreme_and_empty_runs_are_drawn(tmp_path, monkeypatch):
    monkeypatch.setattr(rendering, "_pdf", lambda *_: b"")
    lost = [{"seconds": 0, "steps": 0, "window": 0, "losses": {"total": None}, "arrays": {"times": [None]}}]
    records = [
        *seeds("apm", [0]),
        *seeds("causal", [1e300, 1e300], history=[]),
        *seeds("apm", [None], seconds=1, history=lost),
        *seeds("apm", [None], seconds=1, changed={"optimizer": "soap"}, history=[]),
    ]
    write_report(unsaved(records), tmp_path)
    assert "1.00e300" in (tmp_path / "index.html").read_text("utf-8")
