"""The devices of this machine, found without starting JAX, and lent to one run at a time."""

import importlib.util
import logging
import os
import platform
import re
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil

from benchmarks.execution.nvidia import list_gpus
from references.files import cache_folder, locked
from references.inputs import InputError
from reports.store.record import Hardware

DeviceKind = Literal["auto", "cpu", "gpu"]
BYTES_PER_RUN = 2**30


class StoppedError(Exception):
    """The command is stopping. The run can be resumed."""


@dataclass(frozen=True)
class Device:
    hardware: Hardware
    name: str
    core: int | None = None
    gpu: str | None = None
    """Its UUID. CUDA and the driver may number the same GPUs differently."""


def find_devices(kind: DeviceKind) -> list[Device]:
    gpus = [] if kind == "cpu" else _gpus()
    has_plugin = any(importlib.util.find_spec(f"jax_cuda{version}_plugin") for version in (12, 13))
    install = "JAX cannot use the GPU until spinodal's cuda12 or cuda13 extra is installed"
    if kind == "gpu" and not (gpus and has_plugin):
        raise InputError(f"--device gpu: {install if gpus else 'no NVIDIA GPU is visible'}")
    if gpus and not has_plugin:
        logging.getLogger(__name__).warning("%s; using the CPU", install)
    if not (gpus and has_plugin):
        return _cores()
    alike = [gpu for gpu in gpus if gpu.hardware == gpus[0].hardware]
    if alike != gpus:
        logging.getLogger(__name__).warning("using only %s; CUDA_VISIBLE_DEVICES picks another", gpus[0].hardware)
    return alike


def any_cpu() -> Device:
    """For work that is not timed."""
    return Device(_cores()[0].hardware, "cpu")


def runs_at_once(devices: Sequence[Device]) -> int:
    """A container may show many more cores than its quota lets it use at once."""
    limits = [len(devices), psutil.virtual_memory().total // BYTES_PER_RUN]
    if quota := re.match(r"(\d+) (\d+)", _system_file("/sys/fs/cgroup/cpu.max")):
        limits.append(int(quota[1]) // int(quota[2]))
    return max(1, min(limits))


@contextmanager
def borrow(devices: Sequence[Device], stop: threading.Event) -> Iterator[Device]:
    """Waits for a device that none of this user's commands is timing a run on."""
    while not stop.is_set():
        for device in devices:
            if not (lock := locked(cache_folder("devices") / f"{socket.gethostname()}-{device.name}.lock", wait=False)):
                continue
            try:
                yield device
            finally:
                lock.release()
            return
        stop.wait(0.2)
    raise StoppedError


def cpu_model() -> str:
    """Virtual machines give many generations one name, so the family and model numbers are part of it."""
    facts = dict(re.findall(r"(?m)^(.+?)\s*: (.*)$", _system_file("/proc/cpuinfo").partition("\n\n")[0]))
    if "cpu family" in facts:
        return f"{facts['model name']}, family {facts['cpu family']} model {facts['model']}"
    if platform.system() == "Darwin":
        return subprocess.check_output(["sysctl", "-n", "machdep.cpu.brand_string"], text=True).strip()
    return " ".join([platform.processor() or platform.machine(), facts.get("CPU part", "")]).strip()


def peak_resident_bytes() -> int:
    """Of this process. On Linux, `getrusage` would count its parent's peak too."""
    if sys.platform == "linux":
        return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", _system_file("/proc/self/status"))[0])
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _cores() -> list[Device]:
    if not hasattr(os, "sched_getaffinity"):
        # An unpinned run spreads over every core, so only one can go at a time.
        return [Device(Hardware(kind="cpu", model=cpu_model(), slice="unpinned"), "cpu")]
    threads = sorted(os.sched_getaffinity(0))
    topology = "/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"
    cores = sorted({_system_file(topology.format(thread)) or thread: thread for thread in threads[::-1]}.values())
    # The two "cores" of a small virtual machine are often one core's threads. Both are used, and named so.
    is_shared = len(cores) == 1 < len(threads)
    hardware = Hardware(kind="cpu", model=cpu_model(), slice="1 thread" if is_shared else "1 core")
    return [Device(hardware, f"cpu{core}", core=core) for core in (threads if is_shared else cores)]


def _gpus() -> list[Device]:
    wanted = os.environ.get("CUDA_VISIBLE_DEVICES")
    if wanted is not None and wanted.strip() in ("", "-1"):
        return []
    gpus = list_gpus()
    if wanted is not None:
        entries = list(filter(None, map(str.strip, wanted.split(","))))
        if any(map(str.isdigit, entries)) and len({gpu.model for gpu in gpus}) > 1:
            logging.getLogger(__name__).warning("CUDA_VISIBLE_DEVICES is read as nvidia-smi numbers the GPUs")
        named = ([gpu for gpu in gpus if gpu.number == entry or gpu.uuid.startswith(entry)] for entry in entries)
        gpus = list(dict.fromkeys(matches[0] for matches in named if matches))
    return [
        Device(Hardware(kind="gpu", model=gpu.model, slice=gpu.share), gpu.uuid.replace("/", "-"), gpu=gpu.uuid)
        for gpu in gpus
    ]


def _system_file(path: str) -> str:
    return Path(path).read_text() if Path(path).is_file() else ""
