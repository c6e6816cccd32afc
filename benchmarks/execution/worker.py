"""A fresh process for one task. It reads the task from its input, and writes events to its output as JSON lines."""

import contextlib
import ctypes
import importlib
import json
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from typing import Any

import psutil

Send = Callable[..., None]
PR_SET_PDEATHSIG = 1


def main() -> None:
    line = sys.stdin.readline()
    if not line:
        return
    task = json.loads(line)
    # Before NumPy or JAX is imported: they size their thread pools by it.
    if task["core"] is not None:
        os.sched_setaffinity(0, {task["core"]})
    _die_with(task["parent"])
    events = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # What a method prints goes to the log.

    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # A debugger would wait for ever on the parent's pipe.
    sys.breakpointhook = _refuse_breakpoint

    def send(**event: Any) -> None:
        print(json.dumps(event), file=events, flush=True)

    module, _, function = task["function"].partition(":")
    try:
        send(result=getattr(importlib.import_module(module), function)(send, **task["arguments"]))
    except BaseException as error:
        lines: list[str] = []
        try:
            from benchmarks.planning.tracebacks import own_traceback

            lines = own_traceback(error)
            traceback.print_exc()
            print(*lines, sep="\n", file=sys.stderr)
        finally:  # The log may be on a full disk.
            send(error=type(error).__name__, message=str(error), traceback=lines)
    finally:
        try:
            sys.stdout.flush()
        finally:
            os._exit(0)  # Without waiting for any thread that a method left behind.


def _refuse_breakpoint(*arguments: Any, **options: Any) -> None:
    raise RuntimeError("breakpoint() has no terminal in a worker: use `spinodal run --debug`")


def _die_with(parent: int) -> None:
    def watch() -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    if sys.platform == "linux":  # This holds even when a hung method never lets that thread run.
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


if __name__ == "__main__":
    main()
