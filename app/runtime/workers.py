"""The executor that spreads tasks over the cores or a cluster, and reports their progress."""

import math
import multiprocessing
import os
import shutil
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self, TypeVar

from . import parcels
from .cluster import Cluster
from .errors import blamed_on, uninterrupted

T = TypeVar("T")
Rows = TypeVar("Rows", bound=Any)
QUIET_SECONDS = 3.0  # between two lines of progress


def batches(items: Rows, most: int) -> list[Rows]:
    """Consecutive parts of a list or an array, of nearly equal lengths up to `most`."""
    count = math.ceil(len(items) / most)
    return [items[k * len(items) // count : (k + 1) * len(items) // count] for k in range(count)]


class Progress:
    """Prints the share done and the time left to standard error, now and then."""

    def __init__(self, label: str, total: float) -> None:
        self.label, self.total = label, total
        self.started = self.printed = time.monotonic()

    def reached(self, done: float) -> None:
        now = time.monotonic()
        if now - self.printed > QUIET_SECONDS and 0 < done < self.total:
            left = (now - self.started) * (self.total / done - 1)
            share = done / self.total
            print(f"{self.label}: {share:.0%}, about {left:.0f} s left", file=sys.stderr)
            self.printed = now


class Workers(Executor):
    """Maps over `jobs` processes, or within this one if there is one job or one task.

    With the address of a `scheduler`, it maps over that Dask cluster instead.
    """

    def __init__(self, jobs: int = 1, quiet: bool = False, scheduler: str | None = None) -> None:
        self._cluster = Cluster(scheduler) if scheduler else None
        self.jobs, self.quiet = self._cluster.threads if self._cluster else jobs, quiet
        self._shelf = parcels.Shelf(self._cluster.store if self._cluster else self._store)
        self._label: str | None = None
        self._pool: ProcessPoolExecutor | None = None

    def doing(self, label: str | None) -> Self:
        """Announce a stage, and report the progress of maps under its name. None is silence."""
        label = None if self.quiet else label
        if label and label != self._label:
            print(f"{label}...", file=sys.stderr)
        self._label = label
        return self

    def map(self, fn: Callable[..., T], *iterables: Iterable[Any], **_: Any) -> Iterator[T]:
        tasks = list(zip(*iterables, strict=True))
        parallel = (self.jobs > 1 or self._cluster) and len(tasks) > 1
        results = self._spread(fn, tasks) if parallel else (fn(*task) for task in tasks)
        progress = Progress(self._label or "", len(tasks) if self._label else 0)
        for done, result in enumerate(results, 1):
            progress.reached(done)
            yield result

    def _spread(self, fn: Callable[..., T], tasks: list[tuple[Any, ...]]) -> Iterator[T]:
        """Results in order, with few enough tasks under way that they cannot pile up."""
        pending: deque[Any] = deque()
        for parts in self._shelf.pack([(fn, *task) for task in tasks]):
            executor = self._cluster or self._processes
            with uninterrupted():  # a worker may be born here, and must not die half started
                pending.append(executor.submit(parcels.run, *parts))
            if len(pending) > 4 * self.jobs:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    @cached_property
    def _folder(self) -> TemporaryDirectory[str]:
        return TemporaryDirectory(prefix="bedlevel-")

    def _store(self, key: str, blob: bytes) -> Path:
        with blamed_on(path := Path(self._folder.name, key)):
            path.write_bytes(blob)
        return path

    @property
    def _processes(self) -> ProcessPoolExecutor:
        if self._pool is None:
            spawn = multiprocessing.get_context("spawn")
            self._pool = ProcessPoolExecutor(self.jobs, spawn, _obey, (self._folder.name,))
        return self._pool

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if self._cluster:
            self._cluster.close()
        if self._pool is not None:
            if failure:
                for child in multiprocessing.active_children():
                    child.kill()
                # Or the pool would wait for ever for the rest of a result that was being sent.
                self._pool._result_queue._writer.close()  # type: ignore[attr-defined]
            self._pool.shutdown(cancel_futures=True)
            self._folder.cleanup()


def _obey(folder: str) -> None:
    """In a worker: leave Ctrl-C to the parent, and clear up and end if the parent is killed."""

    def leave(*_: object) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(1)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            leave()

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, leave)
    threading.Thread(target=watch, daemon=True).start()
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
