"""What a method tells `spinodal tune` about a setting, in its type: `Annotated[Positive, Search(0.1, 10)]`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Search:
    """Try amounts from `low` to `high`, on a logarithmic scale, beginning with the default."""

    low: float
    high: float

    def __post_init__(self) -> None:
        if not 0 < self.low < self.high < float("inf"):
            raise ValueError(f"a Search needs 0 < low < high, not {self.low} and {self.high}")


@dataclass(frozen=True)
class Kept:
    """This setting is part of what the method is, so no search changes it. `--set` still can."""
