"""Tasks on a Dask cluster. The only import of Dask."""

import logging
import os
import pickle
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import Any

from .errors import InputError, warn
from .extras import require
from .processes import run_task
from .version import source_digest

WAIT = 10  # s. A live scheduler or worker answers sooner, and a wrong address is soon reported.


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
        try:
            self.client: Any = Client(address, timeout=WAIT, set_as_default=False)
        except (OSError, ValueError):
            raise InputError(
                f"no Dask scheduler answers at {address}. Give its address, as tcp://host:8786."
            ) from None
        try:
            self._check_workers()
        except BaseException:
            self.close()
            raise
        self.threads: int = sum(self.client.nthreads().values())

    def _check_workers(self) -> None:
        remedy = "Install this version of bedlevel on the scheduler and on every worker."
        try:
            self.client.wait_for_workers(1, timeout=WAIT)
            settings = self.client.run(_setting)
        except TimeoutError:
            raise InputError(f"{self.address} has no workers. Start some.") from None
        except ImportError:
            raise InputError(f"a worker of {self.address} lacks bedlevel. {remedy}") from None
        for worker, (digest, single) in settings.items():
            if digest != source_digest():
                raise InputError(f"the worker {worker} has another version of bedlevel. {remedy}")
            if not single:
                warn(f"set OMP_NUM_THREADS=1 for {worker}, or its last digits may differ.")

    def submit(self, digest: str, function: bytes, items: bytes) -> "Task":
        """Unpickling the function is a task too, so Dask can repeat it if a worker dies."""
        if digest != self._digest:
            self._function = self.client.submit(pickle.loads, function, pure=False)
            self._digest = digest
        return Task(self.client.submit(run_task, self._function, items, pure=False), self.address)

    def close(self) -> None:
        self.client.close()


@dataclass(frozen=True)
class Task:
    future: Any
    address: str

    def result(self) -> Any:
        from distributed import KilledWorker

        try:
            return self.future.result()
        except KilledWorker:
            raise InputError(
                f"one task killed several workers of {self.address}. Give each more memory."
            ) from None
        except (CancelledError, OSError):
            raise InputError(f"the scheduler {self.address} was lost. Run this again.") from None
