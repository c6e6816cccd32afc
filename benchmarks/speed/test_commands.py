"""What a user waits for besides training."""

import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import pytest

from benchmarks.planning.catalog import built_in_methods
from reports.store.results import read_folder


def seconds_of(*arguments: Any) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "benchmarks", *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - started


@pytest.mark.parametrize(("command", "limit"), [("--help", 0.5), ("list", 2), ("run --dry-run", 2)])
def test_a_quick_command(race: Any, found: Any, command: str, limit: float) -> None:
    found(f"spinodal {command}", race(lambda: seconds_of(*command.split()), rounds=5)[0], "s", at_most=limit)


def test_planning_ten_times_the_runs(race: Any, found: Any) -> None:
    few, many = race(*(lambda n=n: seconds_of("run", "--dry-run", "--seeds", n) for n in (50, 500)), rounds=2)
    found("10× the runs: time to plan them", many / few, "×", at_most=12)


@pytest.mark.parametrize("name", built_in_methods())
def test_time_off_the_clock(benchmark: Any, found: Any, tmp_path: Path, name: str) -> None:
    """The first seed fills the compilation cache, and the second finds it warm."""
    run = ("run", "--method", name, "--case", "case1", "--seconds", 0.5, "--seeds", 2, "--device", "cpu")
    benchmark.pedantic(seconds_of, [*run, "--out", tmp_path, "--no-report"])
    cold, warm = (result.record for result in read_folder(tmp_path))
    for record, word, limit in ((cold, "cold", 10), (warm, "warm", 4)):
        clocks = record.clocks
        found(
            f"{name}: off the clock, {word}",
            clocks.start + clocks.compile + clocks.score + clocks.save,
            "s",
            at_most=limit,
        )
    found(f"{name}: peak memory", (cold.peak_memory_bytes or 0) / 1e9, "GB", at_most=2)
