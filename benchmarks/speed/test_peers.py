"""Our step beside others' on the same network, points and precision, and beside the machine's own limit."""

import functools
import importlib
import time
from typing import Any

import jax
import numpy as np
import pytest

from benchmarks.speed.nested_grad import NestedGrad
from benchmarks.speed.workload import PLANE, Stepper, Workload
from methods.apm import Apm
from methods.causal import Causal

METHODS: dict[str, Apm | Causal] = {"apm": Apm(), "causal": Causal()}
workload = functools.cache(lambda name: Workload(METHODS[name]))
stepper = functools.cache(lambda name: Stepper(METHODS[name]))


def assert_close(theirs: Any, ours: np.ndarray) -> None:
    np.testing.assert_allclose(theirs, ours, atol=2e-3 * np.abs(ours).max())


@pytest.mark.parametrize("name", METHODS)
def test_beside_nested_grad(race: Any, found: Any, name: str) -> None:
    work = workload(name)
    baseline = NestedGrad(work)
    jax.tree.map(assert_close, jax.jit(jax.grad(baseline.loss))(work.layers, work.points), work.gradient)
    ours, theirs = race(stepper(name), baseline)
    found(f"{name}: {ours * 1e3:.1f} ms against nested grad's {theirs * 1e3:.1f} ms", theirs / ours, "×", at_least=5)


@pytest.mark.parametrize(
    ("name", "library", "target"), [("apm", "deepxde", 5), ("causal", "deepxde", 5), ("apm", "jinns", 2)]
)
def test_beside_a_peer(race: Any, found: Any, name: str, library: str, target: float) -> None:
    pytest.importorskip(library, reason="`nox -s peers` installs it")
    peer = importlib.import_module(f"benchmarks.speed.peer_{library}").Peer(workload(name))
    assert_close(peer.residuals(), workload(name).residuals)
    ours, theirs = race(stepper(name), peer, rounds=6)
    found(f"{name}: {ours * 1e3:.1f} ms against {library}'s {theirs * 1e3:.1f} ms", theirs / ours, "×", at_least=target)


@pytest.mark.parametrize("name", METHODS)
def test_beside_deepxde_on_the_plane(race: Any, found: Any, name: str) -> None:
    pytest.importorskip("deepxde", reason="`nox -s peers` installs it")
    work = Workload(METHODS[name], PLANE)
    peer = importlib.import_module("benchmarks.speed.peer_deepxde").Peer(work)
    assert_close(peer.residuals(), work.residuals)
    ours, theirs = race(Stepper(METHODS[name], PLANE), peer, rounds=4)
    found(
        f"{name} on the plane: {ours * 1e3:.1f} ms against deepxde's {theirs * 1e3:.1f} ms",
        theirs / ours,
        "×",
        at_least=8,
    )


def test_beside_its_matrix_products_at_the_core_s_peak(race: Any, found: Any) -> None:
    size = 1024
    square, product = jax.numpy.ones((size, size)), jax.jit(jax.numpy.matmul)

    def products() -> float:
        started = time.perf_counter()
        for _ in range(10):
            product(square, square).block_until_ready()
        return (time.perf_counter() - started) / (10 * size**3) * workload("apm").multiplications

    ours, floor = race(stepper("apm"), products, rounds=30)
    peak = 2 * workload("apm").multiplications / floor / 1e9
    found(
        f"apm: {ours * 1e3:.1f} ms against {floor * 1e3:.1f} ms of products at {peak:.0f} GFLOP/s",
        ours / floor,
        "×",
        at_most=1.5,
    )
