"""Running the real command, in a process of its own or in this one."""

import contextlib
import io
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import psutil

from benchmarks import cli
from references.cases import Case, Definition
from reports.store.record import read_record

ROOT = Path(__file__).parent.parent
SAMPLES = Path(__file__).with_name("samples")
TOY, CASE = SAMPLES / "toy.py", SAMPLES / "gentle.toml"
ALL_CORES = sorted(os.sched_getaffinity(os.getppid())) if hasattr(os, "sched_getaffinity") else []


def toy_run(out, *more, method=TOY):
    return ["run", "--method", method, "--case", CASE, "--device", "cpu", "--out", out, "--no-report", *more]


def start(*arguments, cwd=None, **variables):
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "benchmarks", *map(str, arguments)],
        env={**os.environ, "PYTHONPATH": str(ROOT), **variables},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        cwd=cwd,
        start_new_session=True,
    )


def spinodal(*arguments):
    """The exit code and the output. Workers are real processes; only the command's own imports are saved."""
    output, handler = io.StringIO(), signal.getsignal(signal.SIGTERM)
    with (
        mock.patch.object(sys, "argv", ["spinodal", *map(str, arguments)]),
        contextlib.redirect_stdout(output),
        contextlib.redirect_stderr(output),
    ):
        try:
            cli.main()
        except SystemExit as ending:
            return ending.code, output.getvalue()
        finally:
            signal.signal(signal.SIGTERM, handler)


def records(out):
    return [read_record(path.parent) for path in sorted(Path(out).glob("runs/*/run.json"))]


def scores(out):
    return {record.id: record.scores for record in records(out)}


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return found


def workers_of(process):
    found = []
    with contextlib.suppress(psutil.NoSuchProcess):
        for child in psutil.Process(process.pid).children(recursive=True):
            found += [child] if "benchmarks.execution.worker" in child.cmdline() else []
    return found


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def case_of(**keys):
    return Case("typed", Definition.model_validate(keys))


def cahn_hilliard(alpha, kappa, initial, domain=(-1, 1), end_time=1, **more):
    keys = {"alpha": alpha, "kappa": kappa, "initial": initial, "domain": domain, "end_time": end_time}
    return case_of(equation="cahn-hilliard", **keys, **more).definition.problem
