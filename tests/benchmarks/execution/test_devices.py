import errno
import threading

import pytest

from benchmarks.execution import devices, nvidia
from benchmarks.execution.meters import GpuMeter
from references.files import StorageError, locked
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
    [(None, ["GPU-aaa", "GPU-bbb"], "1 GPU"), ("1", ["GPU-bbb"], "1 GPU"), ("MIG-eee", ["MIG-eee"], "MIG 1g.10gb")],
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


def test_a_failing_driver_is_an_error_unless_the_cpu_is_chosen(driver, tmp_path):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'Driver/library version mismatch'\nexit 18\n")
    with pytest.raises(InputError, match=r"version mismatch.*--device cpu"):
        devices.find_devices("auto")
    assert devices.find_devices("cpu")[0].hardware.kind == "cpu"


@pytest.mark.parametrize(
    ("processes", "use", "is_shared"), [("7", 99, False), ("7 8", 0, False), ("7 8", 60, True), ("", 60, True)]
)
def test_a_gpu_is_shared_when_another_program_works_on_it(driver, tmp_path, monkeypatch, processes, use, is_shared):
    script = f'#!/bin/sh\ncase "$1" in *compute-apps*) echo {processes};; *) echo {use};; esac\n'
    (tmp_path / "nvidia-smi").write_text(script)
    monkeypatch.setattr(nvidia, "SAMPLE_SECONDS", 0)
    meter = GpuMeter("GPU-aaa")
    assert [meter.lost(3), meter.lost(3), meter.lost(1), meter.lost_unseen()] == [0, 6 * is_shared, 0, is_shared]
    assert not nvidia.is_used_by_others("MIG-ddd")


def test_a_file_system_without_locks_is_refused_and_keeps_no_stale_lock(tmp_path, monkeypatch):
    def refuse(*arguments):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    with pytest.raises(StorageError, match="must have locks"):
        locked(tmp_path / "lock", wait=False)
    monkeypatch.undo()
    locked(tmp_path / "lock", wait=False).release()
