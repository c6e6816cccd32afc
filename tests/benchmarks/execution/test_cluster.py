"""A real Dask scheduler and two worker processes, on this machine's loopback address."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest
from commands import ALL_CORES, ROOT, TOY, is_gone, records, scores, spinodal, start, toy_run, wait_for, workers_of

from benchmarks.execution import cluster

pytest.importorskip("distributed")


@contextmanager
def running_cluster(folder, workers, protocol):
    processes = []

    def launch(*arguments, **variables):
        command = [sys.executable, "-m", "dask", *map(str, arguments), "--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", str(folder / "scheduler.json")]
        environment = {**os.environ, "PYTHONPATH": str(ROOT), **variables}
        processes.append(subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL))
        return processes[-1]

    try:
        launch("scheduler", "--port", 0, "--protocol", protocol)
        wait_for(lambda: (folder / "scheduler.json").exists() and (folder / "scheduler.json").read_text().endswith("}"))
        for index in range(workers):
            options = ("--no-nanny", "--nthreads", 1, "--protocol", protocol)
            worker = launch("worker", *options, SPINODAL_CACHE=str(folder / f"cache{index}"))
            if ALL_CORES:
                os.sched_setaffinity(worker.pid, {ALL_CORES[index % len(ALL_CORES)]})
        yield json.loads((folder / "scheduler.json").read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("dask"), 2, "tcp") as (address, workers):
        with cluster.connect(address, "cpu") as venue:
            venue.client.wait_for_workers(2, timeout=60)
        yield address, workers


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_dask_s_tls_settings_are_honoured(tmp_path, monkeypatch):
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key.pem -out cert.pem"
    subprocess.run(request.split(), cwd=tmp_path, check=True, capture_output=True)
    files = {"CA_FILE": "cert.pem"}
    for role in ("SCHEDULER", "WORKER", "CLIENT"):
        files |= {f"{role}__CERT": "cert.pem", f"{role}__KEY": "key.pem"}
    for key, name in files.items():
        monkeypatch.setenv(f"DASK_DISTRIBUTED__COMM__TLS__{key}", str(tmp_path / name))
    with running_cluster(tmp_path, 1, "tls") as (address, _):
        command = start(*toy_run(tmp_path / "out", "--steps", 5, "--scheduler", address))
        output = command.communicate()[0]
    assert address.startswith("tls://") and command.returncode == 0, output
    assert [record.status for record in records(tmp_path / "out")] == ["ok"]


def test_workers_with_other_libraries_are_refused(dask, tmp_path, monkeypatch):
    ours = cluster.versions()
    monkeypatch.setattr(cluster, "versions", lambda: ours | {"jax": "0.0.1"})
    code, output = spinodal(*toy_run(tmp_path, "--steps", 5, "--scheduler", dask[0]))
    assert code == 2 and f"its jax is {ours['jax']}" in output and not records(tmp_path)


def test_stopping_the_command_stops_its_runs_on_the_cluster(dask, tmp_path):
    address, workers = dask
    command = start(*toy_run(tmp_path, "--seconds", 600, "--set", "pause=0.01", "--scheduler", address))
    (training,) = wait_for(lambda: [child for worker in workers for child in workers_of(worker)])
    command.kill()
    command.communicate()
    assert wait_for(lambda: is_gone(training), 30)


def test_a_lost_worker_s_run_is_retried_to_the_scores_of_a_local_run(dask, tmp_path):
    address, workers = dask
    method = tmp_path / "travelling.py"
    method.write_text(TOY.read_text().replace("0.99 *", "__import__('neighbour').KEEP *") + "\nimport neighbour\n")
    (tmp_path / "neighbour.py").write_text("KEEP = 0.9\n")
    suite = ("--steps", 200, "--set", "pause=0.005", "--set", "fault=nothing,nan")
    assert spinodal(*toy_run(tmp_path / "local", *suite, method=method))[0] == 0

    command = start(*toy_run(tmp_path / "cluster", *suite, "--scheduler", address, method=method))
    victim, (training,) = wait_for(lambda: next(((w, c) for w in workers if (c := workers_of(w))), None))
    victim.kill()
    output = command.communicate()[0]
    assert command.returncode == 0 and is_gone(training), output
    assert scores(tmp_path / "cluster") == scores(tmp_path / "local")
    assert sorted(record.status for record in records(tmp_path / "cluster")) == ["diverged", "ok"]
    assert output.count("started") == 2 and len(list(tmp_path.glob("cluster/runs/*/state.npz"))) == 2
