"""`Workers.map` sends its function once, batches its items, and never waits for a dead worker."""

import operator
import os
import signal
import time
from collections import Counter
from concurrent.futures import BrokenExecutor
from functools import partial
from itertools import groupby
from multiprocessing.connection import Connection

import pytest

from bedlevel.app.runtime.errors import InputError
from bedlevel.app.runtime.workers import Workers


@pytest.fixture(scope="module")
def workers():
    with Workers(2) as shared:
        yield shared


class Counted:
    """Counts how often it is pickled and unpickled in each process."""

    dumps = loads = 0

    def __getstate__(self):
        Counted.dumps += 1
        return {"some": "state"}

    def __setstate__(self, state):
        Counted.loads += 1

    def __call__(self, _):
        return Counted.loads


def process(_):
    return os.getpid()


def identity(item):
    return item


def mark(folder, item):
    (folder / str(item)).touch()


def refuse(item):
    raise InputError(f"item {item}")


def die_while_sending(_):
    def half(pipe, message):
        os.write(pipe.fileno(), (1000).to_bytes(4, "big") + bytes(500))
        os.kill(os.getpid(), signal.SIGKILL)

    Connection.send = half


@pytest.mark.parametrize("count", [0, 1, 2, 18, 601, 100_000])
def test_one_result_for_each_item_in_order(workers, count):
    results = workers.map(operator.mul, range(count), range(count))
    assert list(results) == [k**2 for k in range(count)]


def test_one_job_or_one_item_runs_here(workers):
    assert set(Workers(1).map(process, range(3))) == {os.getpid()}
    assert list(workers.map(process, [0])) == [os.getpid()]
    assert os.getpid() not in workers.map(process, range(3))


def test_the_function_is_pickled_once_a_map_and_reaches_a_worker_once(workers):
    for maps in 1, 2:
        assert set(workers.map(Counted(), range(100))) == {1}
        assert Counted.dumps == maps


def test_a_changed_function_is_sent_again(workers):
    shared = [0]
    fn = partial(operator.getitem, shared)
    for shared[0] in range(3):
        assert list(workers.map(fn, [0] * 10)) == shared * 10


def test_interleaved_maps_keep_their_own_functions(workers):
    maps = (workers.map(partial(operator.mul, factor), range(50)) for factor in (2, 3))
    assert list(zip(*maps, strict=True)) == [(2 * k, 3 * k) for k in range(50)]


@pytest.mark.parametrize(("count", "sizes"), [(18, {1: 18}), (640, {20: 32}), (10_000, {250: 40})])
def test_items_are_batched(workers, count, sizes):
    """One list, given as every item, comes back as one copy for each task."""
    copies = list(workers.map(identity, [[]] * count))
    assert Counter(len(list(task)) for _, task in groupby(copies, id)) == sizes


@pytest.mark.parametrize(("count", "most"), [(40, 8), (100, 12)])
def test_results_do_not_pile_up(workers, tmp_path, count, most):
    results = workers.map(partial(mark, tmp_path), range(count))
    next(results)
    time.sleep(0.3)
    assert len(list(tmp_path.iterdir())) <= most
    assert len(list(results)) == count - 1


def test_an_exception_comes_back_and_the_workers_go_on(workers):
    with pytest.raises(InputError) as caught:
        list(workers.map(refuse, range(5)))
    assert str(caught.value) == "item 0"
    assert "in refuse" in caught.value.__notes__[0]
    assert list(workers.map(abs, [-1, -2])) == [1, 2]


@pytest.mark.skipif(os.name != "posix", reason="a pipe of Windows takes only whole messages")
def test_a_worker_killed_half_way_through_a_result():
    with pytest.raises(BrokenExecutor), Workers(2) as workers:
        list(workers.map(die_while_sending, range(20)))
