"""A fresh process for one task. It reads the task from its input, and writes events to its output as JSON lines."""

import ctypes
import importlib
import json
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any

Send = Callable[..., None]
PR_SET_PDEATHSIG = 1


def main() -> None:
    line = sys.stdin.readline()
    if not line:
        return
    task = json.loads(line)
    _die_with_parent()
    # Before NumPy or JAX is imported: they size their thread pools by it.
    if task["core"] is not None:
        os.sched_setaffinity(0, {task["core"]})
    events = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # What a method prints goes to the log.

    def send(**event: Any) -> None:
        print(json.dumps(event), file=events, flush=True)

    module, _, function = task["function"].partition(":")
    try:
        send(result=getattr(importlib.import_module(module), function)(send, **task["arguments"]))
    except BaseException as error:
        try:
            traceback.print_exc()
        finally:  # The log may be on a full disk.
            send(error=type(error).__name__, message=str(error))
    finally:
        try:
            sys.stdout.flush()
        finally:
            os._exit(0)  # Without waiting for any thread that a method left behind.


def _die_with_parent() -> None:
    def wait_for_end_of_input() -> None:
        os.read(0, 1)
        os._exit(1)

    threading.Thread(target=wait_for_end_of_input, daemon=True).start()
    if sys.platform == "linux":  # This holds even when a hung method never lets that thread run.
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


if __name__ == "__main__":
    main()
