import os
import signal

import pytest
from commands import ALL_CORES
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

os.environ["JAX_PLATFORMS"] = "cpu"
# Compiling is most of the tests' time, and this takes a third off it.
os.environ["XLA_FLAGS"] = "--xla_backend_optimization_level=1"
# A shell's background job ignores SIGINT, and so would every command that the tests start and interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Each pytest-xdist process keeps to a core of its own, or all their runs would be pinned to the first.
if ALL_CORES and (worker := os.environ.get("PYTEST_XDIST_WORKER")):
    os.sched_setaffinity(0, {ALL_CORES[int(worker.removeprefix("gw")) % len(ALL_CORES)]})


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPINODAL_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def float64():
    import jax

    with jax.enable_x64(True):
        yield
