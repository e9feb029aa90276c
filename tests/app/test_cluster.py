"""A real Dask scheduler and two worker processes on loopback give the local results."""

import json
import os
import socket
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pytest

from bedlevel.app.runtime.workers import Workers
from tests.app.program import ENTRY, refusal, succeed

pytestmark = pytest.mark.slow
distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The scheduler's address, and the workers' processes."""
    folder, loopback = tmp_path_factory.mktemp("dask"), ["--host", "127.0.0.1", "--no-dashboard"]
    loopback += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", folder / "s.json"]
    environment = os.environ | {"PYTHONPATH": str(ENTRY.parent)}

    def start(role, *options):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *loopback, *options]
        return subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL)

    processes = [start("scheduler", "--port", "0")]
    processes += [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
    try:
        with distributed.Client(scheduler_file=folder / "s.json", timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        yield json.loads((folder / "s.json").read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_simulate(cluster, probe):
    command = "simulate", probe, "-n", 2600
    assert succeed(*command, "--scheduler", cluster[0]) == succeed(*command)


def test_select(cluster, probe, tmp_path):
    for name, options in ("here", []), ("there", ["--scheduler", cluster[0]]):
        succeed("select", probe, "--search", "sbs", "--size", 5, "-o", tmp_path / name, *options)
    assert (tmp_path / "here/curve.csv").read_text() == (tmp_path / "there/curve.csv").read_text()


def test_a_large_array_is_sent_once(cluster, monkeypatch):
    large, sent = np.arange(100_000.0), []
    submit = distributed.Client.submit

    def counting(self, fn, *parts, **options):
        sent.extend(len(part) for part in parts if isinstance(part, bytes))
        return submit(self, fn, *parts, **options)

    monkeypatch.setattr(distributed.Client, "submit", counting)
    with Workers(scheduler=cluster[0]) as workers:
        for _ in range(2):
            assert list(workers.map(partial(np.take, large), range(20))) == list(range(20))
    assert large.nbytes < sum(sent) < 1.1 * large.nbytes


def slowly(item):
    time.sleep(0.005)
    return item, os.getpid()


def test_batches_reach_both_workers_and_return_in_order(cluster):
    items = [(len, str(k)) for k in range(600)]  # Dask would take a bare one for a task.
    with Workers(scheduler=cluster[0]) as workers:
        results = list(workers.map(slowly, items))
    assert [item for item, _ in results] == items
    assert {pid for _, pid in results} == {worker.pid for worker in cluster[1]}


def test_train_while_a_worker_is_killed(cluster, probe, model, tmp_path):
    address, workers = cluster
    command = [sys.executable, ENTRY, "train", probe, "-o", tmp_path / "m.json"]
    with subprocess.Popen([*command, "--scheduler", address], stderr=subprocess.PIPE) as run:
        assert any(b"training the networks" in line for line in run.stderr)
        time.sleep(0.3)
        workers[0].kill()
        assert run.poll() is None
        assert b"Traceback" not in run.stderr.read()
    assert (tmp_path / "m.json").read_bytes() == model.read_bytes()


def test_no_scheduler_there(probe, monkeypatch):
    monkeypatch.setattr("bedlevel.app.runtime.cluster.WAIT", 0.3)
    with socket.socket() as unused:  # bound but not listening, so it is ours and it refuses
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        message = refusal("simulate", probe, "-n", 5, "--scheduler", address)
    assert "no Dask scheduler answers" in message
