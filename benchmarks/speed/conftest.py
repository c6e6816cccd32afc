"""One pinned core, set up as a worker's is, and a table of what was measured against each target."""

import os
from collections.abc import Callable, Iterator
from typing import Any

import pytest

from benchmarks.execution.devices import find_devices

DEVICE = find_devices("cpu")[0]
if DEVICE.core is not None:
    os.sched_setaffinity(0, {DEVICE.core})
os.environ.update(JAX_DEFAULT_MATMUL_PRECISION="highest", JAX_PLATFORMS="cpu", DDE_BACKEND="pytorch")

FINDINGS: list[str] = []


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPINODAL_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def race(benchmark: Any) -> Callable[..., list[float]]:
    """The best seconds of each contender, a function that does some work and returns the seconds it took.

    They take turns, so that a busy moment of the machine costs them all alike. The first is the one in
    pytest-benchmark's own table.
    """

    def run(*contenders: Callable[[], float], rounds: int = 12) -> list[float]:
        times: list[list[float]] = [[] for _ in contenders]

        def the_others() -> None:
            for contender, own in zip(contenders[1:], times[1:], strict=True):
                own.append(contender())

        benchmark.pedantic(lambda: times[0].append(contenders[0]()), setup=the_others, rounds=rounds)
        benchmark.extra_info["best_seconds"] = best = list(map(min, times))
        return best

    return run


@pytest.fixture
def found(benchmark: Any) -> Callable[..., None]:
    """Adds a line to the table. A missed target fails nothing, since a busy machine can miss any."""

    def add(what: str, value: float, unit: str, at_least: float | None = None, at_most: float | None = None) -> None:
        target = f"at least {at_least:g}" if at_least else f"at most {at_most:g}" if at_most else ""
        verdict = "met" if (at_least or 0) <= value <= (at_most or value) else "MISSED"
        FINDINGS.append(f"{what:<88}{value:>8.2f} {unit:<3}" + (f"  {target}: {verdict}" if target else ""))
        benchmark.extra_info[what] = value

    return add


def pytest_terminal_summary(terminalreporter: Any) -> None:
    terminalreporter.section(f"Measured on {DEVICE.hardware}")
    for line in FINDINGS:
        terminalreporter.line(line)
