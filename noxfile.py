"""`nox -s bench`, `site`, `tests`, `lint`, `speed`, `peers`, `versions` and `rehearse`."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import nox

nox.needs_version = ">=2026.12.24"
nox.options.sessions = ["lint", "tests"]
nox.options.default_venv_backend = "uv|venv"
nox.options.reuse_venv = "yes"
# uv installs no bytecode, so with this set, as in many containers, every worker would compile JAX's source anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

PROJECT = nox.project.load_toml("pyproject.toml")
GPU_HOST_PYTHON, GPU_HOST_JAX = "3.12", "jax==0.11.*"


def cuda_extra() -> str:
    """CUDA 13 needs driver 580, and compute capability 7.5."""
    if not shutil.which("nvidia-smi"):
        return ""
    query = ["nvidia-smi", "--query-gpu=driver_version,compute_cap", "--format=csv,noheader"]
    found = re.match(r"(\d+)[\d.]*, (\d+\.\d+)", subprocess.run(query, capture_output=True, text=True).stdout)
    return "" if not found else ",cuda13" if int(found[1]) >= 580 and float(found[2]) >= 7.5 else ",cuda12"


def install(session: nox.Session, *groups: str, gpu: bool = False) -> None:
    project = f".[cluster{cuda_extra() if gpu else ''}]"
    session.install("--constraint", "constraints.txt", "-e", project, *nox.project.dependency_groups(PROJECT, *groups))


def time_everything(session: nox.Session) -> None:
    session.run("pytest", "benchmarks/speed", "--benchmark-columns=min,rounds", "--disable-warnings", *session.posargs)


@nox.session
def bench(session: nox.Session) -> None:
    """Run the tuned methods for a first look. Arguments after -- go to `spinodal run`."""
    install(session, gpu=True)
    # A suite that is named says for itself whether it is tuned.
    names_suite = bool(session.posargs) and not session.posargs[0].startswith("-")
    session.run("spinodal", "run", *["--tuned"] * (not names_suite), *session.posargs)


@nox.session
def site(session: nox.Session) -> None:
    """Build the project's site in site/, from the published records."""
    install(session)
    parts = sorted(str(runs.parent) for runs in Path("reports/published").glob("*/runs"))
    session.run("spinodal", "publish", *parts, "--to", "site", *session.posargs)


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests. Arguments after -- go to pytest."""
    install(session, "tests", gpu=True)
    session.run("pytest", "--numprocesses=logical", "--maxprocesses=8", "--dist=worksteal", *session.posargs)


@nox.session
def lint(session: nox.Session) -> None:
    """Check style, types and the direction of imports."""
    install(session, "tests", "lint")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("mypy")
    session.run("lint-imports")


@nox.session
def speed(session: nox.Session) -> None:
    """Time steps, commands and reports on one core. Arguments after -- go to pytest."""
    install(session, "tests")
    time_everything(session)


@nox.session
def peers(session: nox.Session) -> None:
    """As `speed`, with DeepXDE, PyTorch and jinns installed and timed beside us."""
    session.install("-e", ".", "pytest-benchmark", *nox.project.dependency_groups(PROJECT, "peers"))
    time_everything(session)


@nox.session
def versions(session: nox.Session) -> None:
    """After an edit to methods/: find out whether each method's numbers have changed, and record its version."""
    install(session)
    session.run("python", "-m", "benchmarks.auditing.versions", *session.posargs)


@nox.session(python=GPU_HOST_PYTHON)
def rehearse(session: nox.Session) -> None:
    """Run the GPU's first job on the CPU, with a GPU host's Python and JAX, and spinodal not installed."""
    session.install(GPU_HOST_JAX, *(name.partition(">=")[0] for name in PROJECT["project"]["dependencies"]))
    options = ("--on-cpu", "--seconds", "900", "--out", session.create_tmp(), *session.posargs)
    session.run("python", "-m", "benchmarks.speed.gpu", "gpu-first", *options)
