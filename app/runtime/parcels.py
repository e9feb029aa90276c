"""How a task travels to a worker. A large value that many tasks need is sent only once."""

import hashlib
import pickle
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import is_dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

LARGE = 50_000  # bytes
KEPT = 4  # shared values that outlast their map, in case the next one needs them


def unpack(blob: bytes) -> list[Any]:
    """The value in a list of one, by which `run` knows that it is ready."""
    return [pickle.loads(blob)]


@lru_cache(maxsize=2)
def _load(path: Path) -> list[Any]:
    return unpack(path.read_bytes())


def run(*parts: bytes | Path | list[Any]) -> Any:
    """In a worker: a function and its arguments, each as a pickle, a pickle's file or unpacked."""
    opened = (
        unpack(p) if isinstance(p, bytes) else _load(p) if isinstance(p, Path) else p for p in parts
    )
    fn, *arguments = (value for (value,) in opened)
    return fn(*arguments)


class Shelf:
    """`store(key, pickle)` puts a value where workers find it, and returns what stands for it."""

    def __init__(self, store: Callable[[str, bytes], Any]) -> None:
        self._store, self._stored = store, dict[str, tuple[Any, Any]]()

    def pack(self, tasks: list[tuple[Any, ...]]) -> Iterator[list[Any]]:
        """The parts of each task, for `run`."""
        for key in list(self._stored)[:-KEPT]:
            if isinstance(old := self._stored.pop(key)[1], Path):
                old.unlink()
        uses, shared = Counter(id(value) for task in tasks for value in task), dict[int, Any]()
        for task in tasks:
            for value in task:
                if uses[id(value)] > 1 and id(value) not in shared:
                    shared[id(value)] = self._share(value)
            yield [shared.get(id(value)) or pickle.dumps(value, -1) for value in task]

    def _share(self, value: Any) -> Any:
        """Our dataclasses do not change, so one that has been stored is not pickled again."""
        key, blob = next((k for k, (v, _) in self._stored.items() if v is value), None), b""
        if key is None:
            if len(blob := pickle.dumps(value, -1)) < LARGE:
                return blob
            key = f"shared-{hashlib.sha1(blob).hexdigest()}"
        handle = self._stored.pop(key)[1] if key in self._stored else self._store(key, blob)
        self._stored[key] = value if is_dataclass(value) else self, handle  # the newest is last
        return handle
