"""Which code and libraries made a run."""

import functools
import json
import os
import platform
import shutil
import subprocess
from datetime import UTC, datetime
from importlib import metadata

from benchmarks.execution.devices import cpu_model
from benchmarks.execution.nvidia import gpu_driver
from benchmarks.planning.sources import PACKAGES, ROOT
from reports.store.record import GpuHost, Hardware, Provenance

LIBRARIES = ("jax", "jaxlib", "flax", "optax", "numpy", "scipy")


@functools.cache
def library_versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: metadata.version(name) for name in LIBRARIES}}


def checkout() -> tuple[str | None, bool]:
    """The commit, and whether the code differs from it. A wheel has none, unless it was built from a git URL."""
    if commit := os.environ.get("SPINODAL_COMMIT"):  # For a copy of a clean checkout, made without its history.
        return commit, False
    if (ROOT / ".git").exists() and shutil.which("git"):
        return _git("rev-parse", "HEAD") or None, bool(_git("status", "--porcelain", *PACKAGES, ":!reports/published"))
    for installed in metadata.distributions(name="spinodal"):
        origin = json.loads(installed.read_text("direct_url.json") or "{}")
        return origin.get("vcs_info", {}).get("commit_id"), False
    return None, False


def provenance(hardware: Hardware, reference_hash: str, matmul_precision: str) -> Provenance:
    commit, dirty = checkout()
    return Provenance(
        commit=commit,
        dirty=dirty,
        reference_hash=reference_hash,
        versions=library_versions(),
        matmul_precision=matmul_precision,
        platform=f"{platform.system()} {platform.machine()}",
        gpu_host=GpuHost(driver=gpu_driver(), cpu=cpu_model()) if hardware.kind == "gpu" else None,
        finished=datetime.now(UTC).isoformat(timespec="seconds"),
    )


def _git(*arguments: str) -> str:
    command = ["git", "--no-optional-locks", *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False).stdout.strip()
