"""Where a table comes from, as lines of text."""

import io
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from pathlib import Path

from ..runtime.errors import InputError, located
from .columns import Columns
from .workbook import Sheet

WORKBOOKS = (".xlsx", ".xlsm")
LONGEST_LINE = 1_000_000  # characters; a longer one comes in parts, so that it cannot fill memory


@dataclass(frozen=True)
class Source:
    """A table's file (- is standard input) or its columns, and what the user said of it.

    options  (option, value) for each that was typed and must fit a column
    """

    path: Path | Columns
    encoding: str = "utf-8-sig"
    decimal: str | None = None
    sheet: str | None = None
    options: tuple[tuple[str, str], ...] = ()

    @property
    def live(self) -> bool:
        return str(self.path) == "-"

    @property
    def name(self) -> str:
        return "standard input" if self.live else str(self.path)

    def has_more_lines(self, most: int) -> bool:
        """False where that cannot be told without reading the table."""
        if isinstance(self.path, Columns):
            return self.path.count > most
        if self.live or not self.path.is_file() or self.path.suffix.lower() in WORKBOOKS:
            return False
        with self.path.open("rb") as file:
            chunks = iter(partial(file.read, 1 << 20), b"")
            return any(lines > most for lines in accumulate(c.count(b"\n") for c in chunks))


@contextmanager
def open_lines(
    source: Source, needed: Collection[str] = (), usual_sheet: str | None = None
) -> Iterator[Iterable[str]]:
    """Errors within the block get the file's name."""
    with located(source.name):
        if isinstance(source.path, Columns):
            yield source.path
            return
        suffix = source.path.suffix.lower()
        if suffix in (".xls", ".xlsb", ".ods"):
            raise InputError(f"a {suffix} workbook cannot be read. Save it as .xlsx or CSV.")
        if suffix in WORKBOOKS:
            with source.path.open("rb") as file:
                yield Sheet(file, source.sheet, usual_sheet, needed)
            return
        raw = sys.stdin.buffer if source.live else source.path.open("rb")
        # A garbled byte on a live line spoils one cell, and must not end the stream.
        errors = "replace" if source.live else "strict"
        try:
            with io.TextIOWrapper(raw, source.encoding, errors, newline="") as lines:
                yield iter(partial(lines.readline, LONGEST_LINE), "")
        except UnicodeError:
            raise InputError(
                f"it is not {source.encoding.removesuffix('-sig')} text."
                " Name its encoding, as in --encoding cp1252 or --encoding utf-16."
            ) from None
