"""A typed equation on the plane, from its file to a verified site."""

import numpy as np
import pytest
from commands import records, spinodal

from benchmarks import api

CASE = """
equation = "u_t = d*laplace(u) + u - u^3"
d = 0.05
domain = [[0, 2], [0, 1]]
boundary = "no-flux"
initial = "0.4*cos(pi*x/2)*cos(pi*y)"
energy = "d/2*(u_x^2 + u_y^2) + (u^2 - 1)^2/4"
grid = [6, 33, 17]
"""
SUITE = """
methods = ["tcas", "gauss-newton"]
cases = "box.toml"
steps = 2000
set.tcas = { width = 12, depth = 1, modes = 1, points = 96, slabs = 8, optimizer = "soap", time_scale = 1 }
"""


def test_everything_downstream(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "box.toml").write_text(CASE)
    (tmp_path / "suite.toml").write_text(SUITE)
    code, output = spinodal("run", "suite.toml", "--method", "gauss-newton")
    assert code == 2 and "gauss-newton cannot take box" in output

    code, output = spinodal("run", "suite.toml", "--device", "cpu", "--no-report")
    assert code == 0 and "gauss-newton is skipped: it takes only periodic problems" in output, output
    skipped, record = records("results")
    assert skipped.status == "skipped" and record.scores.rel_l2 < record.yardsticks.held_still / 3
    assert record.scores.mass is None and record.scores.energy[-1] < record.scores.energy[0]

    folder = tmp_path / "results" / "runs" / record.id
    run = api.load_run(folder)
    with np.load(folder / "solution.npz") as saved:
        assert saved["u"].shape == (6, 33, 17)
        np.testing.assert_allclose(run.predict(saved["t"], saved["x"], saved["y"]), saved["u"], atol=1e-5)
    with pytest.raises(api.InputError, match="walls at 0 and 1"):
        run.predict(0, 1, 1.5)

    assert spinodal("publish", "results", "--to", "site")[0] == 0
    assert list(tmp_path.glob("site/figures/solution-*.png"))
    assert "gauss-newton is skipped" in (tmp_path / "site" / "leaderboard.md").read_text().replace("\\", "")
    code, output = spinodal("verify", "site")
    assert code == 0 and "replayed to the same scores" in output, output
