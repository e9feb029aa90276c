"""Files that are written whole or not at all, but for the answers to a stream.

Text goes to a temporary file with no name, so that a kill during the work leaves nothing behind.
At the end it is copied to a scratch file beside its destination, which is then renamed.
"""

import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile
from typing import TextIO

from ..runtime.errors import InputError, blamed_on, uninterrupted

_waiting = ContextVar[list[tuple[Path, TextIO]] | None]("waiting", default=None)


def check_outputs(outputs: Sequence[Path], inputs: Sequence[Path]) -> None:
    """Refuse, before any work, a file that cannot be written or that is one of the inputs."""
    places = [path.resolve() for path in outputs]
    for path, place in zip(outputs, places, strict=True):
        if places.count(place) > 1:
            raise InputError(f"{path} is named for two outputs. Give each its own file.")
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file to write.")
        if path.is_file() and any(_same(path, other) for other in inputs):
            raise InputError(f"{path} is also an input. Write to another file.")
        if str(path) != "-" and not _is_device(path):
            _try_writing(path, place.parent)
            check_replaceable(path)


def check_replaceable(path: Path) -> None:
    """Windows replaces no file that is read-only or open. Nor can an open one take its own name."""
    if sys.platform == "win32" and path.is_file():
        if not os.access(path, os.W_OK):
            raise InputError(f"{path} is read-only. Allow writing to it, or name another file.")
        try:
            path.resolve().rename(path.resolve())
        except PermissionError:
            raise InputError(f"{path} is open in another program. Close it there.") from None


def check_folder(folder: Path) -> None:
    """The same for a folder of results, which need not exist yet."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the results.")
    _try_writing(folder, folder if folder.exists() else folder.parent)


def _try_writing(path: Path, folder: Path) -> None:
    if not folder.is_dir():
        raise InputError(f"{path}: the folder {folder} does not exist. Create it first.")
    with suppress(FileNotFoundError):
        path.lstat()  # This raises for a name that the system cannot store.
    try:
        TemporaryFile(dir=folder).close()
    except OSError:
        raise InputError(f"{path}: nothing can be written in {folder}. Name another.") from None


def _is_device(path: Path) -> bool:
    return path.exists() and not path.is_file()


def _same(output: Path, source: Path) -> bool:
    if str(source) == "-":  # standard input may be redirected from a file
        return os.path.samestat(output.stat(), os.fstat(0))
    return source.exists() and output.samefile(source)


@contextmanager
def writing(path: Path | None, at_once: bool = False, live: bool = False) -> Iterator[TextIO]:
    """A UTF-8 text stream to `path`, or standard output.

    `at_once` exempts it from `together`. If `live`, the file itself is written, and grows.
    """
    if path is None or str(path) == "-":
        yield sys.stdout
    elif live or _is_device(path):  # A device or a pipe is written to, and never replaced.
        with blamed_on(path), path.open("w", encoding="utf-8", newline="") as device:
            yield device
    elif at_once or (waiting := _waiting.get()) is None:
        with together(), writing(path) as stream:
            yield stream
    else:
        with blamed_on(path):
            stream = _unnamed(path.resolve().parent)
            waiting.append((path, stream))
            yield stream
            stream.flush()


@contextmanager
def answering(path: Path | None, live: bool) -> Iterator[Callable[[str], None]]:
    """A function that writes and flushes. An older file stays until the first answer is made."""
    with ExitStack() as stack:
        opened = cache(lambda: stack.enter_context(writing(path, live=live)))

        def write(text: str) -> None:
            opened().write(text)
            opened().flush()

        yield write
        opened()


@contextmanager
def together() -> Iterator[None]:
    """No file that is written within takes its place until the whole block has succeeded."""
    files: list[tuple[Path, TextIO]] = []
    token = _waiting.set(files)
    try:
        yield
        _put_in_place(files)
    finally:
        _waiting.reset(token)
        for _, stream in files:
            with suppress(OSError):  # Closing repeats a write that has already failed.
                stream.close()


def _unnamed(folder: Path) -> TextIO:
    return TemporaryFile("w+", encoding="utf-8", errors="replace", newline="", dir=folder)


def _put_in_place(files: list[tuple[Path, TextIO]]) -> None:
    """All that can fail is tried before the first older file is replaced."""
    with uninterrupted(), ExitStack() as stack:
        moves: list[tuple[Path, Path, Path]] = []
        for path, stream in files:
            check_replaceable(path)  # It may have been opened during the work.
            place = path.resolve()
            scratch = place.with_name(f".bedlevel-{os.getpid()}-{len(moves)}.part")
            stack.callback(scratch.unlink, missing_ok=True)
            # An ordinary open obeys the umask, where tempfile would make a private file.
            with blamed_on(path), stream, scratch.open("wb") as copy:
                if place.exists():
                    shutil.copymode(place, scratch)
                stream.seek(0)
                shutil.copyfileobj(stream.buffer, copy)
            moves.append((scratch, place, path))
        for scratch, place, path in moves:
            try:
                scratch.replace(place)
            except OSError as error:
                raise OSError(error.errno, error.strerror, str(path)) from None
