"""The Python interface: run a suite, read and draw the results, and look into a finished run."""

import os

from benchmarks.api.results import draw, leaderboard, load_results
from benchmarks.api.running import load_reference, run_suite
from benchmarks.api.trained import TrainedRun, load_run
from references.files import StorageError
from references.inputs import InputError

__all__ = [
    "InputError",
    "StorageError",
    "TrainedRun",
    "draw",
    "leaderboard",
    "load_reference",
    "load_results",
    "load_run",
    "run_suite",
]

# JAX would take three quarters of a GPU's memory as soon as a method makes an array here, and the workers need it.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
