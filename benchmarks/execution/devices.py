"""The devices of this machine, found without starting JAX, and lent to one run at a time."""

import importlib.util
import logging
import os
import platform
import re
import shutil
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
from filelock import FileLock, Timeout

from references.files import cache_folder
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
    """Its entry in CUDA_VISIBLE_DEVICES."""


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
            lock = FileLock(cache_folder("devices") / f"{socket.gethostname()}-{device.name}.lock")
            try:
                lock.acquire(blocking=False)
            except Timeout:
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
    if not shutil.which("nvidia-smi"):
        return []
    listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, check=False).stdout
    by_index = {}
    for index, model, uuid, rest in re.findall(r"(?m)^GPU (\d+): (.+) \(UUID: (\S+)\)((?:\n +MIG .*)*)", listing):
        slices = re.findall(r"(MIG \S+) .*\(UUID: (\S+)\)", rest) or [("1 GPU", uuid)]
        by_index[index] = [
            Device(Hardware(kind="gpu", model=model, slice=share), name.replace("/", "-"), gpu=name)
            for share, name in slices
        ]
    gpus = [gpu for slices in by_index.values() for gpu in slices]
    if "CUDA_VISIBLE_DEVICES" not in os.environ:
        return gpus
    visible = []
    for entry in filter(None, map(str.strip, os.environ["CUDA_VISIBLE_DEVICES"].split(","))):
        matches = by_index.get(entry) or [gpu for gpu in gpus if str(gpu.gpu).startswith(entry)]
        visible += [Device(gpu.hardware, gpu.name, gpu=entry) for gpu in matches[:1]]
    return visible


def _system_file(path: str) -> str:
    return Path(path).read_text() if Path(path).is_file() else ""
