"""The run record, `run.json`: all that is known of one run."""

import json
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError, model_validator

from references.cases import Case, Definition
from references.files import StorageError, write_text
from references.inputs import explain
from reports.store.migrations import FORMAT, migrated

RECORD, SOLUTION, STATE, LOG, SOURCE = "run.json", "solution.npz", "state.npz", "log.txt", "source"

Status = Literal["ok", "diverged", "crashed", "timeout", "disturbed", "skipped"]
Track = Literal["network", "hybrid"]
TRACKS = ("network", "hybrid")
"""The headline first."""
Question = Literal["tuned", "untuned", "controlled", "self-reported"]
QUESTIONS = ("tuned", "untuned", "controlled", "self-reported")
Settings = dict[str, JsonValue]
Magnitude = Annotated[float, Field(ge=0)]


class NewerFormatError(StorageError):
    """The record was written by a later release."""


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Effort(Part):
    """What a search for a method's settings was given."""

    trials: Annotated[int, Field(gt=0)]
    seconds: Magnitude
    """Of each trial, on each case."""
    confirmed: Annotated[int, Field(ge=0)]
    """How many of the best trials were run again, on fresh seeds."""
    confirming_seconds: Magnitude
    cases: list[str]
    equations: list[str]
    """The cases' `family`."""

    @property
    def device_seconds(self) -> float:
        return len(self.cases) * (self.trials * self.seconds + self.confirmed * self.confirming_seconds)


class Tuning(Part):
    effort: Effort
    device: str
    """The kind that the search ran on."""
    keys: list[str]
    """The settings that have the search's values."""
    is_stale: bool
    """Whether the method's code had changed since the search."""


class Entrant(Part):
    """A method with its settings resolved."""

    name: str
    description: str
    """The module's docstring; its first line is a summary."""
    citation: str
    settings: Settings
    changed: Settings
    """The settings that differ from the defaults. They label the variant."""
    optimizer: str
    precision: str
    track: Track = "network"
    source_hash: str
    """Of the method's module and the code that it imports. It labels rows, and never decides what is reused."""
    version: int | None = None
    """Of a built-in method as it was released, with these settings. None for any other code."""
    file: str | None = None
    """The name of a user's method file, without its folder. None for a method in `methods/`."""
    question: Question = "untuned"
    """Which table the run was made for."""
    tuning: Tuning | None = None
    """None in the tuned table too, if the method has not been tuned."""

    @property
    def chosen(self) -> Settings:
        """The changed settings that no search found."""
        return {key: value for key, value in self.changed.items() if not (self.tuning and key in self.tuning.keys)}

    @property
    def purpose(self) -> list[JsonValue]:
        """Its part in a run's identity: none for a plain run."""
        return [] if self.question == "untuned" else [self.question, self.tuning is not None]


class Budget(Part):
    """Seconds or steps. A self-reported prediction has neither."""

    seconds: Annotated[float, Field(gt=0)] | None = None
    steps: Annotated[int, Field(gt=0)] | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.seconds and self.steps:
            raise ValueError("a budget is either seconds or steps")
        return self

    def __str__(self) -> str:
        return f"{self.seconds:.12g} s" if self.seconds else f"{self.steps} steps" if self.steps else "any budget"


class Hardware(Part):
    kind: Literal["cpu", "gpu", "unknown"]
    model: str
    slice: str
    """How much of the device a run had: "1 core", "unpinned", "1 GPU" or a MIG profile."""

    def __str__(self) -> str:
        return f"{self.model} ({self.slice})" if self.slice else self.model


ANY_HARDWARE = Hardware(kind="unknown", model="any hardware", slice="")


class Clocks(Part):
    """Seconds. Only `train` counts against the budget."""

    train: Magnitude = 0
    start: Magnitude = 0
    compile: Magnitude = 0
    score: Magnitude = 0
    save: Magnitude = 0
    overshoot: Magnitude = 0
    """How far `train` ran past the budget."""
    discarded: Magnitude = 0
    """A last span that ended too late to count."""
    lost: Magnitude = 0
    """During training, to other programs. On a pinned core it is no part of `train`."""


class Scores(Part):
    """The figures of mass, or of energy, are None if the equation declares none or the scoring grid is too coarse."""

    rel_l2: Magnitude
    rel_l2_by_time: list[Magnitude]
    max_error: Magnitude
    mass_drift: Magnitude | None
    """The largest |mass − the initial condition's mass|."""
    energy_error: Magnitude | None
    """The largest |energy − the reference's energy|."""
    energy_rise: Magnitude | None
    """The largest rise of the energy above its lowest earlier value."""
    mass: list[float] | None
    energy: list[float] | None


class Yardsticks(Part):
    held_still: Magnitude
    """The relative L2 error of the initial condition, held still."""
    solver_error: Magnitude
    solver_seconds: Magnitude


class Snapshot(Part):
    """The state of training after a span. A value that was not finite is None."""

    seconds: Magnitude
    steps: int
    window: int
    losses: dict[str, float | None]
    rel_l2: float | None = None
    """As in the scores. Only some snapshots have it, and the arrays."""
    rough_l2: float | None = None
    """The error on nine of the times, which is all that a record of format 1 had."""
    arrays: dict[str, list[float | None]] = {}


class GpuHost(Part):
    driver: str
    cpu: str


class Provenance(Part):
    commit: str | None
    dirty: bool
    """Whether the checkout differed from that commit."""
    reference_hash: str
    versions: dict[str, str]
    matmul_precision: str
    platform: str
    gpu_host: GpuHost | None = None
    finished: str


class Run(Part):
    """What was asked for. Equal runs have equal ids."""

    id: str
    method: Entrant
    case_name: str
    case_definition: Definition
    seed: int
    budget: Budget
    hardware: Hardware
    fingerprint: str | None = None
    """Of the traced programs and the JAX that compiles them. None if they were not traced."""

    @property
    def case(self) -> Case:
        return Case(self.case_name, self.case_definition)

    @property
    def is_self_reported(self) -> bool:
        return self.method.question == "self-reported"


class Record(Run):
    format: int = FORMAT
    status: Status
    stop_reason: str
    """Why training ended: "budget", "converged", or the cause of a failure."""
    steps: int = 0
    parameters: int | None = None
    peak_memory_bytes: int | None = None
    probe_seconds: Magnitude | None = None
    """What one fixed computation took on the device, just before training."""
    clocks: Clocks = Clocks()
    scores: Scores | None = None
    yardsticks: Yardsticks
    history: list[Snapshot] = []
    spans: list[tuple[int, float, float]] = []
    """Steps, and the progress at the start and end, of each span: all that a replay needs."""
    provenance: Provenance

    @model_validator(mode="after")
    def _scored_when_ok(self) -> Self:
        if (self.status == "ok") != (self.scores is not None):
            raise ValueError("a run has scores if and only if its status is ok")
        if (self.budget == Budget()) != self.is_self_reported or (
            self.hardware.kind == "unknown"
        ) != self.is_self_reported:
            raise ValueError("a run has a budget and a device, unless it is self-reported")
        return self

    @property
    def has_ended(self) -> bool:
        """A diverged run is a result. One that crashed, hung or was disturbed is tried again by the next command."""
        return self.status in ("ok", "diverged", "skipped")

    @property
    def is_ranked(self) -> bool:
        """A run that was disturbed or never made says nothing of its method."""
        return self.status not in ("disturbed", "skipped")

    def as_run(self) -> Run:
        return Run(**{name: getattr(self, name) for name in Run.model_fields})


def write_record(folder: Path, record: Record) -> None:
    write_text(folder / RECORD, record.model_dump_json())


def read_record(folder: Path) -> Record:
    path = folder / RECORD
    try:
        content = json.loads(path.read_bytes())
        if content["format"] > FORMAT:
            raise NewerFormatError(
                f"{path} has format {content['format']}, and this release reads up to {FORMAT}: upgrade spinodal"
            )
        return Record.model_validate(migrated(content))
    except OSError as error:
        raise StorageError(f"cannot read {path}: {error.strerror}") from None
    except ValidationError as error:
        raise StorageError(f"{path} is damaged: {explain(error, Record.model_fields)}") from None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise StorageError(f"{path} is truncated or damaged") from None
