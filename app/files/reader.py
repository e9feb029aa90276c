"""The one reader of tables: blocks of rows, from a file as people really save it."""

import csv
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, compress, groupby, islice

import numpy as np
from numpy.typing import NDArray

from ...learn.arrays import Floats
from ..runtime.errors import InputError, NoRows
from ..runtime.limits import MAX_CASES, MAX_CELLS, MAX_COLUMNS
from .columns import FIRST_LINE, Columns
from .numbers import SWAP_MARKS, decimal_mark, is_number, parse_rows
from .source import LONGEST_LINE, Source

Texts = NDArray[np.object_]

TITLE_LINES = 100  # A title is rarely this long, so the search for the header ends here.
BLOCK_CELLS = 200_000  # Such a block is long enough for NumPy's speed, and takes little memory.
OVERFLOW = 1e15  # instruments write such values, as 9.9e37, for no reading


@dataclass(frozen=True)
class Block:
    """Consecutive rows.

    lines   each row's line in the file
    values  (N, K)  the wanted columns; NaN where a cell holds no number
    cells   (N, W)  the text under the header. That of a cell which gave a value may be left out
    faults  for each row, why it could not be read at all, or ""
    """

    lines: list[int]
    values: Floats
    cells: Texts
    faults: list[str]

    def take(self, kept: list[bool]) -> Block:
        if all(kept):
            return self
        lines, faults = list(compress(self.lines, kept)), list(compress(self.faults, kept))
        return Block(lines, self.values[kept], self.cells[kept], faults)


class Table(ABC):
    """A header, then blocks of rows: one row each if `live`, so that none waits.

    Each kind of table finds its header, knows its filler rows, and sets `columns`, the positions
    of the numbers it wants. `usual_mark` settles commas that the table itself leaves open.
    """

    def __init__(
        self, lines: Iterable[str], live: bool, mark: str | None, usual_mark: str | None = None
    ) -> None:
        self.live, self.mark, self._usual_mark = live, mark, usual_mark
        self.characters = 0  # read so far
        self.columns: list[int] = []
        self._lines, self._started = self._counted(lines), False
        self._awkward: list[int] = []  # those of `columns` that last held more than plain numbers
        self._opening: list[str] = []
        self._given = lines if isinstance(lines, Columns) else None
        if self._given:  # Its first rows are a sample of the same length as a file's.
            self._line, self.header, self._delimiter = 0, self._given.header, ","
            self._opening, self.mark = list(islice(lines, TITLE_LINES - 1)), "."
        else:
            self._line, self.header, self._delimiter = self._find_header(self._opening_records())
        self._lines = chain(self._opening[self._line :], self._lines)
        if len(self.header) > MAX_COLUMNS:
            raise _too_wide()

    @abstractmethod
    def _find_header(self, records: Iterator[tuple[int, str]]) -> tuple[int, list[str], str]:
        """The header's line, its cells and the delimiter."""

    @abstractmethod
    def _is_filler(self, cells: list[str]) -> bool:
        """Whether the row is no data, but such as units or a repeat of the header."""

    def _counted(self, lines: Iterable[str]) -> Iterator[str]:
        for line in lines:
            if len(line) >= LONGEST_LINE and "\0" not in line and not (self.live and self._started):
                raise _too_wide()
            self.characters += len(line)
            yield line

    def _opening_records(self) -> Iterator[tuple[int, str]]:
        """Each record's last line and its text. A quoted heading may hold line breaks."""
        for line in islice(self._lines, TITLE_LINES):
            if "\0" in line and not (self.live and self._opening):
                raise InputError("it is not UTF-8 text. Save it as CSV, or give --encoding utf-16.")
            start = len(self._opening)
            self._opening.append(line)
            opens = (d for d in ",;\t|" if split_cells(line, d)[-1].endswith(("\n", "\r")))
            if line.count('"') % 2 and not line[0].isdigit() and next(opens, None):
                for more in islice(self._lines, 3 * MAX_COLUMNS):
                    self._opening.append(more)
                    if more.count('"') % 2:
                        break
            yield len(self._opening), "".join(self._opening[start:])
        if not "".join(self._opening).strip():
            raise NoRows("the file is empty. It needs a header and at least one row.")

    def blocks(self) -> Iterator[Block]:
        size = 1 if self.live else max(BLOCK_CELLS // len(self.header), 1)
        if given := self._given:
            yield from (self._given_block(given, k, k + size) for k in range(0, given.count, size))
            return
        # The first block is short, because it goes the slow way to learn the spelling.
        while lines := list(islice(self._lines, size if self._started else min(size, 1000))):
            if block := self._plain_block(lines) or self._careful_block(lines):
                yield block
        if not self._started:
            raise NoRows("it has a header but no rows. Add at least one.")

    def _given_block(self, given: Columns, start: int, stop: int) -> Block:
        """Numbers are taken as they are."""
        rows = slice(start, stop)
        lines = list(range(FIRST_LINE, FIRST_LINE + given.count)[rows])
        values = np.full((len(lines), len(self.header)), np.nan)
        cells = np.full(values.shape, "", object)
        plain = set(filter(given.is_numeric, self.columns))
        for k in range(len(self.header)):
            if k in plain:
                values[:, k] = given.arrays[k][rows]
            else:
                cells[:, k] = given.texts(k, rows)
        if worded := [k for k in self.columns if k not in plain]:
            values[:, worded] = self._numbers(cells[:, worded], worded, lines)
        values[~(np.abs(values) < OVERFLOW)] = np.nan
        return Block(lines, values.take(self.columns, axis=1), cells, [""] * len(lines))

    def _plain_block(self, lines: list[str]) -> Block | None:
        """The rows at NumPy's own speed, or None if any of them needs care."""
        plain, text = set(self.columns).difference(self._awkward), "".join(lines)
        if self.live or not (self._started and plain and text.strip()):
            return None
        if '"' in text and (text.count('"') % 2 or self._delimiter + ' "' in text):
            return None
        swap = SWAP_MARKS if self.mark == "," else {}
        runs = [list(run) for _, run in groupby(range(len(self.header)), plain.__contains__)]
        try:
            records = np.loadtxt(
                text.translate(swap).splitlines() if swap else lines,
                [("", float if run[0] in plain else object, (len(run),)) for run in runs],
                delimiter=None if self._delimiter == " " else self._delimiter.translate(swap),
                comments=None,
                quotechar='"',
                ndmin=1,
            )
        except ValueError:
            return None
        if len(records) != len(lines):
            return None
        values = np.empty((len(lines), len(self.header)))
        cells = np.empty(values.shape, object)
        for k, run in enumerate(runs):
            (values if run[0] in plain else cells)[:, run[0] : run[-1] + 1] = records[f"f{k}"]
            for column in run if swap and run[0] not in plain else ():
                cells[:, column] = [cell.translate(swap) for cell in cells[:, column]]
        numbers = list(range(self._line + 1, self._line + 1 + len(lines)))
        self._line += len(lines)
        if awkward := self._awkward:
            values[:, awkward] = self._numbers(cells[:, awkward], awkward, numbers)
        values = values.take(self.columns, axis=1)
        bad = ~(np.abs(values) < OVERFLOW)
        for row, k in np.argwhere(bad).tolist() if bad.any() else ():
            if self.columns[k] in plain:
                cells[row, self.columns[k]] = f"{values[row, k]:g}".replace("nan", "NaN")
        values[bad] = np.nan
        return Block(numbers, values, cells, [""] * len(lines))

    def _careful_block(self, lines: list[str]) -> Block | None:
        width, numbers, rows, faults = len(self.header), [], [], []
        needed = max(k + 1 for k, heading in enumerate(self.header) if heading.strip())
        for number, row in self._records(lines):
            if not self._is_filler(row):
                self._started = True
                sound = len(row) >= needed and not "".join(row[width:]).strip()
                fault = f"line {number} has {len(row)} cells under {width} headings"
                numbers.append(number)
                faults.append("" if sound else fault)
                rows.append(row if len(row) == width else (row + [""] * width)[:width])
        if not rows:
            return None
        cells = np.array(rows, object)
        wanted = cells[:, self.columns]
        wanted[list(map(bool, faults))] = ""
        values = self._numbers(wanted, self.columns, numbers)
        values[~(np.abs(values) < OVERFLOW)] = np.nan
        return Block(numbers, values, cells, faults)

    def _records(self, lines: list[str]) -> Iterator[tuple[int, list[str]]]:
        """(line, cells). In a file a quoted cell may run on, even beyond `lines`."""
        before, delimiter, start = self._line, self._delimiter, 1
        self._line += len(lines)
        if self.live:  # a stray quote must not swallow the lines that follow it
            yield self._line, split_cells(lines[0], delimiter)
            return
        more: Iterable[str] = chain(lines, self._lines)
        more = map(str.strip, more) if delimiter == " " else more
        reader = csv.reader(more, delimiter=delimiter, skipinitialspace=True)
        try:
            while reader.line_num < len(lines):
                cells = next(reader)
                if reader.line_num > start and any(map(self._holds_rows, cells)):
                    raise csv.Error
                yield before + start, cells
                start = reader.line_num + 1
        except csv.Error:
            raise InputError(f"line {before + start} opens a quote and never closes it.") from None
        self._line = before + reader.line_num

    def _holds_rows(self, cell: str) -> bool:
        rows = (line.split(self._delimiter) for line in cell.splitlines()[1:])
        return any(len(row) >= len(self.header) and any(map(is_number, row)) for row in rows)

    def _numbers(self, cells: Texts, columns: list[int], lines: list[int]) -> Floats:
        flat = cells.ravel().tolist()
        self.mark = self.mark or decimal_mark(islice(filter(None, flat), 5000))
        if self.mark is None and "," in "".join(flat):
            # Semicolons between the cells cast doubt on a decimal point.
            usual = None if (self._usual_mark, self._delimiter) == (".", ";") else self._usual_mark
            commas = {cell for cell in flat if "," in cell and is_number(cell)}
            self.mark = decimal_mark(commas) or (usual if commas else None)
        values, awkward = parse_rows(flat, lines, self.mark)
        self._awkward = [columns[k] for k in awkward]
        return values


def split_cells(line: str, delimiter: str) -> list[str]:
    line = line.strip() if delimiter == " " else line
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return [line]


def split_header(line: str, delimiter: str) -> list[str]:
    return split_cells(line.strip(" \r\n").removeprefix("#"), delimiter)


def is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("#") and len(cells) <= 3


class Limit:
    """Counts the rows of a table that is held whole, and refuses too many.

    Lines are counted many times faster than they are read, so a huge file is refused at once.
    """

    def __init__(self, source: Source, width: int, cases: bool = False) -> None:
        self._most, name, self.rows = MAX_CELLS // max(width, 1), f"{MAX_CELLS:,} cells", 0
        if cases and self._most > MAX_CASES:
            self._most, name = MAX_CASES, f"{MAX_CASES:,} cases"
        self._refusal = f"it has more than the limit of {name}. Split it."
        if source.has_more_lines(self._most + TITLE_LINES):
            raise InputError(self._refusal)

    def count(self, rows: int) -> None:
        self.rows += rows
        if self.rows > self._most:
            raise InputError(self._refusal)


def _too_wide() -> InputError:
    return InputError(f"it has more than the limit of {MAX_COLUMNS:,} columns. Remove some.")
