"""The executor that spreads tasks over the cores or a cluster, and reports their progress."""

import hashlib
import math
import pickle
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from typing import Any, Self

from .cluster import Cluster
from .processes import Processes

QUIET_SECONDS = 3.0  # Lines of progress are this far apart, so a quick stage prints none.
TASKS_PER_JOB = 16  # With this many, workers idle only briefly while the last tasks end.
MAX_BATCH = 250  # More items in a task would save little, and delay progress and checkpoints.


def batches[Rows: Any](items: Rows, most: int) -> list[Rows]:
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
    """Maps over `jobs` processes, or within this one if there is one job or one item.

    With the address of a `scheduler`, it maps over that Dask cluster instead.
    """

    def __init__(self, jobs: int = 1, quiet: bool = False, scheduler: str | None = None) -> None:
        self._cluster = Cluster(scheduler) if scheduler else None
        self.jobs, self.quiet = self._cluster.threads if self._cluster else jobs, quiet
        self._processes = Processes(jobs)
        self._label: str | None = None

    def doing(self, label: str | None) -> Self:
        """Announce a stage, and report the progress of maps under its name. None is silence."""
        label = None if self.quiet else label
        if label and label != self._label:
            print(f"{label}...", file=sys.stderr)
        self._label = label
        return self

    def map[T](self, fn: Callable[..., T], *iterables: Iterable[Any], **_: Any) -> Iterator[T]:
        """One result for each item, lazily and in order.

        Bind large shared values into `fn`, which is sent once. The items should be small.
        """
        items = list(zip(*iterables, strict=True))
        parallel = (self.jobs > 1 or self._cluster) and len(items) > 1
        results = self._spread(fn, items) if parallel else (fn(*item) for item in items)
        progress = Progress(self._label or "", len(items) if self._label else 0)
        for done, result in enumerate(results, 1):
            progress.reached(done)
            yield result

    def _spread[T](self, fn: Callable[..., T], items: list[tuple[Any, ...]]) -> Iterator[T]:
        function = pickle.dumps(fn, pickle.HIGHEST_PROTOCOL)
        digest = hashlib.sha256(function).hexdigest()
        size = min(max(len(items) // (TASKS_PER_JOB * self.jobs), 1), MAX_BATCH)
        # Two tasks a job keep workers busy, and large results from piling up. Single items differ
        # more in duration, so four let the other workers go on past a slow one.
        most_pending = self.jobs * (4 if size == 1 else 2)
        if not self._cluster:
            self._processes.start(min(self.jobs, len(items)))
        executor = self._cluster or self._processes
        pending: deque[Any] = deque()
        for batch in batches(items, size):
            pending.append(executor.submit(digest, function, pickle.dumps(batch)))
            if len(pending) == most_pending:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()

    def __exit__(self, *_: object) -> None:
        (self._cluster or self._processes).close()
