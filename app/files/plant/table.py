"""A plant's table, as rows of times and readings."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ....learn.arrays import Floats, Ints
from ...runtime.errors import InputError, warn
from ...runtime.limits import MAX_COLUMNS
from ..numbers import decimal_mark, parse_number
from ..reader import Block, Table, is_comment, split_cells
from ..source import Source
from ..tags import match_tags, stem, tag_key
from ..workbook import Sheet
from .header import find_header, is_reading
from .layout import Layout
from .plant import Reading
from .time_columns import NO_TIME
from .words import Words

UNDERFLOW = 1e-100  # a decaying filter leaves such readings, whose squares vanish
_FOOTER = re.compile(
    r"(grand )?(totals?|summe?|average|avg|mean|median|min(imum)?|max(imum)?|count|st\.?d.{0,12}"
    r"|end of .*):?|\(?\d+ (rows?|records?)\b.*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Rows:
    """lines   each row's line in the file
    stamps  (N, 5)  from Clock.read. With no clock, the rows' numbers stand for their times
    values  (N, K), or (N, 1) in the long form: readings, or NaN
    tags    (1, K), or (N, 1) in the long form: each value's position in the table's `tags`
    """

    lines: list[int]
    stamps: Floats
    values: Floats
    tags: Ints


class PlantTable(Table):
    """With `inputs`, only those and the target are read from a table with a column for each tag.

    With `grades`, words are read as codes. Rows with no dates go on `after` an earlier log's last.

    tags        the names of the columns that are read; in the long form, of the tags met so far
    offered     the same, with the columns that are not read
    footers     rows such as totals that were skipped
    line_count  the lines so far that --where admits
    unread      in a file, why each line that gave no readings did not
    """

    def __init__(
        self,
        lines: Iterable[str],
        source: Source,
        target: str,
        inputs: Sequence[str] | None,
        reading: Reading,
        live: bool = False,
        grades: bool = False,
        after: float = -np.inf,
    ) -> None:
        self._inputs, self._target = set(map(stem, inputs or ())), stem(target)
        super().__init__(lines, live, source.decimal, reading.decimal)
        self._keys = [tag_key(heading) for heading in self.header if heading]
        sample = self._sample()
        mark = self.mark or decimal_mark(c for k in list(sample)[:50] for c in sample[k][:9])
        given = self._given
        if given and given.time and set(match_tags(reading.time, self.header)) <= {None}:
            reading = replace(reading, time=[*reading.time, given.time])
        self.layout = Layout(self.header, sample, mark, target, inputs, reading)
        self.clock, self.columns = self.layout.clock, self.layout.values
        if self.clock:
            self.clock.from_1904 = isinstance(lines, Sheet) and lines.from_1904
            self.clock.last = after if after > -np.inf else np.nan
        elif given and given.uneven and NO_TIME not in reading.time:
            warn(
                f"the index of {given} does not rise evenly, but its rows are taken as one step"
                " apart, oldest first. Sort them and fill the gaps, or index them by their times."
            )
        self.long = self.layout.tag is not None
        self.tags = [] if self.long else [self.header[k] for k in self.columns]
        self.offered = self.layout.offered or self.tags
        self.words = Words(self.tags, reading, grades)
        self.footers, self.unread = Counter[str](), list[str]()
        self._numbering: dict[str, int] = {}
        self._constants: dict[tuple[int, int], str] = {}  # by further column and tag
        self.line_count, self._first_row = 0, max(after + 1, 0)

    def _find_header(self, records: Iterator[tuple[int, str]]) -> tuple[int, list[str], str]:
        return find_header(records, self._inputs, self._target, self.live)

    def _sample(self) -> dict[int, list[str]]:
        """Each column's first cells that are not empty."""
        rows = [split_cells(line, self._delimiter) for line in self._opening[self._line :]]
        rows = [row for row in rows if any(map(is_reading, row))][-1 if self.live else 0 :]
        return {
            k: [row[k].strip() for row in rows if k < len(row) and row[k].strip()]
            for k in range(len(self.header))
        }

    def _is_filler(self, cells: list[str]) -> bool:
        if cells and cells[0][:1].isdigit() and cells[0] != self.header[0] and len(cells) > 1:
            return False
        if not "".join(cells).strip():  # without times, bare separators are a step with no readings
            return bool(self.clock) or len(cells) < 2
        keys = [tag_key(cell) for cell in cells if cell.strip()]
        if keys == self._keys:
            return True
        heading = 2 * len(set(keys).intersection(self._keys)) > max(len(keys), 2)
        if heading and self._started and not (self.live and len(keys) < len(self._keys)):
            raise InputError(
                "a second header has other columns than the first."
                " Save each table as a file of its own, and name all the files."
            )
        if is_comment(cells) and not re.fullmatch(r"#[A-Z/0]+[!?]?", cells[0]):  # as #N/A is none
            return True
        if self._started:
            return len(cells) == 1 and self._is_footer(cells[0])
        return not any(map(is_reading, cells))

    def _is_footer(self, cell: str | None) -> bool:
        if found := bool(cell and _FOOTER.fullmatch(cell.strip())):
            self.footers[str(cell).strip()] += 1
        return found

    def rows(self) -> Iterator[Rows]:
        """The lines that --where admits and that have a time, less their flagged readings."""
        for block in self.blocks():
            for k, value in self.layout.where:
                same = {c for c in set(block.cells[:, k]) if self._is_same(c or "", value)}
                block = block.take([cell in same for cell in block.cells[:, k]])
            if not self.clock:  # or else a footer is known by its lack of a time
                block = block.take([not self._is_footer(cell) for cell in block.cells[:, 0]])
            if block.lines and (rows := self._read(block)):
                yield rows
        for quality in self.layout.qualities:
            quality.finish()

    def _is_same(self, cell: str, value: str) -> bool:
        equal = parse_number(cell, self.mark or ".") == parse_number(value, ".")
        return equal or cell.strip().casefold() == value.strip().casefold()

    def _read(self, block: Block) -> Rows | None:
        block, stamps = self._timed(block)
        if not block.lines:
            return None
        values, tags = block.values, np.arange(len(self.columns))[None]
        columns = np.broadcast_to(np.array(self.columns, int), values.shape)
        if self.long:
            tags = np.array([[self._number(name)] for name in block.cells[:, self.layout.tag]])
            self._check_further(block, tags[:, 0].tolist())
            values, columns = self._one_value(block)
        rows = np.nonzero(np.isnan(values))[0]
        cells = block.cells[rows, columns[np.isnan(values)]]
        cells[np.array(list(map(bool, block.faults)))[rows]] = ""
        values[np.abs(values) < UNDERFLOW] = 0
        self.words.settle(values, tags, cells, self.mark)
        for quality in self.layout.qualities:
            quality.apply(block.cells, values, tags, self.words, self.live)
        return Rows(block.lines, stamps, values, tags)

    def _timed(self, block: Block) -> tuple[Block, Floats]:
        """The rows that have a time, and their stamps. A garbled row of the wide form stays."""
        faults, count = list(block.faults), len(block.lines)
        stamps, kept = np.full((count, 5), np.nan), np.ones(count, bool)
        stamps[:, :3] = self._first_row + self.line_count + np.arange(count)[:, None]
        self.line_count += count
        if self.clock:
            stamps = self.clock.read(block.cells, self.mark)
            kept[:] = ~np.isnan(stamps[:, :3]).all(axis=1)
            for k in np.flatnonzero(~kept):
                text = " ".join(block.cells[k, self.clock.columns]).strip()
                fault = faults[k] or f"line {block.lines[k]} has {text[:40]!r} for its time"
                footer = self._is_footer(block.cells[k, 0]) or self._is_footer(text)
                faults[k] = "" if footer else fault
        for fault in filter(None, faults):
            if self.live:
                warn(f"{fault}, so it is not used.")
            else:
                self.unread.append(fault)
        kept &= (np.array(faults, object) == "") | (not self.long)
        return block.take(kept.tolist()), stamps[kept]

    def _number(self, name: str) -> int:
        """The position in `tags` of a name in the long form."""
        number = self._numbering.setdefault(tag_key(name), len(self.tags))
        if number == len(self.tags):
            self.tags.append(name.strip())
            if number == MAX_COLUMNS:
                raise InputError(f"it has more than the limit of {number:,} tags. Remove some.")
        return number

    def _one_value(self, block: Block) -> tuple[Floats, Ints]:
        """Each row's value (N, 1) and its column, where each type of value has a column."""
        values = block.values
        for row in np.flatnonzero(np.fmax.reduce(values, 1) > np.fmin.reduce(values, 1)):
            raise InputError(
                f"line {block.lines[row]} has different values under"
                f" {' and '.join(self.header[k] for k in self.columns)}."
                f" Name the right one, as in {self._long_option()}."
            )
        filled = 2 * ~np.isnan(values) + (block.cells[:, self.columns] != "")
        place = filled.argmax(axis=1)[:, None]
        return np.take_along_axis(values, place, 1), np.array(self.columns)[place]

    def _check_further(self, block: Block, tags: list[int]) -> None:
        """A column that is constant for each tag, such as its unit, changes no meaning."""
        for k in list(self.layout.further):
            cells = map(str.strip, block.cells[:, k])
            for tag, cell in dict.fromkeys(zip(tags, cells, strict=True)):
                if (first := self._constants.setdefault((k, tag), cell)) == cell:
                    continue
                name, long = self.header[k], self._long_option()
                cause = f"{name} is both {first[:30]!r} and {cell[:30]!r} for {self.tags[tag]}"
                if not self.layout.told:
                    raise InputError(
                        f"{cause}. Choose rows with --where {name}=VALUE, take it as their quality"
                        f" with {long},{name}, or ignore it with {long}."
                    )
                warn(f"{cause}. It is ignored, since --long does not name it.")
                self.layout.further.remove(k)
                break

    def _long_option(self) -> str:
        return f"--long {self.header[self.layout.tag or 0]},{self.header[self.columns[-1]]}"
