"""Starting a worker process, and watching it until it ends, hangs or exhausts the memory."""

import contextlib
import hashlib
import json
import logging
import math
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Any, Literal

import psutil

from benchmarks.execution.devices import Device, StoppedError, cpu_model
from benchmarks.planning.sources import ROOT
from benchmarks.planning.tracebacks import refusal
from references.files import StorageError, cache_folder
from references.inputs import InputError
from reports.store.record import Status

SECONDS_TO_CHECKPOINT = 5
POLL_SECONDS = 0.25
SPARE_MEMORY = 0.05
KILLS_TOLERATED = 2
"""How often a killed worker is started again, since the last work that it saved."""

Event = dict[str, Any]


@dataclass(frozen=True)
class Failure:
    kind: Literal["crashed", "timeout", "killed"]
    """A killed worker was stopped from outside, so it may do better another time."""
    cause: str

    @property
    def status(self) -> Status:
        return "timeout" if self.kind == "timeout" else "crashed"


def seconds_setting(variable: str, default: float) -> float:
    text = os.environ.get(variable, str(default))
    with contextlib.suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise InputError(f"{variable} must be a positive number of seconds, not {text!r}")


def patience() -> float:
    """How long a worker may be silent before it counts as hung."""
    return seconds_setting("SPINODAL_HANG_SECONDS", 120)


def supervise(
    function: str,
    arguments: dict[str, Any],
    device: Device,
    log: IO[bytes],
    stop: threading.Event | None = None,
    on_event: Callable[[Event], None] = lambda event: None,
    silence: float | None = None,
) -> Any:
    """What `function`, named as "module:name", returns in a fresh process; or a Failure.

    An event may say what the worker is `doing`, how many seconds that should take (`expect`) and the `most` it may.
    """
    silence, events = silence or patience(), queue.SimpleQueue[Event | None]()
    # -P keeps a `methods` or `benchmarks` folder in the working directory from hiding ours. In a session of its own,
    # the worker hears of Ctrl-C from this process alone, and so has time to save a checkpoint.
    command = [sys.executable, "-P", "-m", "benchmarks.execution.worker"]
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log, "bufsize": 0}
    worker = subprocess.Popen(command, env=_environment(device), start_new_session=True, **pipes)
    assert worker.stdin
    try:
        threading.Thread(target=_read_events, args=(worker, events), daemon=True).start()
        task = {"function": function, "arguments": arguments, "core": device.core, "parent": os.getpid()}
        with contextlib.suppress(BrokenPipeError):
            worker.stdin.write(json.dumps(task).encode() + b"\n")
        doing, allowed, silent = "starting", silence, 0.0
        while not (stop and stop.is_set()):
            try:
                event = events.get(timeout=POLL_SECONDS)
            except queue.Empty:
                # Counted in polls, so that time spent suspended is not taken for a hang.
                if (silent := silent + POLL_SECONDS) > allowed:
                    return Failure("timeout", f"stopped after {allowed:.3g} s without an answer while {doing}")
                if _exhausts_memory(worker):
                    return Failure("crashed", f"out of memory while {doing}")
                continue
            if event is None:
                return _death(worker.wait(), doing)
            if "result" in event or "error" in event:
                return (
                    event["result"]
                    if "result" in event
                    else _failure(event["error"], event["message"], event["traceback"])
                )
            if "warning" in event:
                logging.getLogger(__name__).warning("%s", event["warning"])
            doing, silent = event.get("doing", doing), 0
            allowed = min(max(silence, 20 * event.get("expect", 0)), event.get("most") or math.inf)
            on_event(event)
        worker.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            worker.wait(SECONDS_TO_CHECKPOINT)
        raise StoppedError
    finally:
        if sys.platform != "win32":
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(worker.pid, signal.SIGKILL)  # With any process that the method started.
        worker.kill()
        worker.wait()
        worker.stdin.close()


def _read_events(worker: subprocess.Popen, events: "queue.SimpleQueue[Event | None]") -> None:
    assert worker.stdout
    try:
        with worker.stdout, open(worker.stdout.fileno(), "rb", closefd=False) as lines:
            for line in lines:
                if line.endswith(b"\n"):
                    events.put(json.loads(line))
    finally:
        events.put(None)


def _environment(device: Device) -> dict[str, str]:
    # Compiled code is for one kind of CPU, and a cluster's nodes share their home folder.
    compiled = cache_folder("compiled") / hashlib.sha256(cpu_model().encode()).hexdigest()[:8]
    # LLVM's further passes take a fifth of a cold start, and leave a step no faster.
    flags = "" if device.gpu else "--xla_backend_optimization_level=1"
    return {
        # Dask's workers retune the allocator, which would make a cluster's steps slower than a laptop's.
        **{name: value for name, value in os.environ.items() if name != "MALLOC_TRIM_THRESHOLD_"},
        "PYTHONPATH": os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")])),
        "PYTHONUNBUFFERED": "1",
        # A set of words then has one order, and so a method one program.
        "PYTHONHASHSEED": "0",
        # XLA allocates its scratch memory anew for each span, which costs few page faults when the pages are huge.
        "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
        "SPINODAL_SPAWNED": str(time.time()),
        "XLA_FLAGS": f"{flags} {os.environ.get('XLA_FLAGS', '')}".strip(),
        "JAX_PLATFORMS": "cpu" if device.gpu is None else "cuda,cpu",
        "CUDA_VISIBLE_DEVICES": device.gpu or "",
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
        "JAX_COMPILATION_CACHE_DIR": str(compiled),
        "JAX_COMPILATION_CACHE_MAX_SIZE": str(2**30),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
        # A GPU would otherwise multiply float32 matrices with 10 bits of mantissa.
        "JAX_DEFAULT_MATMUL_PRECISION": "highest",
    }


def _failure(error: str, message: str, traceback: list[str]) -> Failure:
    """The machine's faults and the user's are raised; only the method's own count against it."""
    if error == StorageError.__name__:
        raise StorageError(message)
    if error == InputError.__name__:
        raise refusal(message, traceback)
    if error == StoppedError.__name__:
        return Failure("killed", "killed by SIGTERM")
    first_line = message.strip().partition("\n")[0][:300]
    if error == "MemoryError" or "RESOURCE_EXHAUSTED" in message or "Out of memory" in message:
        return Failure("crashed", f"out of memory: {first_line}")
    return Failure("crashed", f"{error}: {first_line}")


def _death(code: int, doing: str) -> Failure:
    if code >= 0:
        return Failure("crashed", f"the worker exited with code {code} while {doing}")
    name = signal.Signals(-code).name
    if name == "SIGKILL":
        return Failure("killed", f"killed by SIGKILL while {doing}, as happens when a machine is out of memory")
    return Failure("killed" if name in ("SIGTERM", "SIGINT", "SIGHUP") else "crashed", f"killed by {name}")


def _exhausts_memory(worker: subprocess.Popen) -> bool:
    """Whether the machine is about to run out, and this worker holds much of what it had."""
    memory = psutil.virtual_memory()
    with contextlib.suppress(psutil.NoSuchProcess):
        is_short = memory.available < SPARE_MEMORY * memory.total
        return is_short and psutil.Process(worker.pid).memory_info().rss > max(memory.total / 4, 2**31)
    return False
