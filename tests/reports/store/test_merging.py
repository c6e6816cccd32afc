import itertools
import json
import shutil

import pytest
from synthetic_runs import CASE1, make_record, save, seeds, unsaved

from references.files import StorageError
from references.inputs import InputError
from reports.analysis.ranking import rank
from reports.render.leaderboard import notes
from reports.store.results import load_results

LATER = "2026-06-01T00:00:00+00:00"


def counted(folders):
    """The one run that these folders hold, which must not depend on their order."""
    (first,), *others = map(load_results, itertools.permutations(folders))
    assert all(other == [first] for other in others)
    return first


def edit(folder, **changes):
    (path,) = folder.glob("runs/*/run.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
    return path


def test_duplicates_count_once(tmp_path):
    records = seeds("apm", [0.1, 0.2, 0.3])
    a, b = save(tmp_path / "a", records[:2]), save(tmp_path / "b", records[1:])
    results = load_results([a, b, a])
    assert [result.record for result in results] == sorted(records, key=lambda record: record.id)
    assert all(result.folder.name == result.record.id and not result.set_aside for result in results)


@pytest.mark.parametrize(("first", "second"), [(0.5, 0.1), (0.1, 0.5), (None, 0.1)])
def test_the_first_attempt_counts_whatever_its_score(tmp_path, first, second):
    early = save(tmp_path / "z", [make_record(error=first)])
    late = save(tmp_path / "a", [make_record(error=second, finished=LATER)], solutions=True)
    result = counted([early, late])
    assert result.record == make_record(error=first)
    assert result.set_aside == (f"ended at {second}",)


def test_a_crashed_copy_neither_hides_a_score_nor_is_hidden(tmp_path, caplog):
    crashed = save(tmp_path / "a", [make_record(error=None, status="crashed")])
    result = counted([crashed, save(tmp_path / "b", [make_record(finished=LATER)])])
    assert result.record.status == "ok"
    assert "another ended as crashed" in notes(*rank([result]))[-1]
    assert "crashed" in caplog.text


def test_the_copy_with_a_solution_is_preferred(tmp_path):
    whole = save(tmp_path / "z", [make_record()], solutions=True)
    shutil.copytree(whole, tmp_path / "a", ignore=shutil.ignore_patterns("*.npz"))
    assert counted([tmp_path / "a", whole]).folder.is_relative_to(whole)


def test_one_seed_under_two_ids_counts_once(tmp_path):
    assert counted([save(tmp_path / name, [make_record(id=name)]) for name in "ab"])


def test_one_id_on_two_different_runs_is_refused(tmp_path):
    folders = [save(tmp_path / name, [make_record(name, id="same")]) for name in "ab"]
    with pytest.raises(StorageError, match="different runs with one id"):
        load_results(folders)


def test_unfinished_runs_are_skipped(tmp_path):
    save(tmp_path, [make_record()])
    (tmp_path / "runs/started").mkdir()
    (tmp_path / "runs/started/.run.json.1234.partial").write_text("{")
    (tmp_path / "runs/notes.txt").touch()
    assert len(load_results([tmp_path])) == 1


@pytest.mark.parametrize(
    "changes",
    [
        *({"format": 99}, {"scores": None}, {"seed": "one"}, {"stop_reason": "\ud800"}, {"steps": 10**400}),
        *({"id": name} for name in ("../up", "/abs", "..", "", "a\\b", "C:x", "a\n")),
    ],
)
def test_a_bad_record_is_named_and_left_out(tmp_path, changes, caplog):
    path = edit(save(tmp_path / "bad", [make_record()]), **changes)
    good = save(tmp_path / "good", [make_record(seed=1)])
    path.parent.rename(moved := good / "runs" / "bad")
    if '"format": 99' in (moved / "run.json").read_text():
        with pytest.raises(StorageError, match="upgrade spinodal"):
            load_results([good])
    else:
        assert [result.record.seed for result in load_results([good])] == [1]
        assert str(moved / "run.json") in caplog.text


def test_a_link_out_of_the_folder_is_refused(tmp_path):
    folder = save(tmp_path / "theirs", [make_record(id="run")])
    (tmp_path / "private.npz").touch()
    (folder / "runs/run/solution.npz").symlink_to(tmp_path / "private.npz")
    with pytest.raises(StorageError, match="leads out of"):
        load_results([folder])


def test_missing_and_empty_folders(tmp_path):
    save(tmp_path / "results", [make_record()])
    with pytest.raises(InputError, match=r"Did you mean '.*results'"):
        load_results([tmp_path / "reslts"])
    with pytest.raises(InputError, match="holds no runs"):
        load_results([tmp_path])


@pytest.fixture
def mixed(tmp_path):
    records = [make_record("apm", id="a"), make_record("causal", id="b", case=CASE1, seconds=0.5)]
    return [save(tmp_path, [*records, make_record("apm", id="c", budget_steps=60)])]


@pytest.mark.parametrize(
    ("filters", "ids"),
    [
        ({"methods": ["apm"]}, "ac"),
        ({"cases": ["case1"]}, "b"),
        *(({"budgets": [typed]}, "a") for typed in ("60", "60s", "60.0 s")),
        ({"budgets": ["60steps", ".5"]}, "bc"),
        ({"methods": ["apm"], "budgets": ["60 steps"]}, "c"),
    ],
)
def test_filters(mixed, filters, ids):
    assert [result.record.id for result in load_results(mixed, **filters)] == list(ids)


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"methods": ["apm", "casual"]}, "Did you mean 'causal'"),
        ({"cases": ["case3"]}, "Did you mean 'case1'"),
        ({"budgets": ["600steps"]}, "Did you mean '60steps'"),
        *(({"budgets": [typed]}, "unknown budget") for typed in ("soon", "nan", "-1", "1.5steps", "")),
        ({"methods": ["apm"], "cases": ["case1"]}, "all the filters together"),
    ],
)
def test_a_filter_that_matches_nothing(mixed, filters, message):
    with pytest.raises(InputError, match=message):
        load_results(mixed, **filters)


def test_unequal_seeds_are_pointed_out():
    (board,) = rank(unsaved([make_record("a", seed=0), make_record("b", seed=100)]))
    assert "The rows were not all run on the same seeds." in notes(board)
