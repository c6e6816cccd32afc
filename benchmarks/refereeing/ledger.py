"""What is known of a run so far. With the state, it makes a checkpoint."""

from pathlib import Path

import numpy as np
from pydantic import BaseModel, Field

from benchmarks.refereeing.spans import Stretch
from references.files import StorageError, read_arrays, write_arrays
from reports.store.record import Clocks, Scores, Snapshot, Status

CHECKPOINT = "checkpoint.npz"


class Ledger(BaseModel):
    run_id: str
    status: Status | None = None
    """None until training has ended."""
    stop_reason: str = ""
    steps: int = 0
    step_seconds: float = 0
    """The pace of the last span."""
    parameters: int | None = None
    peak_memory_bytes: int | None = None
    probe_seconds: float | None = None
    clocks: dict[str, float] = Field(default_factory=lambda: Clocks().model_dump())
    history: list[Snapshot] = []
    spans: list[Stretch] = []
    scores: Scores | None = None
    matmul_precision: str = "unknown"


def write_checkpoint(path: Path, ledger: Ledger, state: dict[str, np.ndarray]) -> None:
    write_arrays(path, {"ledger": np.frombuffer(ledger.model_dump_json().encode(), np.uint8), **state})


def read_checkpoint(path: Path, run_id: str) -> tuple[Ledger, dict[str, np.ndarray]]:
    state = read_arrays(path)
    try:
        ledger = Ledger.model_validate_json(state.pop("ledger").tobytes())
    except (KeyError, ValueError):
        raise StorageError(f"{path} is truncated or damaged") from None
    if ledger.run_id != run_id:
        raise StorageError(f"{path} belongs to another run")
    return ledger, state
