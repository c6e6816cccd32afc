"""These skip where JAX has no GPU."""

import pytest
from commands import CASE, SAMPLES, records, spinodal

from benchmarks.execution.devices import find_devices
from benchmarks.execution.supervisor import supervise

needs_gpu = pytest.mark.skipif(find_devices("auto")[0].gpu is None, reason="needs a GPU")


@pytest.mark.parametrize("kind", ["cpu", pytest.param("gpu", marks=needs_gpu)])
def test_a_worker_s_float32_residual_is_near_the_float64_one(kind, tmp_path, monkeypatch):
    """TF32 has 10 bits of mantissa, and would miss this by a wide margin."""
    monkeypatch.setenv("PYTHONPATH", str(SAMPLES))
    with (tmp_path / "log").open("wb") as log:
        assert supervise("residual_gap:measure", {}, find_devices(kind)[0], log) < 3e-5


@needs_gpu
@pytest.mark.parametrize(("method", "steps"), [("apm", 50), ("ssbroyden", 20), ("gauss-newton", 10), ("marquardt", 3)])
def test_the_gpu_is_chosen_and_agrees_with_the_cpu_in_little_memory(tmp_path, method, steps):
    for device in ("auto", "cpu"):
        options = ("--case", CASE, "--steps", steps, "--device", device, "--out", tmp_path / device, "--no-report")
        assert spinodal("run", "--method", method, *options)[0] == 0
    (on_gpu,), (on_cpu,) = records(tmp_path / "auto"), records(tmp_path / "cpu")
    assert (on_gpu.hardware.kind, on_gpu.provenance.matmul_precision) == ("gpu", "highest")
    assert on_gpu.scores.rel_l2 == pytest.approx(on_cpu.scores.rel_l2, rel=0.05)
    assert 0 < on_gpu.peak_memory_bytes < 2e9
