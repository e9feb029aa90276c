"""How bad input is reported, and how interruptions are held off."""

import errno
import os
import signal
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches

WARNING = "warning: "  # the start of a warning's line on standard error

# A caller from Python takes the warnings here, so that they are not printed.
listener = ContextVar[Callable[[str], None] | None]("listener", default=None)


class InputError(Exception):
    """Bad input. The message gives the place, the cause and the remedy."""


class NoRows(InputError):
    """A table is empty, or has only its header."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put the name of a file in front of any InputError raised within."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}") from None


@contextmanager
def blamed_on(path: object) -> Iterator[None]:
    """Name the file in an OSError that names none, as that of a full disk."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename or str(path)
        raise


def explained(error: Exception) -> str:
    """The one line that tells the user of bad input, or of a file that fails."""
    text = str(error)
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        absent = isinstance(error, FileNotFoundError)  # Windows has several wordings for it.
        cause = os.strerror(errno.ENOENT) if absent else error.strerror or error
        text = f"{place}{cause}. Check the path and the disk."
    return " ".join(text.splitlines())


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Ctrl-C and SIGTERM wait until the block ends. New threads and processes inherit that."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def nearest(word: str, choices: Iterable[str]) -> str | None:
    return next(iter(get_close_matches(word, sorted(choices), n=1)), None)


def suggestion(word: str, choices: Collection[str]) -> str:
    """A remedy that names the nearest choice, or all of them if none is near."""
    near = nearest(word, choices)
    return f"Did you mean {near}?" if near else f"Choose from {', '.join(choices)}."


def warn(message: str) -> None:
    if listen := listener.get():
        listen(message)
    else:
        print(WARNING + message, file=sys.stderr)
