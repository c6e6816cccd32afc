"""What `nvidia-smi` says of this machine's GPUs."""

import functools
import re
import shutil
import subprocess
import time
from typing import NamedTuple

from references.inputs import InputError

PATIENCE_SECONDS = 60
SAMPLE_SECONDS = 1.1
"""The driver reports how busy a GPU was over as much as the last second."""
BUSY_PERCENT = 10


class Gpu(NamedTuple):
    number: str
    model: str
    share: str
    uuid: str


def list_gpus() -> list[Gpu]:
    """Whole GPUs and MIG slices. Raises InputError if the driver is there and does not answer."""
    if not shutil.which("nvidia-smi"):
        return []
    found = re.findall(r"(?m)^GPU (\d+): (.+) \(UUID: (\S+)\)((?:\n +MIG .*)*)", _ask("-L"))
    return [
        Gpu(number, model, share, name)
        for number, model, uuid, rest in found
        for share, name in re.findall(r"(MIG \S+) .*\(UUID: (\S+)\)", rest) or [("1 GPU", uuid)]
    ]


@functools.cache
def gpu_driver() -> str:
    """The cluster's client may have no driver, and still records a run that could not be traced."""
    return _query("--query-gpu=driver_version")[0] if shutil.which("nvidia-smi") else "unknown"


def is_used_by_others(uuid: str) -> bool:
    """To be asked by a process that holds this GPU, while it gives it no work. A MIG slice is never shared."""
    if not uuid.startswith("GPU-") or len(_query("--query-compute-apps=pid", f"--id={uuid}")) == 1:
        return False
    # Other processes may hold the GPU and be idle, and a container sees none of them.
    time.sleep(SAMPLE_SECONDS)
    return any(
        use.isdigit() and int(use) > BUSY_PERCENT for use in _query("--query-gpu=utilization.gpu", f"--id={uuid}")
    )


def _query(*options: str) -> list[str]:
    return _ask(*options, "--format=csv,noheader,nounits").split()


def _ask(*options: str) -> str:
    try:
        answer = subprocess.run(["nvidia-smi", *options], capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = str(error)
    else:
        if answer.returncode == 0:
            return answer.stdout
        cause = (answer.stdout + answer.stderr).strip().partition("\n")[0] or f"exit code {answer.returncode}"
    raise InputError(f"nvidia-smi fails ({cause}): mend the driver, or choose --device cpu")
