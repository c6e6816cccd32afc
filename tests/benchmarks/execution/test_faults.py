"""Real processes and signals: nothing finished is lost, and nothing wrong is ranked."""

import contextlib
import os
import random
import signal
import time

import psutil
import pytest
from commands import is_gone, records, scores, spinodal, start, toy_run, wait_for, workers_of

OFTEN = {"SPINODAL_CHECKPOINT_SECONDS": "0.05"}
SLOW = ("--steps", 400, "--set", "pause=0.003")


def test_each_fault_fails_alone_with_its_cause(tmp_path):
    expected = {
        "nothing": ("ok", "budget"),
        "converge": ("ok", "converged"),
        "nan": ("diverged", "the loss is nan"),
        "nan-prediction": ("diverged", "the prediction is not finite"),
        "raise": ("crashed", "RuntimeError: a [bold]slip"),
        "shape": ("crashed", "ContractError: predict must give real u of shape (3, 512)"),
        "memory": ("crashed", "out of memory"),
        "abort": ("crashed", "killed by SIGABRT"),
    }
    code, output = spinodal(*toy_run(tmp_path, "--steps", 64, "--set", "fault=" + ",".join(expected)))
    found = {record.method.settings["fault"]: record for record in records(tmp_path)}
    assert code == 1 and found.keys() == expected.keys()
    for fault, (status, cause) in expected.items():
        assert found[fault].status == status and found[fault].stop_reason.startswith(cause)
        assert status == "ok" or cause in output
    assert 32 < found["converge"].steps < 64
    assert "Traceback" in (tmp_path / "runs" / found["raise"].id / "log.txt").read_text()
    assert spinodal(*toy_run(tmp_path, "--steps", 64, "--set", "fault=nan,nothing"))[0] == 0


@pytest.mark.parametrize(("fault", "doing"), [("hang", "tracing"), ("spin", "training")])
def test_a_hung_worker_is_stopped(tmp_path, monkeypatch, fault, doing):
    monkeypatch.setenv("SPINODAL_HANG_SECONDS", "6")
    assert spinodal(*toy_run(tmp_path, "--seconds", 1, "--set", f"fault={fault}"))[0] == 1
    (record,) = records(tmp_path)
    assert record.status == "timeout" and doing in record.stop_reason
    assert not workers_of(psutil.Process())


def test_work_past_the_budget_is_not_scored(tmp_path):
    assert spinodal(*toy_run(tmp_path, "--seconds", 1, "--set", "fault=late", "--set", "pause=0.001"))[0] == 0
    (record,) = records(tmp_path)
    assert record.clocks.discarded >= 1.2 and record.clocks.train <= 1.25


def test_a_suite_killed_at_ten_random_moments_ends_as_one_left_alone(tmp_path):
    suite, dice = ("--steps", 1200, "--set", "pause=0.003", "--seeds", 3, "--jobs", 1), random.Random(0)
    # The pause only gives the blows time to fall, and changes no number.
    assert spinodal(*toy_run(tmp_path / "alone", *suite, "--set", "pause=0"))[0] == 0

    def checkpoints():
        with contextlib.suppress(FileNotFoundError):
            return [path.stat().st_mtime_ns for path in tmp_path.glob("killed/runs/*/checkpoint.npz")]

    command = None
    for kills in range(1, 11):
        command = command or start(*toy_run(tmp_path / "killed", *suite), **OFTEN)
        before, workers = checkpoints(), wait_for(lambda command=command: workers_of(command))
        if kills % 4:  # Otherwise the blow falls while the worker starts.
            wait_for(lambda before=before: checkpoints() != before)
        time.sleep(dice.uniform(0, 0.12))
        if kills % 2:
            for worker in workers_of(command):
                worker.send_signal(dice.choice([signal.SIGKILL, signal.SIGTERM]))
        else:
            os.killpg(command.pid, [signal.SIGKILL, signal.SIGTERM, signal.SIGINT][kills % 3])
            assert "Traceback" not in command.communicate()[0] and command.returncode != 0
            command = None
        wait_for(lambda workers=workers: all(map(is_gone, workers)), 20)

    assert spinodal(*toy_run(tmp_path / "killed", *suite))[0] == 0
    assert list(scores(tmp_path / "killed").values()) == list(scores(tmp_path / "alone").values())
    assert all(record.clocks.train + record.clocks.lost >= 1200 * 0.003 for record in records(tmp_path / "killed"))
    assert sum(path.read_text().count("Resuming") for path in tmp_path.glob("killed/runs/*/log.txt")) >= 5


def test_a_truncated_checkpoint_is_named_and_never_used(tmp_path, caplog):
    command = start(*toy_run(tmp_path, *SLOW), **OFTEN)
    (checkpoint,) = wait_for(lambda: list(tmp_path.glob("runs/*/checkpoint.npz")))
    command.terminate()
    assert "same command carries on" in command.communicate()[0]
    checkpoint.write_bytes(checkpoint.read_bytes()[:-100])
    assert spinodal(*toy_run(tmp_path, *SLOW))[0] == 0
    assert str(checkpoint) in caplog.text and not checkpoint.exists()
    assert records(tmp_path)[0].steps == 400
    assert "Resuming" not in checkpoint.with_name("log.txt").read_text()


def test_a_disk_that_fills_names_the_file_and_leaves_no_record(tmp_path):
    resource = pytest.importorskip("resource")
    assert spinodal(*toy_run(tmp_path / "warm", "--steps", 5))[0] == 0
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, limits[1]))
    try:
        command = start(*toy_run(tmp_path / "full", "--steps", 5))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    output = command.communicate()[0]
    assert command.returncode == 1 and "cannot write" in output and "solution.npz" in output, output
    assert {path.name for path in tmp_path.glob("full/runs/*/*")} == {"log.txt", "source"}


def test_two_commands_and_a_shard_share_one_folder_without_repeating_a_run(tmp_path):
    suite = toy_run(tmp_path, "--steps", 50, "--seeds", 3)
    commands = [start(*suite), start(*suite), start(*suite, "--shard", "2/2")]
    outputs = [command.communicate()[0] for command in commands]
    assert [command.returncode for command in commands] == [0, 0, 0], outputs
    assert sum(output.count("started") for output in outputs) == len(records(tmp_path)) == 3


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="needs a pinned core")
def test_a_run_that_loses_its_core_is_neither_ranked_nor_reused(tmp_path):
    command = start(*toy_run(tmp_path, "--seconds", 2), **OFTEN)
    wait_for(lambda: list(tmp_path.glob("runs/*/checkpoint.npz")))
    (worker,) = workers_of(command)
    with contextlib.suppress(psutil.NoSuchProcess):
        while not is_gone(worker):
            worker.suspend()
            time.sleep(0.1)
            worker.resume()
            time.sleep(0.1)
    output = command.communicate()[0]
    (record,) = records(tmp_path)
    assert (command.returncode, record.status, record.scores) == (1, "disturbed", None), output
    assert record.clocks.lost > 0.5 and "held still" not in output
    assert "1 to run" in spinodal(*toy_run(tmp_path, "--seconds", 2, "--dry-run"))[1]
