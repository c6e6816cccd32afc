"""A report's time and memory, in a fresh process as the command pays them: imports, reading and drawing."""

import runpy
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest

from reports.analysis.ranking import rank

synthetic = runpy.run_path(str(Path(__file__).parents[2] / "tests/reports/synthetic_runs.py"))

COMMAND = """
import pathlib, sys, time
import rich.console
from benchmarks.execution.devices import peak_resident_bytes
from reports.render import report
from reports.store import results
from reports.render import terminal
folder = pathlib.Path(sys.argv[1])
runs = results.load_results([folder])
terminal.print_leaderboard(runs, rich.console.Console())
report.write_report(runs, folder / "report")
print(time.process_time(), peak_resident_bytes())
"""


def result_folder(folder: Path, **options: Any) -> Path:
    """Only the median seeds get solutions: a report reads no others, and 1,300 would fill a gigabyte."""
    records = synthetic["field"](**options)
    medians = [row.typical.record for board in rank(synthetic["unsaved"](records)) for row in board.rows]
    synthetic["save"](folder, records)
    return synthetic["save"](folder, medians, solutions=True)


def report(folder: Path) -> dict[str, float]:
    done = subprocess.run([sys.executable, "-c", COMMAND, folder], check=True, capture_output=True)
    seconds, peak = map(float, done.stdout.splitlines()[-1].split())
    return {"cpu_seconds": seconds, "peak_bytes": peak}


@pytest.mark.parametrize(
    ("options", "limit"),
    [
        pytest.param({"methods": ["apm"], "seed_count": 1}, 10, id="2 runs"),
        pytest.param({}, 30, id="130 runs"),
        pytest.param({"budgets": range(30, 301, 30)}, 120, id="1300 runs at 10 budgets"),
        pytest.param({"methods": [f"method-{index}" for index in range(130)]}, 120, id="1300 runs of 130 methods"),
    ],
)
def test_a_new_report(benchmark: Any, found: Any, request: Any, tmp_path: Path, options: Any, limit: float) -> None:
    cost = benchmark.pedantic(report, [result_folder(tmp_path, **options)])
    assert (tmp_path / "report" / "index.html").exists()
    found(f"a report on {request.node.callspec.id}", cost["cpu_seconds"], "s", at_most=limit)
    found(f"a report on {request.node.callspec.id}: peak memory", cost["peak_bytes"] / 1e9, "GB", at_most=2)


def test_an_unchanged_report_on_26_runs(benchmark: Any, found: Any, tmp_path: Path) -> None:
    report(result_folder(tmp_path, seed_count=1))
    cost = benchmark.pedantic(report, [tmp_path], rounds=3)
    found("an unchanged report on 26 runs", cost["cpu_seconds"], "s", at_most=2)
