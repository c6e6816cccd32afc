import re
import shutil

import numpy as np
import pytest
from synthetic_runs import make_record, save, seeds, unsaved

from references.files import read_arrays
from references.inputs import InputError
from references.solver.solution import load_reference
from reports import headlines
from reports.analysis.ranking import final_loss, rank
from reports.publish import CURVES, MAX_SNAPSHOTS, publish
from reports.render.frames import run_rows
from reports.render.leaderboard import notes
from reports.render.report import write_report
from reports.store import privacy
from reports.store.fields import read_field
from reports.store.results import load_results


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def published(tmp_path, records, name="results"):
    results = load_results([save(tmp_path / name, records, solutions=True)])
    publish(results, tmp_path / "site")
    return results, load_results([tmp_path / "site"])


def test_a_site_links_to_its_files_and_rebuilds_the_same_report(tmp_path):
    published(tmp_path, seeds("apm", [0.3, 0.1, None]))
    shutil.rmtree(tmp_path / "results")
    site, report = tmp_path / "site", tmp_path / "report"
    links = re.findall(r'(?:src|href)="(?!#|data:)([^"]+)"', (site / "index.html").read_text("utf-8"))
    assert "leaderboard.md" in links
    assert all((site / link).is_file() for link in links)
    write_report(load_results([site]), report)
    assert (report / "leaderboard.md").read_bytes() == (site / "leaderboard.md").read_bytes()
    assert list(report.glob("figures/solution-apm-seed-0-*.pdf"))


@pytest.mark.parametrize(("error", "rounding"), [(1 / 3, 5e-8), (1e-9 / 3, 0)])
def test_all_that_a_replay_needs_is_kept_and_the_history_is_thinned(tmp_path, no_figures, error, rounding):
    (before,), (after,) = published(tmp_path, [make_record(error=error, snapshots=400)])
    inexact = {"history": True, "scores": set(CURVES)}
    assert after.record.model_dump(exclude=inexact) == before.record.model_dump(exclude=inexact)
    for name in CURVES:
        np.testing.assert_allclose(getattr(after.record.scores, name), getattr(before.record.scores, name), rounding)
    assert len(after.record.history) == MAX_SNAPSHOTS
    assert final_loss(after.record) == pytest.approx(final_loss(before.record), rel=1e-3)
    assert {snapshot.window for snapshot in after.record.history if snapshot.arrays} == {0, 1, 2, 3}


@pytest.mark.parametrize("error", [1e-2, 1e-8])
def test_the_median_seed_has_a_preview_with_a_true_error_map(tmp_path, no_figures, error):
    originals, results = published(tmp_path, seeds("apm", [3 * error, error / 3, error]))
    (result,) = [result for result in results if result.field_file]
    assert (result.record.seed, result.field_file.name) == (2, "preview.npz")
    full, preview = read_arrays(rank(originals)[0].rows[0].typical.field_file), read_field(result.field_file)
    assert all(np.array_equal(axis, full[name][::4]) for axis, name in zip(preview.grid, "tx", strict=True))
    truth = load_reference(result.record.case).u
    np.testing.assert_allclose(
        preview.u - truth[::4, ::4], (full["u"] - truth)[::4, ::4], atol=error * np.abs(truth).mean() / 400
    )


def test_publishing_again_loses_nothing(tmp_path, no_figures):
    site = tmp_path / "site"
    originals, results = published(tmp_path, seeds("apm", [0.1, 0.2, 0.3], snapshots=90))
    (site / "README.md").write_text("mine")
    first = contents(site)
    for again in (results, originals):
        publish(again, site)
        assert contents(site) == first
    more = save(tmp_path / "more", [make_record(error=0.5, seed=seed) for seed in (3, 4)], solutions=True)
    publish(load_results([site, more]), site)
    _, results = published(tmp_path, seeds("causal", [0.1]), "yet-more")
    assert len(results) == 6
    assert all(contents(site)[path] == first[path] for path in first if path.parts[0] in ("runs", "README.md"))


def test_a_displaced_attempt_takes_its_preview_with_it(tmp_path, no_figures):
    published(tmp_path, [make_record(error=0.1, finished="2026-09-09")])
    publish(unsaved([make_record(error=0.2)]), tmp_path / "site")
    (result,) = load_results([tmp_path / "site"])
    assert (result.record.scores.rel_l2, result.field_file) == (0.2, None)


def test_a_result_folder_is_never_published_over(tmp_path):
    results = load_results([save(tmp_path, [make_record()], solutions=True)])
    with pytest.raises(InputError, match="is a result folder"):
        publish(results, tmp_path)


def test_nothing_private_is_published(tmp_path, no_figures, monkeypatch):
    monkeypatch.setattr(privacy.socket, "gethostname", lambda: "node17.lab.example")
    method = {"file": "net.py", "description": "On node17, after /srv/secret/notes.", "citation": "bob@node9"}
    records = [
        make_record("mine", None, changed={"data": path}, method=method, stop_reason="OSError: secret-host refuses bob")
        for path in ("/srv/secret/one", "/srv/secret/two")
    ]
    for run in save(tmp_path / "results", records).glob("runs/*"):
        (run / "log.txt").write_text("secret")
        (run / "state.npz").write_text("secret")
    _, results = published(tmp_path, records)
    for path, content in contents(tmp_path / "site").items():
        assert not re.search(f"bob|node17|secret|{re.escape(str(tmp_path))}", f"{path} {content}")
    assert len(rank(results)[0].rows) == 2 and {result.record.stop_reason for result in results} == {"OSError"}


def test_a_record_with_nothing_private_is_published_whole():
    for result in load_results([headlines.PUBLISHED / "departures"]):
        assert privacy.public(result.record) == result.record


def test_a_private_name_that_must_stay_is_pointed_out(tmp_path, no_figures, monkeypatch, caplog):
    monkeypatch.setattr(privacy.socket, "gethostname", lambda: "node17")
    published(tmp_path, [make_record("node17-net", None)])
    assert "'node17-net' looks private" in caplog.text


ORDINARY = [
    "L1/L2, a / b, (u² − 1)²/4, |u|/2, u^2 /2. and ε̂/3, d/dx, J @ v, np.linalg.norm, JAX 0.10.2",
    "https://arxiv.org/abs/2203.07404, doi:10.3390/app15168863 and https://example.org/home/paper?at=/a/b",
]


@pytest.mark.parametrize(
    ("text", "public"),
    [
        ('File "/home/a b/net.py", line 3', 'File "…net.py", line 3'),
        ("cannot open /scratch/carol now", "cannot open (path) now"),
        ("in C:/My Big Folder/work/net.py again", "in …net.py again"),
        (r"in C:\Users\a b\net.py now", "in …net.py now"),
        (r"on \\server\share\x", "on (path)"),
        ("see ~carol/x and file:///etc/y, cache=/tmp/z", "see (path) and (path), cache=(path)"),
        ("lost tcp://node9:8786 and 10.0.0.7:99 for carol@node9", "lost (address) and (address) for (address)"),
        ("http://node9/x, https://gpu.lab.internal/y or db.corp", "(address), (address) or (address)"),
        *((text, text) for text in ORDINARY),
    ],
)
def test_places_by_hand(text, public):
    assert privacy.without_places(text) == privacy.without_places(public) == public


def test_an_error_s_message_ends_before_a_host():
    assert privacy.plain_start("OSError: cannot reach gpu7.lab.example now") == "OSError: cannot reach …"


@pytest.mark.parametrize("name", ["index.html", "leaderboard.tex", "runs.csv"])
@pytest.mark.parametrize("write", [publish, write_report])
def test_a_user_s_own_file_is_never_replaced(tmp_path, no_figures, write, name):
    out, first, second = tmp_path / "out", unsaved([make_record()]), unsaved([make_record(seed=1)])
    out.mkdir()
    (out / name).write_text("mine")
    with pytest.raises(InputError, match=f"{name} is not as spinodal made it"):
        write(first, out)
    assert {path.name for path in out.iterdir()} <= {name, ".spinodal.lock"} and (out / name).read_text() == "mine"

    (out / name).unlink()
    write(first, out)
    (out / name).write_bytes((out / name).read_bytes().replace(b"\n", b"\r\n"))
    write(second, out)
    (out / name).write_text("my edit")
    with pytest.raises(InputError, match=name):
        write(unsaved([make_record(seed=2)]), out)
    assert (out / name).read_text() == "my edit"


def test_a_disturbed_run_is_in_no_row_and_no_site_and_the_probes_stand_under_the_table(tmp_path, no_figures):
    records = [make_record(seed=seed, probe_seconds=0.01 * (seed + 1)) for seed in range(3)]
    results, site = published(tmp_path, [*records, make_record(error=None, seed=3, status="disturbed")])
    (board,) = rank(results)
    assert board.rows[0].seeds == sorted(result.record.seed for result in site) == [0, 1, 2]
    assert re.search(r"Left out: 1 .* from 10 to 30 ms", " ".join(notes(board)))
    assert run_rows(results).rel_l2.isna().sum() == 1
