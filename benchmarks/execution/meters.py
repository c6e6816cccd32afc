"""In a worker: how much of its device a run loses to other programs, and how fast the device is today."""

import contextlib
import os
import statistics
import time
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import psutil

from benchmarks.execution.nvidia import is_used_by_others
from benchmarks.refereeing.meter import Meter
from reports.store.record import Hardware

TICK_SECONDS = 0.02
"""Some systems count processor time this coarsely."""
LOOK_SECONDS = 5
PROBE_ROUNDS, PROBE_LAYERS = 5, 40


def meter_for(hardware: Hardware, may_sleep: bool) -> Meter:
    if hardware.kind == "gpu":
        return GpuMeter(os.environ["CUDA_VISIBLE_DEVICES"])
    return MachineMeter() if hardware.slice == "unpinned" else CoreMeter(may_sleep)


class CoreMeter(Meter):
    """Compiled code never waits, so any time for which the process is not running has been taken from it.

    A method that calls back to Python `may_sleep`, and loses only what it has spent queueing for the core.
    """

    is_refunded = True

    def __init__(self, may_sleep: bool) -> None:
        self.may_sleep, self.behind = may_sleep, -TICK_SECONDS

    def start(self) -> None:
        self.queued, self.ran = self._queued_seconds(), time.process_time()

    def lost(self, elapsed: float) -> float:
        away = elapsed - (time.process_time() - self.ran)
        self.behind += min(away, self._queued_seconds() - self.queued) if self.may_sleep else away
        lost = min(max(self.behind, 0), 0.99 * elapsed)
        self.behind -= lost
        return lost

    def _queued_seconds(self) -> float:
        total = 0
        for thread in Path("/proc/self/task").glob("*/schedstat") if self.may_sleep else ():
            with contextlib.suppress(OSError):  # The thread has ended.
                total += int(thread.read_text().split()[1])
        return total / 1e9


class MachineMeter(Meter):
    """A run that cannot be pinned loses the share of all cores that other programs use."""

    def start(self) -> None:
        self.started = self._others_seconds()

    def lost(self, elapsed: float) -> float:
        return min(max(self._others_seconds() - self.started, 0) / (psutil.cpu_count() or 1), elapsed)

    def _others_seconds(self) -> float:
        busy = psutil.cpu_times()
        return busy.user + busy.system - time.process_time()


class GpuMeter(Meter):
    """If another program is at work on the GPU, all the time since the last look counts as lost."""

    tolerated = 0.05

    def __init__(self, uuid: str) -> None:
        self.uuid, self.unwatched = uuid, 0.0

    def lost(self, elapsed: float) -> float:
        self.unwatched += elapsed
        return self.lost_unseen() if self.unwatched >= LOOK_SECONDS else 0

    def lost_unseen(self) -> float:
        seconds, self.unwatched = self.unwatched, 0
        return seconds if seconds and is_used_by_others(self.uuid) else 0


def probe_seconds() -> float:
    """One fixed computation, like a small network's."""
    weights, points = np.eye(64, dtype=np.float32), np.linspace(-1, 1, 64 * 2048, dtype=np.float32).reshape(-1, 64)
    work = jax.jit(lambda w, x: jax.lax.fori_loop(0, PROBE_LAYERS, lambda _, h: jnp.tanh(h @ w), x))
    arguments, times = jax.device_put((weights, points)), []
    for _ in range(1 + PROBE_ROUNDS):
        started = time.perf_counter()
        work(*arguments).block_until_ready()
        times.append(time.perf_counter() - started)
    return statistics.median(times[1:])
