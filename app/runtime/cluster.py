"""Tasks on a Dask cluster. The only import of Dask."""

import logging
import os
import pickle
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from .errors import InputError, warn
from .extras import require
from .processes import run_task
from .version import source_digest

WAIT = 10  # s. A live scheduler or worker answers sooner, and a wrong address is soon reported.
POLL = 2  # s. While a result is awaited, the workers are counted this often.


def _setting() -> tuple[str, bool]:
    """In a worker: its version of the source, and whether its BLAS has a single thread."""
    threads = os.environ.get("OPENBLAS_NUM_THREADS") or os.environ.get("OMP_NUM_THREADS")
    return source_digest(), threads == "1"


class Cluster:
    def __init__(self, address: str) -> None:
        require("distributed", "--scheduler")
        import dask
        from distributed import Client

        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        # Dask would warn of a large function, which is sent only once.
        dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"})
        self.address = address
        self._digest: str | None = None  # of the function that the cluster holds
        self._checked: set[str] = set()  # the workers that are known to have our version
        self._waiting = False
        try:
            self.client: Any = Client(address, timeout=WAIT, set_as_default=False)
        except OSError, ValueError:
            raise InputError(
                f"no Dask scheduler answers at {address}. Give its address, as tcp://host:8786."
            ) from None
        try:
            try:
                self.client.wait_for_workers(1, timeout=WAIT)
            except TimeoutError:
                raise InputError(f"{address} has no workers. Start some.") from None
            self.check_workers()
        except BaseException:
            self.close()
            raise
        self.threads: int = sum(self.client.nthreads().values())

    def check_workers(self) -> None:
        """Refuse a new worker that has another version, and say when none is left."""
        present = set(self.client.nthreads())
        if not present and not self._waiting:
            warn(f"{self.address} has no worker left. Waiting for one to join.")
        self._waiting = not present
        if not (new := sorted(present - self._checked)):
            return
        remedy = "Install this version of bedlevel on the scheduler and on every worker."
        for worker, setting in self.client.run(_setting, workers=new, on_error="return").items():
            if isinstance(setting, OSError):  # It has just died.
                continue
            if isinstance(setting, ImportError):
                raise InputError(f"the worker {worker} lacks bedlevel. {remedy}")
            if isinstance(setting, Exception) or setting[0] != source_digest():
                raise InputError(f"the worker {worker} has another version of bedlevel. {remedy}")
            if not setting[1]:
                warn(f"set OMP_NUM_THREADS=1 for {worker}, or its last digits may differ.")
            self._checked.add(worker)

    def submit(self, digest: str, function: bytes, items: bytes) -> Task:
        """Unpickling the function is a task too, so Dask can repeat it if a worker dies."""
        if digest != self._digest:
            self._function = self.client.submit(pickle.loads, function, pure=False)
            self._digest = digest
        return Task(self.client.submit(run_task, self._function, items, pure=False), self)

    def close(self) -> None:
        self.client.close()


@dataclass(frozen=True)
class Task:
    future: Any
    cluster: Cluster

    def result(self) -> Any:
        """No result is used before every worker that could have made it has been checked."""
        from distributed import KilledWorker

        address, done = self.cluster.address, False
        try:
            while not done:
                with suppress(TimeoutError):
                    self.future.exception(timeout=POLL)  # This waits for the task.
                done = self.future.done()
                self.cluster.check_workers()
            return self.future.result()
        except KilledWorker:
            raise InputError(
                f"one task killed several workers of {address}. Give each more memory."
            ) from None
        except CancelledError, OSError:
            raise InputError(f"the scheduler {address} was lost. Run this again.") from None
