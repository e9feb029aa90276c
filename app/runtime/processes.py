"""Tasks on local worker processes, each at the end of a pipe of its own.

The workers of a ProcessPoolExecutor share one pipe, so it waits for ever if one of them is killed
half-way through sending a result. A pipe of its own closes with the worker, which ends the wait.
"""

import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing import get_context, parent_process, resource_tracker
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from queue import LifoQueue
from typing import Any

from .allocator import keep_freed_memory
from .errors import uninterrupted


def run_task(fn: Callable[..., Any], items: bytes) -> list[Any]:
    """In a worker: the result of `fn` for each of a pickled list of argument tuples."""
    keep_freed_memory()
    return [fn(*arguments) for arguments in pickle.loads(items)]


class Processes:
    def __init__(self, jobs: int) -> None:
        self._threads = ThreadPoolExecutor(jobs)  # Each waits for the answer of one worker.
        self._workers: list[BaseProcess] = []
        # The pipe of each idle worker, and the digest of the function that the worker holds.
        self._idle = LifoQueue[tuple[Connection, str | None]]()

    def start(self, count: int) -> None:
        """Start workers until there are `count`."""
        if sys.platform != "win32":  # Started with the first worker, this would unblock signals.
            resource_tracker.ensure_running()
        spawn = get_context("spawn")
        while len(self._workers) < count:
            ours, theirs = spawn.Pipe()
            worker = spawn.Process(target=_serve, args=(theirs,), daemon=True)
            with theirs, uninterrupted():  # Ctrl-C in a half-started worker prints a traceback.
                worker.start()
                self._workers.append(worker)
            self._idle.put((ours, None))

    def submit(self, digest: str, function: bytes, items: bytes) -> Future[list[Any]]:
        with uninterrupted():  # A thread that starts here leaves all signals to the main thread.
            return self._threads.submit(self._ask, digest, function, items)

    def _ask(self, digest: str, function: bytes, items: bytes) -> list[Any]:
        pipe, held = self._idle.get()
        try:
            pipe.send_bytes(b"" if digest == held else function)
            pipe.send_bytes(items)
            answer: list[Any] | Exception = pipe.recv()
            held = None if isinstance(answer, Exception) else digest
        except EOFError, OSError:
            raise BrokenExecutor("a worker was killed") from None
        finally:
            self._idle.put((pipe, held))
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        for worker in self._workers:
            worker.kill()
            worker.join()
        self._threads.shutdown(cancel_futures=True)


def _serve(pipe: Connection) -> None:
    """In a worker: answer each task with its results or its exception, and ignore Ctrl-C."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):  # The parent has gone.
        while True:
            function, items = pipe.recv_bytes(), pipe.recv_bytes()
            try:
                if function:
                    fn = pickle.loads(function)
                pipe.send(run_task(fn, items))
            except Exception as error:
                error.add_note(f"In a worker:\n{traceback.format_exc()}")
                pipe.send(error)


def _end_with_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(1)
