import threading

import pytest

from benchmarks.execution import devices
from references.inputs import InputError

LISTING = """\
GPU 0: Card A (UUID: GPU-aaa)
GPU 1: Card A (UUID: GPU-bbb)
GPU 2: Card B (UUID: GPU-ccc)
  MIG 1g.10gb     Device  0: (UUID: MIG-ddd)
  MIG 1g.10gb     Device  1: (UUID: MIG-eee)
"""


@pytest.fixture
def driver(tmp_path, monkeypatch):
    """A stand-in for NVIDIA's tool, and for JAX's plugin."""
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\nprintf '{LISTING}'\n")
    (tmp_path / "nvidia-smi").chmod(0o700)
    (tmp_path / "jax_cuda12_plugin.py").touch()
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


@pytest.mark.parametrize(
    ("visible", "chosen", "share"),
    [(None, ["GPU-aaa", "GPU-bbb"], "1 GPU"), ("1", ["1"], "1 GPU"), ("MIG-eee", ["MIG-eee"], "MIG 1g.10gb")],
)
def test_visible_gpus_of_one_kind_are_used(driver, monkeypatch, visible, chosen, share):
    if visible:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    found = devices.find_devices("auto")
    assert [device.gpu for device in found] == chosen
    assert {device.hardware.slice for device in found} == {share}
    assert devices.find_devices("cpu")[0].hardware.kind == "cpu"


def test_asking_for_a_gpu_without_one_is_an_error(driver, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert devices.find_devices("auto")[0].hardware.kind == "cpu"
    with pytest.raises(InputError, match="no NVIDIA GPU"):
        devices.find_devices("gpu")


def test_a_device_is_lent_to_one_run_at_a_time(driver):
    pair, stop = devices.find_devices("gpu"), threading.Event()
    with devices.borrow(pair, stop) as first, devices.borrow(pair, stop) as second:
        assert [first, second] == pair
        threading.Timer(0.1, stop.set).start()
        with pytest.raises(devices.StoppedError), devices.borrow(pair, stop):
            pass
