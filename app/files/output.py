"""Files that are written whole or not at all."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from ..errors import InputError


def check_outputs(outputs: list[Path], inputs: list[Path]) -> None:
    """Refuse, before any work, an output that has no folder or that is one of the inputs."""
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise InputError(f"{outputs[0]} is named for two outputs. Give each its own file.")
    for path in outputs:
        if not path.parent.is_dir():
            raise InputError(f"{path}: the folder {path.parent} does not exist. Create it first.")
        if path.is_file() and any(_same(path, other) for other in inputs):
            raise InputError(f"{path} is also an input. Write to another file.")


def make_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the results.")
    folder.mkdir(exist_ok=True)


def _same(output: Path, source: Path) -> bool:
    if str(source) == "-":  # standard input may be redirected from a file
        return os.path.samestat(output.stat(), os.fstat(0))
    return source.exists() and output.samefile(source)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch file that takes the place of `path` if the block succeeds."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    if path.exists() and not path.is_file():  # a device or a pipe must stay what it is
        yield path
        return
    path = path.resolve()
    scratch = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        yield scratch
        if path.exists():
            shutil.copymode(path, scratch)
        scratch.replace(path)
    except OSError as error:
        if error.filename in (None, str(scratch)):
            error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def writing(path: Path | None) -> Iterator[TextIO]:
    """A UTF-8 text stream to `path`, or standard output."""
    if path is None or str(path) == "-":
        yield sys.stdout
        return
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as stream:
        yield stream
