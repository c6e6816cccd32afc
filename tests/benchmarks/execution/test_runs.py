"""Whole runs, each in a real worker process."""

import json
import shutil

import numpy as np
import pytest
from commands import CASE, TOY, records, scores, spinodal, start, toy_run

from benchmarks import api
from references.cases import load_case
from references.solver.solution import load_reference


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    out = tmp_path_factory.mktemp("finished")
    code, output = spinodal(*toy_run(out, "--steps", 100, "--seeds", 2))
    assert code == 0 and "held still" in output and "\x1b" not in output, output
    return out


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


def edit(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def test_a_record_holds_the_scores_of_its_solution_and_their_provenance(finished):
    first, second = records(finished)
    reference = load_reference(load_case(str(CASE)))
    with np.load(finished / "runs" / first.id / "solution.npz") as saved:
        error = np.linalg.norm(saved["u"] - reference.u) / np.linalg.norm(reference.u)
    assert first.scores.rel_l2 == pytest.approx(error) and first.scores != second.scores
    assert (first.status, first.stop_reason, first.steps, first.parameters) == ("ok", "budget", 100, 4)
    assert (first.provenance.matmul_precision, first.provenance.reference_hash) == ("highest", reference.fingerprint)
    assert (
        min(first.clocks.start, first.clocks.compile, first.clocks.train, first.peak_memory_bytes, first.probe_seconds)
        > 0
    )
    assert first.history[-1].steps == 100 and first.history[-1].rel_l2 == first.scores.rel_l2


def test_a_rerun_gives_the_same_bits_even_from_a_folder_with_packages_of_our_names(finished, tmp_path):
    for name in ("methods", "benchmarks", "references", "reports"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").write_text("raise RuntimeError('not ours')")
    process = start(*toy_run("out", "--steps", 100, "--seeds", "1-1"), cwd=tmp_path)
    assert process.communicate()[0] and process.returncode == 0
    (again,) = records(tmp_path / "out")
    assert again.scores == scores(finished)[again.id]


@pytest.mark.parametrize("name", ["run.json", "solution.npz", "state.npz"])
def test_a_damaged_run_is_named_kept_and_made_again_and_the_rest_reused(finished, copy, caplog, name):
    damaged, kept = sorted(copy.glob(f"runs/*/{name}"))
    before, remains = kept.stat().st_mtime_ns, damaged.read_bytes()[:300]
    damaged.write_bytes(remains)
    if name == "run.json":
        assert len(api.load_results(copy)) == 1 and str(damaged) in caplog.text
        code, output = spinodal("verify", copy)
        assert code == 1 and str(damaged) in output
    assert spinodal(*toy_run(copy, "--steps", 100, "--seeds", 2))[0] == 0
    assert str(damaged) in caplog.text and len(damaged.read_bytes()) > 300
    assert kept.stat().st_mtime_ns == before and scores(copy) == scores(finished)
    assert [path.read_bytes() for path in copy.glob(f"damaged/*/{name}")] == [remains]


def test_a_newer_format_is_refused_and_left_alone(copy):
    path = min(copy.glob("runs/*/run.json"))
    edit(path, lambda record: record.update(format=99))
    code, output = spinodal(*toy_run(copy, "--steps", 100))
    assert code == 2 and "format 99" in output and '"format": 99' in path.read_text()


def test_python_runs_loads_and_predicts(copy):
    frame = api.run_suite(methods=TOY, cases=CASE, steps=100, seeds=2, out=copy, device="cpu", report=False)
    assert list(frame.seed) == [0, 1] and frame.equals(api.load_results(copy))
    folder = copy / "runs" / frame.run[0]
    with pytest.raises(api.InputError, match="only if you name it"):
        api.load_run(folder)
    run = api.load_run(folder, TOY)
    with np.load(folder / "solution.npz") as saved:
        np.testing.assert_allclose(run.predict(saved["t"], saved["x"]), saved["u"], atol=1e-6)
    np.testing.assert_allclose(run.predict(0.3, 2.5), run.predict([0.3], [0.5]))
    with pytest.raises(api.InputError, match="times from 0 to 1"):
        run.predict(1.5, 0)


def test_verify_replays_a_timed_run_to_the_same_bits(tmp_path):
    assert spinodal(*toy_run(tmp_path, "--seconds", 0.3))[0] == 0
    code, output = spinodal("verify", tmp_path, "--method", TOY)
    assert code == 0 and "replayed to the same bits" in output and "cannot prove" in output, output


def test_a_replay_with_other_libraries_is_only_consistent(copy):
    edit(min(copy.glob("runs/*/run.json")), lambda record: record["provenance"]["versions"].update(jax="0.1"))
    shutil.rmtree(max(copy.glob("runs/*")))
    (folder,) = copy.glob("runs/*")
    (folder / "solution.npz").unlink()
    edit(folder / "run.json", lambda record: record["scores"].update(rel_l2=2 * record["scores"]["rel_l2"]))
    code, output = spinodal("verify", copy, "--method", TOY)
    assert code == 0 and output.startswith("consistent") and "0 of 1 runs verified, 1 consistent" in output


def test_verify_runs_no_file_unless_it_is_named(finished):
    code, output = spinodal("verify", finished)
    assert code == 0 and "rescored; not replayed: it needs the file toy.py" in output


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda record: record["scores"].update(rel_l2=record["scores"]["rel_l2"] * 0.999), "does not give its rel_l2"),
        (lambda record: record.update(steps=50), "its log holds 100"),
        (lambda record: record["budget"].update(steps=200), "its id does not match"),
    ],
)
def test_verify_catches_an_edited_record(copy, change, message):
    edit(min(copy.glob("runs/*/run.json")), change)
    code, output = spinodal("verify", copy)
    assert code == 1 and message in output and "1 of 2 runs verified" in output


def test_only_a_replay_proves_a_run_that_has_no_solution(copy):
    first, second = sorted(copy.glob("runs/*"))
    shutil.rmtree(second)
    (first / "solution.npz").unlink()
    edit(first / "run.json", lambda record: record["scores"].update(rel_l2=1e-9))
    assert "UNPROVEN" in spinodal("verify", copy)[1]
    code, output = spinodal("verify", copy, "--method", TOY)
    assert code == 1 and "the replay does not come to the same scores" in output


@pytest.mark.parametrize(
    ("old", "new", "rules"),
    [
        ("jax.random.key_data(key).sum()", "0", ["seeds"]),
        ("0.99 * params", "np.random.rand() * params", ["determinism", "resuming"]),
        ("pause: float = 0.0", "pause: float = 1e-6", ["no host callbacks"]),
        ("import os", "import os\nimport references.solver.solution", ["no reference solver"]),
        ("Info(span.steps,", "Info(1,", ["budget"]),
        ("0.99 * params", "1.1 * params", ["falling loss"]),
        ('fault: Fault = "nothing"', 'fault: Fault = "grow"', ["shapes, and running at all"]),
    ],
)
def test_check_names_the_rule_that_is_broken(tmp_path, old, new, rules):
    (tmp_path / "cheat.py").write_text(
        TOY.read_text().replace(old, new).replace("params @ params", "params @ params + 1")
    )
    code, output = spinodal("check", tmp_path / "cheat.py")
    assert code == 1
    assert [line[5:].partition(":")[0] for line in output.splitlines() if line.startswith("FAIL")] == rules, output
