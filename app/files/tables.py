"""The one reader of tables: columns by name, from a file as people really save it."""

import csv
import io
import re
import sys
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np

from ...fem.arrays import Floats
from ..errors import InputError, located, nearest
from .numbers import decimal_mark, parse_number

DELIMITERS = ",;\t| "
TITLE_LINES = 100  # the header is looked for in this many lines
BLOCK_CELLS = 200_000
OVERFLOW = 1e15  # instruments write such values, as 9.9e37, for no reading
MAX_COLUMNS = 10_000
MAX_CELLS = 100_000_000

_UNIT = re.compile(r"[\[(]([^\[(]{0,30})[\])]$")
_SI_UNIT = re.compile(r"v|volts?|m|met(er|re)s?|s/m|(ohm|ω).?m.?[2²]|-|unit|text|", re.IGNORECASE)
_OTHER_UNIT = re.compile(r"[muµμk]V|[cm]m|in|ft|[muµμd]?S/c?m|(ohm|ω).?cm.?[2²]", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    """A table's file (- is standard input), and what the user said of its spelling."""

    path: Path
    encoding: str = "utf-8-sig"
    decimal: str | None = None

    @property
    def live(self) -> bool:
        return str(self.path) == "-"


@dataclass(frozen=True)
class Block:
    """Consecutive rows.

    lines   each row's line in the file
    values  (N, K)  the wanted columns; NaN where a cell holds no number
    cells   each row's text, under the header
    faults  for each row, why it could not be read at all, or ""
    """

    lines: list[int]
    values: Floats
    cells: list[list[str]]
    faults: list[str]


class Table:
    """A header, then blocks of rows: one row each from standard input, so that none waits.

    `names` are the `required` columns, then the `optional` ones that are there. `others` are the
    positions of all further columns that have a heading.
    """

    def __init__(
        self, lines: Iterable[str], source: Source, required: Sequence[str], optional: Sequence[str]
    ) -> None:
        self._source, self._mark = source, source.decimal
        self._lines, self._line = self._counted(lines), 0
        self.characters = 0  # read so far
        self.header, self._delimiter = self._find_header(required)
        if len(self.header) > MAX_COLUMNS:
            raise InputError(f"it has more than the limit of {MAX_COLUMNS:,} columns. Remove some.")
        self.keys = [_key(cell) for cell in self.header]
        position, counts = {key: k for k, key in enumerate(self.keys)}, Counter(self.keys)
        self.names = [*required, *(name for name in optional if name in position)]
        if missing := [name for name in required if name not in position]:
            more = f", and {len(missing) - 1} more" if missing[1:] else ""
            near = nearest(missing[0], set(self.keys) - {*required, *optional})
            remedy = "Check that the table belongs to this probe."
            remedy = f"Is {near} a misspelling?" if near and len(missing) < 4 else remedy
            raise InputError(f"the column {missing[0]} is missing{more}. {remedy}")
        for name in self.names:
            if counts[name] > 1:
                places = [str(k + 1) for k, key in enumerate(self.keys) if key == name]
                raise InputError(f"{name} heads columns {' and '.join(places)}. Keep one of them.")
            _check_unit(name, _split(self.header[position[name]])[1])
        self.columns = [position[name] for name in self.names]
        self.others = sorted({k for k, key in enumerate(self.keys) if key} - set(self.columns))

    def _counted(self, lines: Iterable[str]) -> Iterator[str]:
        for line in lines:
            self.characters += len(line)
            yield line

    def _find_header(self, required: Sequence[str]) -> tuple[list[str], str]:
        """The first line that holds most of the names, or else the one that holds the most."""
        wanted, seen = set(required), []
        best: tuple[int, int, list[str], str] = (0, 0, [], ",")
        for line in islice(self._lines, TITLE_LINES):
            seen.append(line)
            if len(line) > 100 * MAX_COLUMNS:
                break
            for delimiter in DELIMITERS:
                cells = _cells(line.strip(" \r\n").removeprefix("#"), delimiter)
                if (found := len(wanted.intersection(map(_key, cells)))) > best[0]:
                    best = found, len(seen), cells, delimiter
            if best[0] > len(wanted) / 2:
                break
        if any("\0" in line for line in seen):
            raise InputError("it is not UTF-8 text. Save it as CSV, or give --encoding utf-16.")
        if not "".join(seen).strip():
            raise InputError("the file is empty. It needs a header and at least one row.")
        if not best[0]:
            raise InputError(f"no header names the columns. Add one, with {required[0]} and so on.")
        _, self._line, header, delimiter = best
        self._lines = chain(seen[self._line :], self._lines)
        return header, delimiter

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        """(line, cells), less empty rows, comments, units and repeats of the header."""
        lines = self._lines if self._delimiter != " " else (line.strip() for line in self._lines)
        if self._source.live:  # a stray quote must not swallow the lines that follow it
            rows: Iterable[tuple[int, list[str]]] = (
                (number, _cells(line, self._delimiter)) for number, line in enumerate(lines, 1)
            )
        else:
            rows = _records(lines, self._delimiter, len(self.header), self._line)
        first, started = self.columns[0], False
        for number, cells in rows:
            lead = cells[first].strip() if first < len(cells) else ""
            numeric = lead[-1:].isdigit() and lead[0] in "+-.0123456789"
            if numeric or not self._is_filler(cells, started):
                started = True
                yield self._line + number, cells

    def _is_filler(self, cells: list[str], started: bool) -> bool:
        if not "".join(cells).strip():
            # A spreadsheet saves an empty row as separators; on a live line, that is a frame.
            return not self._source.live or len(cells) < 2
        if cells[0].startswith("#") and len(cells) <= 3:
            return True
        wanted = [cells[k] for k in self.columns if k < len(cells)]
        if list(map(_key, wanted)) == self.names:
            return True
        wanted = [cell.strip(" []()") for cell in wanted]
        if not started and all(_OTHER_UNIT.fullmatch(c) or _SI_UNIT.fullmatch(c) for c in wanted):
            for name, unit in zip(self.names, wanted, strict=False):
                _check_unit(name, unit)
        return all(map(_SI_UNIT.fullmatch, wanted)) and any(cell.strip("-") for cell in wanted)

    def passing(self, defined: Collection[str]) -> list[int]:
        """The positions of the `others` whose names the output does not define itself."""
        return [k for k in self.others if self.keys[k] not in defined]

    def blocks(self) -> Iterator[Block]:
        size = 1 if self._source.live else max(BLOCK_CELLS // len(self.header), 1)
        rows, empty = self._rows(), True
        while batch := list(islice(rows, size)):
            empty = False
            yield self._block([line for line, _ in batch], [cells for _, cells in batch])
        if empty:
            raise InputError("it has a header but no rows. Add at least one.")

    def _block(self, lines: list[int], rows: list[list[str]]) -> Block:
        width, needed = len(self.header), max(self.columns + self.others) + 1
        values = np.full((len(rows), len(self.columns)), np.nan)
        faults = [""] * len(rows)
        if self._mark is None:
            sample = (row[k] for row in rows for k in self.columns if k < len(row))
            self._mark = decimal_mark(islice(sample, 5000))
        for index, row in enumerate(rows):
            if len(row) < needed or "".join(row[width:]).strip():
                faults[index] = f"line {lines[index]} has {len(row)} cells under {width} headings"
                row += [""] * (width - len(row))
                continue
            with located(f"line {lines[index]}"):
                values[index] = self._numbers([row[k] for k in self.columns])
        values[~(np.abs(values) < OVERFLOW)] = np.nan
        return Block(lines, values, rows, faults)

    def _numbers(self, cells: list[str]) -> Sequence[float]:
        """Plain spellings go straight to float(), which is many times faster."""
        joined = "\n".join(cells)
        if "_" not in joined and (self._mark != "," or "." not in joined):
            try:
                plain = joined.replace(",", ".").split("\n") if self._mark == "," else cells
                if len(plain) == len(cells):
                    return list(map(float, plain))
            except ValueError:
                pass
        return [parse_number(cell, self._mark) for cell in cells]


def _records(
    lines: Iterable[str], delimiter: str, width: int, before: int
) -> Iterator[tuple[int, list[str]]]:
    reader, start = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1
    try:
        for cells in reader:
            if reader.line_num > start:
                inside = (line for cell in cells for line in cell.splitlines()[1:])
                if any(line.count(delimiter) >= width - 1 for line in inside):
                    raise csv.Error  # one cell has swallowed whole rows
            yield start, cells
            start = reader.line_num + 1
    except csv.Error:
        raise InputError(f"line {before + start} opens a quote and never closes it.") from None


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return [line]


def _split(heading: str) -> tuple[str, str]:
    """A heading's name, and the unit in brackets after it."""
    heading = heading.strip("\ufeff").strip()
    match = _UNIT.search(heading)
    return (heading[: match.start()].strip(), match[1]) if match else (heading, "")


def _key(heading: str) -> str:
    """A heading without its unit, in lower case, with _ between its words."""
    return re.sub(r"[\s-]+", "_", _split(heading)[0].casefold())


def _check_unit(name: str, unit: str) -> None:
    if not _SI_UNIT.fullmatch(unit.strip()):
        raise InputError(f"{name} is given in {unit}. Convert it to SI units: V, m, S/m, ohm m^2.")


@contextmanager
def open_table(
    source: Source, required: Sequence[str], optional: Sequence[str] = ()
) -> Iterator[Table]:
    """Errors within the block get the file's name."""
    with located("standard input" if source.live else source.path):
        if source.path.suffix.lower() in (".xls", ".xlsx", ".ods"):
            raise InputError("it is a workbook. Save the sheet as CSV.")
        # A garbled byte on a live line spoils one cell, and must not end the stream.
        raw, errors = (
            (sys.stdin.buffer, "replace") if source.live else (source.path.open("rb"), None)
        )
        try:
            with io.TextIOWrapper(raw, source.encoding, errors, newline="") as lines:
                yield Table(lines, source, required, optional)
        except UnicodeError:
            raise InputError(
                f"it is not {source.encoding.removesuffix('-sig')} text."
                " Name its encoding, as in --encoding cp1252 or --encoding utf-16."
            ) from None


def read_whole(table: Table, complete: bool, text: Sequence[int] = ()) -> Block:
    """All rows, with the cells at `text` alone. If `complete`, each value must be a number."""
    lines, values, cells = [], [], []
    for block in table.blocks():
        if fault := next(filter(None, block.faults), ""):
            raise InputError(f"{fault}. Mend or remove it.")
        if complete and len(bad := np.argwhere(np.isnan(block.values))):
            row, column = bad[0]
            cell = block.cells[row][table.columns[column]].strip()
            what = repr(cell) if cell else "empty"
            raise InputError(
                f"line {block.lines[row]}: {table.names[column]} is {what}. Give a number."
            )
        lines += block.lines
        values.append(block.values)
        cells += [[row[k] for k in text] for row in block.cells]
        if len(lines) * len(table.header) > MAX_CELLS:
            raise InputError(f"it has more than the limit of {MAX_CELLS:,} cells. Split it.")
    return Block(lines, np.vstack(values), cells, [""] * len(lines))
