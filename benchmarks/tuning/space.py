"""Which of a method's settings a search may change, and how far. It changes amounts, never parts."""

import math
import typing
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution

from benchmarks.planning.catalog import MethodFile
from benchmarks.planning.settings import adjustable, build, defaults_of, settings_of
from methods.parts.search import Kept, Search
from references.inputs import InputError
from reports.store.record import Settings

PRECISIONS = {"soap": "float32", "lm": "float64", "ssbroyden": "float64", "adam": "float32"}
GPU_ROOM = 4
"""A GPU may repay this many times the width and the points that a core does."""

Place = dict[str, Any]
"""A place in the space: an optimizer, and each amount as a multiple of the one that this optimizer starts from."""


@dataclass(frozen=True)
class Axis:
    starts: tuple[float, ...]
    """For each optimizer in PRECISIONS, or one for all."""
    low: float
    high: float
    least: float = 0
    grows_on_gpu: bool = False

    def start(self, optimizer: str) -> float:
        return self.starts[list(PRECISIONS).index(optimizer) if optimizer in PRECISIONS and self.starts[1:] else 0]


SHARED = {
    "learning_rate": Axis((1e-2, 3e-3, 3e-3, 5e-3), 1 / 4, 2),
    "width": Axis((24, 10, 14, 32), 0.6, 1.8, grows_on_gpu=True),
    "depth": Axis((3, 4, 3, 3), 0.6, 1.7),
    "modes": Axis((3, 2, 2, 4), 0.4, 3, least=1),
    "time_scale": Axis((10, 4, 4, 10), 1 / 4, 2.5),
    "points": Axis((512,), 1 / 3, 3, grows_on_gpu=True),
    "times": Axis((8,), 1 / 2, 2),
    "positions": Axis((64,), 1 / 2, 2, grows_on_gpu=True),
    "initial_points": Axis((128,), 0.7, 2),
    "windows": Axis((5, 12, 10, 5), 0.4, 2.5, least=2),
    "first_effort": Axis((2, 5, 4, 2), 1 / 3, 3),
    # Only the weights' ratios matter, so this one is set and not searched.
    "equation_weight": Axis((1,), 1, 1),
    "potential_weight": Axis((200,), 1 / 20, 20),
    "initial_weight": Axis((1000,), 1 / 20, 20),
    "periodic_weight": Axis((30,), 1 / 30, 30),
}
SHARES_OF = {"added": ("positions", "points")}
"""These keep their proportion to the first of those settings that the method has."""


@dataclass(frozen=True)
class Space:
    file: MethodFile
    device: str

    @cached_property
    def optimizers(self) -> list[str]:
        """Only its own, if it declares that, or builds one that no preset names."""
        own = self._own_optimizer
        if "optimizer" not in adjustable(self.file) or isinstance(self._notes.get("optimizer"), Kept):
            return [own]
        choices = settings_of(self.file)["optimizer"].choices
        return [name for name in PRECISIONS if name in choices and own in choices] or [own]

    @cached_property
    def axes(self) -> dict[str, Axis]:
        axes = {}
        for key, default in adjustable(self.file).items():
            note = self._notes.get(key)
            if isinstance(note, Kept) or not self._is_in_use(key):
                continue
            if isinstance(note, Search):
                if isinstance(default, bool) or not isinstance(default, int | float):
                    raise InputError(f"{self.file.path}: setting {key!r}: only a number with a default has a Search")
                start = min(max(default, note.low), note.high)
                axes[key] = Axis((start,), note.low / start, note.high / start, self._least(key))
            elif key in SHARED and type(default) in (int, float, type(None)):
                axes[key] = SHARED[key]
        if not axes and len(self.optimizers) == 1:
            raise InputError(f"{self.file.path}: no setting can be searched: give one a range, with Search(low, high)")
        return axes

    @cached_property
    def distributions(self) -> dict[str, BaseDistribution]:
        def amount(axis: Axis) -> BaseDistribution:
            room = GPU_ROOM if axis.grows_on_gpu and self.device == "gpu" else 1
            return FloatDistribution(axis.low, axis.high * room, log=True)

        return {"optimizer": CategoricalDistribution(self.optimizers)} | {k: amount(a) for k, a in self.axes.items()}

    def starts(self) -> list[Place]:
        return [{"optimizer": optimizer} | dict.fromkeys(self.axes, 1.0) for optimizer in self.optimizers]

    def place_of_defaults(self) -> Place | None:
        """None if they lie outside the space."""
        optimizer, place = self._own_optimizer, {}
        for key, axis in self.axes.items():
            default: Any = defaults_of(self.file)[key]
            place[key] = 1.0 if default is None else default / axis.start(optimizer)
            if not axis.low <= place[key] <= axis.high:
                return None
        return {"optimizer": optimizer} | place if optimizer in self.optimizers else None

    def settings(self, place: Place) -> Settings:
        """Those that differ from the defaults."""
        optimizer, defaults = place["optimizer"], defaults_of(self.file)
        amounts: dict[str, Any] = {
            key: max(place[key] * axis.start(optimizer), axis.least)
            for key, axis in self.axes.items()
            if not (key == "learning_rate" and optimizer == "lm")
        }
        for key, wholes in SHARES_OF.items():
            whole = next((name for name in wholes if name in amounts), None)
            if whole and key in adjustable(self.file) and key not in self._notes:
                amounts[key] = amounts[whole] * typing.cast(int, defaults[key]) / typing.cast(int, defaults[whole])
        chosen = {key: self._rounded(key, amount) for key, amount in amounts.items()}
        if len(self.optimizers) > 1:
            chosen["optimizer"] = optimizer
            if "precision" in adjustable(self.file) and "precision" not in self._notes:
                chosen["precision"] = PRECISIONS[optimizer]
        return {key: value for key, value in sorted(chosen.items()) if value != defaults[key]}

    @cached_property
    def _own_optimizer(self) -> str:
        with self.file.imports:
            return build(self.file, {}).optimizer_name()

    @cached_property
    def _notes(self) -> dict[str, Search | Kept]:
        """A subclass that gives a setting another default inherits what its parent declared."""
        with self.file.imports:
            hints = [typing.get_type_hints(kind, include_extras=True) for kind in reversed(self.file.kind.__mro__)]
        return {
            key: note
            for annotations in hints
            for key, annotation in annotations.items()
            for note in getattr(annotation, "__metadata__", ())
            if isinstance(note, Search | Kept)
        }

    def _is_in_use(self, key: str) -> bool:
        """An amount of 0, or a single window, is a part that the method does not have."""
        defaults = defaults_of(self.file)
        return defaults[key] != 0 and {
            "windows": defaults.get("windows") != 1,
            "first_effort": defaults.get("windows", 1) != 1,
            "potential_weight": defaults.get("form") != "fourth-order",
            "periodic_weight": not defaults.get("modes"),
            "initial_weight": not defaults.get("exact_start"),
            "initial_points": not defaults.get("exact_start"),
            "learning_rate": self.optimizers != ["lm"],
        }.get(key, True)

    def _least(self, key: str) -> float:
        return SHARED[key].least if key in SHARED else 0

    def _rounded(self, key: str, amount: float) -> Any:
        if settings_of(self.file)[key].kind is int:
            return max(1, round(amount))
        return round(float(amount), 1 - math.floor(math.log10(amount)))
