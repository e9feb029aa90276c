"""A real Dask scheduler and two worker processes on loopback give the local results."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest

from bedlevel.app.runtime.errors import InputError
from bedlevel.app.runtime.workers import Workers
from tests.app.program import ENTRY, refusal, succeed

pytestmark = pytest.mark.slow
distributed = pytest.importorskip("distributed")


@contextmanager
def dask(folder, count):
    """The scheduler's address, the processes of it and its workers, and a way to start another."""
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    loopback += ["--scheduler-file", folder / "s.json"]
    processes = []

    def start(role, *options, source=ENTRY.parent):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *loopback, *options]
        env = os.environ | {"PYTHONPATH": str(source)}
        processes.append(subprocess.Popen(command, cwd=folder, env=env, stderr=subprocess.DEVNULL))

    add_worker = partial(start, "worker", "--nthreads", "1", "--no-nanny")
    try:
        start("scheduler", "--port", "0")
        for _ in range(count):
            add_worker()
        with distributed.Client(scheduler_file=folder / "s.json", timeout=60) as client:
            client.wait_for_workers(count, timeout=60)
        yield json.loads((folder / "s.json").read_text())["address"], processes, add_worker
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The scheduler's address, and the workers' processes."""
    with dask(tmp_path_factory.mktemp("dask"), 2) as (address, processes, _):
        yield address, processes[1:]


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


def test_with_no_worker_left_it_says_so_and_checks_those_that_join(tmp_path, monkeypatch):
    other = tmp_path / "other"
    for folder in "fem", "learn", "select", "app":
        shutil.copytree(ENTRY.parent / folder, other / folder)
    shutil.copy(ENTRY, other)
    (other / "app" / "more.py").write_text("# another version")
    sources, said = [ENTRY.parent, other], []
    with (
        dask(tmp_path, 1) as (address, processes, add_worker),
        Workers(scheduler=address) as workers,
    ):

        def warn(message):
            said.append(message)
            add_worker(source=sources.pop(0))

        monkeypatch.setattr("bedlevel.app.runtime.cluster.warn", warn)
        processes[-1].kill()
        assert list(workers.map(abs, [-1, -2])) == [1, 2]
        processes[-1].kill()
        with pytest.raises(InputError, match="has another version of bedlevel"):
            next(workers.map(round, [1.2, 2.2]))
    assert said == [f"{address} has no worker left. Waiting for one to join."] * 2


def test_a_lost_scheduler_ends_the_wait(tmp_path):
    with dask(tmp_path, 1) as (address, processes, _), Workers(scheduler=address) as workers:
        results = workers.map(time.sleep, [0, 100])
        next(results)
        processes[0].kill()
        with pytest.raises(InputError, match="was lost"):
            next(results)


def test_no_scheduler_there(probe, monkeypatch):
    monkeypatch.setattr("bedlevel.app.runtime.cluster.WAIT", 0.3)
    with socket.socket() as unused:  # bound but not listening, so it is ours and it refuses
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        message = refusal("simulate", probe, "-n", 5, "--scheduler", address)
    assert "no Dask scheduler answers" in message
