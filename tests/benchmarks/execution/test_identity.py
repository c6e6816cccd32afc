"""What makes a run the same run, on real workers."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from commands import CASE, SAMPLES, TOY, records, spinodal, toy_run

from benchmarks import api
from benchmarks.execution.devices import find_devices
from reports.analysis.ranking import rank
from reports.store.results import load_results

FORMAT_1 = SAMPLES / "format-1"
TINY_APM = ("--set", "width=4", "--set", "depth=1", "--set", "positions=8", "--set", "modes=1")
PRELUDE = """
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "common"))
import distant
import utils

GAIN = utils.GAIN * distant.GAIN * np.load(Path(__file__).with_name("gain.npy"))
"""


def method_in(folder, name="mine.py", gain=1):
    """A toy with a helper beside it, one in another folder, and a data file too large for JAX to print."""
    (folder.parent / "common").mkdir(parents=True, exist_ok=True)
    (folder.parent / "common" / "distant.py").write_text("GAIN = 1\n")
    folder.mkdir()
    (folder / "utils.py").write_text(f"GAIN = {gain}\n")
    np.save(folder / "gain.npy", np.ones(5000, np.float32))
    text = TOY.read_text().replace("t[:, None] *", "t[:, None] * jnp.mean(GAIN) *")
    (folder / name).write_text(text + PRELUDE)
    return folder / name


def change(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def rows(out):
    return [row for board in rank(load_results([out])) for row in board.rows]


def test_only_an_edit_that_changes_the_programs_makes_a_new_run(tmp_path):
    method, out = method_in(tmp_path / "a"), tmp_path / "out"

    def runs(*more):
        code, output = spinodal(*toy_run(out, "--steps", 5, *more, method=method))
        assert code == 0, output
        return len(records(out))

    assert runs() == 1
    change(method, "A random walk", "A stroll")
    change(method, "def step(index, params):", "def turn(index, params):  # Renamed.")
    change(method, "span.steps, step,", "span.steps, turn,")
    assert runs("--seeds", 2) == 2 and len(rows(out)) == 1

    data = np.ones(5000, np.float32)
    data[2500] = 1000
    np.save(method.with_name("gain.npy"), data)
    assert runs() == 3
    change(tmp_path / "common" / "distant.py", "1", "2")
    assert runs() == 4
    assert len({row.label for row in rows(out)}) == len({row.median for row in rows(out)}) == 3


def test_two_methods_each_have_their_own_utils_and_keep_a_copy_that_runs_only_when_asked(tmp_path):
    first, second = method_in(tmp_path / "a", "one.py", gain=1), method_in(tmp_path / "b", "two.py", gain=30)
    out, x = tmp_path / "out", np.linspace(-1, 1, 9)
    frame = api.run_suite(methods=[first, second], cases=CASE, steps=5, out=out, device="cpu", report=False)
    one, two = (out / "runs" / run for run in frame.run)
    start = api.load_run(one, first).predict(0, x)
    moved = api.load_run(one, first).predict(1, x) - start
    np.testing.assert_allclose(api.load_run(two, second).predict(1, x) - start, 30 * moved, rtol=1e-3)

    change(first.with_name("utils.py"), "1", "7")
    with pytest.raises(api.InputError, match=r"does not give its saved solution.*use_saved_source"):
        api.load_run(one, first)
    for folder in ("a", "common"):
        shutil.rmtree(tmp_path / folder)
    with pytest.raises(api.InputError, match="only if you name it"):
        api.load_run(one)
    np.testing.assert_array_equal(api.load_run(one, use_saved_source=True).predict(1, x) - start, moved)

    for options, copies in (((), 0), (("--with-source",), 2)):
        assert spinodal("publish", out, "--to", tmp_path / "site", *options)[0] == 0
        assert len(list(tmp_path.glob("site/**/utils.py"))) == copies


def test_a_crash_for_want_of_a_file_leaves_no_row_once_the_file_is_there(tmp_path):
    method = tmp_path / "late.py"
    reading = f"float(open({str(tmp_path / 'gain.txt')!r}).read()) * t[:, None]"
    method.write_text(TOY.read_text().replace("t[:, None]", reading))
    assert spinodal(*toy_run(tmp_path / "out", "--steps", 5, method=method))[0] == 1
    assert str(tmp_path) not in records(tmp_path / "out")[0].model_dump_json()
    (tmp_path / "gain.txt").write_text("2")
    assert spinodal(*toy_run(tmp_path / "out", "--steps", 5, method=method))[0] == 0
    assert [record.status for row in rows(tmp_path / "out") for record in row.records] == ["ok"]


def test_a_path_among_the_settings_stays_out_of_the_record_and_the_site_still_verifies(tmp_path, monkeypatch):
    method, data = tmp_path / "reader.py", tmp_path / "secret folder" / "gain.txt"
    text = TOY.read_text().replace("    pause: float", '    data: str = ""\n    pause: float')
    method.write_text(text.replace("t[:, None]", "float(open(self.data).read()) * t[:, None]"))
    data.parent.mkdir()
    data.write_text("2")
    assert spinodal(*toy_run(tmp_path / "out", "--steps", 5, "--set", f"data={data}", method=method))[0] == 0
    (record,) = records(tmp_path / "out")
    assert record.method.changed["data"].startswith("…gain.txt #") and "secret" not in record.model_dump_json()
    assert spinodal("publish", tmp_path / "out", "--to", tmp_path / "site")[0] == 0
    assert "the same scores" in spinodal("verify", tmp_path / "site", "--method", method)[1]

    monkeypatch.setenv("SPINODAL_CACHE", str(tmp_path / "a stranger's cache"))
    assert "put that file beside reader.py" in spinodal("verify", tmp_path / "site", "--method", method)[1]
    shutil.move(data, tmp_path)
    code, output = spinodal("verify", tmp_path / "site", "--method", method)
    assert code == 0 and "the same scores" in output, output


def test_a_format_1_record_opens_whole():
    results = load_results([FORMAT_1])
    assert sorted(result.record.status for result in results) == ["crashed", "ok", "ok"]
    for result in results:
        old, new = json.loads((result.folder / "run.json").read_text()), result.record.model_dump(mode="json")
        for snapshot in old["history"]:
            snapshot |= {"rel_l2": None, "rough_l2": snapshot["rel_l2"]}
        for key, value in (old | {"format": 2}).items():
            assert value.items() <= new[key].items() if isinstance(value, dict) else value == new[key], key


def test_a_format_1_run_is_reused_joined_verified_and_loaded(tmp_path):
    out = Path(shutil.copytree(FORMAT_1, tmp_path / "out"))
    (folder,) = out.glob("runs/apm*")
    # As if this machine had made it. The id is left, since only `verify` compares it with the hardware.
    record = json.loads((folder / "run.json").read_text())
    assert spinodal("verify", out, "--method", "apm")[0] == 0
    record["hardware"] = find_devices("cpu")[0].hardware.model_dump()
    (folder / "run.json").write_text(json.dumps(record))

    code, output = spinodal(*toy_run(out, "--steps", 40, "--seeds", 2, *TINY_APM, method="apm"))
    assert code == 0 and "1 to run (1 more are already done)" in output, output
    assert [row.seeds for row in rows(out) if row.method.name == "apm"] == [[0, 1]]
    with np.load(folder / "solution.npz") as saved:
        np.testing.assert_allclose(api.load_run(folder).predict(saved["t"], saved["x"]), saved["u"], atol=1e-5)
