"""The step of every method, optimizer and size."""

from dataclasses import dataclass
from typing import Any

import flax.linen as nn
import jax
import pytest

from benchmarks.planning.catalog import built_in_methods, load_method
from benchmarks.speed.workload import Stepper
from methods.apm import Apm


class HomeMade(nn.Module):
    """As a user might write it: other layers, another activation, and skip connections."""

    outputs: int

    @nn.compact
    def __call__(self, features: jax.Array) -> jax.Array:
        hidden = nn.tanh(nn.Dense(64)(features))
        for _ in range(3):
            hidden = hidden + nn.silu(nn.Dense(64)(hidden))
        return nn.Dense(self.outputs)(hidden)


@dataclass(frozen=True)
class WithHomeMadeNetwork(Apm):
    def network(self, outputs: int) -> nn.Module:
        return HomeMade(outputs)


def test_a_user_s_network_and_soap(race: Any, found: Any) -> None:
    adam, home_made, soap = race(Stepper(Apm()), Stepper(WithHomeMadeNetwork()), Stepper(Apm(optimizer="soap")))
    found("a user's network, over the built-in one of its size", home_made / adam, "×", at_most=1.3)
    found("SOAP's step, over Adam's", soap / adam, "×", at_most=1.3)


@pytest.mark.parametrize(
    ("setting", "small", "large"), [("positions", 128, 1280), ("times", 16, 160), ("windows", 4, 40)]
)
def test_ten_times_the_size(race: Any, found: Any, setting: str, small: int, large: int) -> None:
    sizes: list[dict[str, Any]] = [{setting: small}, {setting: large}]
    steppers = [Stepper(Apm(**size)) for size in sizes]
    first, second = race(*steppers, rounds=5)
    found(f"10× the {setting}: time", second / first, "×", at_most=11)
    first, second = (stepper.bytes for stepper in steppers)
    found(f"10× the {setting}: memory", second / first, "×", at_most=12)


SIZES = [
    {"width": 32},
    {"width": 128},
    {"width": 256},
    {"positions": 32},
    {"positions": 2048},
    {"precision": "float64"},
]


@pytest.mark.parametrize("changes", SIZES, ids=str)
def test_other_sizes(race: Any, found: Any, changes: dict[str, Any]) -> None:
    found(f"apm with {changes}: a step", 1e3 * race(Stepper(Apm(**changes)), rounds=3)[0], "ms")


@pytest.mark.parametrize("name", built_in_methods())
def test_every_method(race: Any, found: Any, name: str) -> None:
    found(f"{name}: a step", 1e3 * race(Stepper(load_method(built_in_methods()[name]).kind()), rounds=5)[0], "ms")
