"""A plant's table: what each of its columns is, and its rows of times and readings."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ....learn.arrays import Bools, Floats, Ints
from ...runtime.errors import InputError
from ...runtime.limits import MAX_COLUMNS
from ..numbers import decimal_mark, is_number
from ..reader import Block, Table, is_comment, split_cells
from ..source import Source
from ..tags import match_tags, tag_key
from .header import TAG_HEADINGS, VALUE_HEADINGS, find_header, is_reading, stem
from .plant import Reading
from .quality import Quality, long_flags, wide_flags
from .time_columns import find_clock, names_time
from .words import Words

UNDERFLOW = 1e-100  # a decaying filter leaves such readings, whose squares vanish
_INDEX = re.compile(r"id|index|idx|row|row(no|number|id)|no|nr|#")
_FOOTER = re.compile(
    r"(grand )?(totals?|summe?|average|avg|mean|median|min(imum)?|max(imum)?|count|st\.?d.{0,12}"
    r"|end of .*):?|\(?\d+ (rows?|records?)\b.*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Rows:
    """block   its values are readings, or NaN
    stamps  (N, 4)  from Clock.read, or None
    tags    (1, K), or (N, 1) in the long form: each value's position in the table's `tags`
    timed   (N,)  false where the time cannot be read
    faults  why each line that gives no readings does not
    """

    block: Block
    stamps: Floats | None
    tags: Ints
    timed: Bools
    faults: list[str]


class PlantTable(Table):
    """With `inputs`, only those and the target are read from a table with a column for each tag.

    tags        the names of the columns that are read; in the long form, of the tags met so far
    known_tags  the same, with the columns that are not read as well
    skipped     the columns that number the rows or have no heading, and why
    qualities   the flags on the readings, which are left to the caller to apply
    footers     rows such as totals that were skipped
    """

    def __init__(
        self,
        lines: Iterable[str],
        source: Source,
        target: str,
        inputs: Sequence[str] | None,
        reading: Reading,
        live: bool = False,
    ) -> None:
        wanted = [*(inputs or ()), target]
        self._inputs, self._target = set(map(stem, inputs or ())), stem(target)
        self._stems = {*self._inputs, self._target}
        super().__init__(lines, live, source.decimal, reading.decimal)
        self.words, self.footers = Words(reading.missing), Counter[str]()
        self._keys = [tag_key(heading) for heading in self.header if heading]
        claimed = {k for k in match_tags(wanted, self.header) if k is not None}
        sample = self._sample()
        free = {k: cells for k, cells in sample.items() if k not in claimed}
        mark = self.mark or decimal_mark(c for k in list(sample)[:50] for c in sample[k][:9])
        self.clock = find_clock(self.header, free, mark)
        rest = [k for k in sample if not (self.clock and k in self.clock.columns)]
        self.tag_column = None
        self.skipped: dict[str, str] = {}
        if self.clock and not claimed and (pair := self._long_form(rest, sample)):
            self.tag_column, self.columns = pair[0], [pair[1]]
            further = [k for k in rest if k not in pair]
            schemes = [{k: 0} for k in long_flags(self.header, further)]
            unused = [self.header[k] for k in further if {k: 0} not in schemes]
            self.skipped = dict.fromkeys(filter(None, unused), "not used in the long form")
        else:
            flags = wide_flags(self.header, {k: sample[k] for k in rest if k not in claimed})
            self.columns = self._tag_columns([k for k in rest if k not in flags], sample, claimed)
            offered = [self.header[k] for k in self.columns]
            self.columns = [k for k in self.columns if inputs is None or k in claimed]
            places = {k: place for place, k in enumerate(self.columns)}
            schemes = [{k: places[owner] for k, owner in flags.items() if owner in places}]
        self.qualities = [Quality(self.header[min(s)], s, reading.good) for s in schemes if s]
        self.tags = [self.header[k] for k in self.columns] if self.tag_column is None else []
        self.known_tags = offered if self.tag_column is None else self.tags
        self._numbering: dict[str, int] = {}

    def _find_header(self, lines: Iterator[str]) -> tuple[int, list[str], str]:
        return find_header(lines, self._inputs, self._target, self.live)

    def _sample(self) -> dict[int, list[str]]:
        """Each column's first cells that are not empty."""
        rows = [split_cells(line, self._delimiter) for line in self._opening[self._line :]]
        rows = [row for row in rows if any(map(is_reading, row))][-1 if self.live else 0 :]
        return {
            k: [row[k].strip() for row in rows if k < len(row) and row[k].strip()]
            for k in range(len(self.header))
        }

    def _headed(self, headings: str) -> int | None:
        stems = list(map(stem, self.header))
        return next((stems.index(name) for name in headings.split() if name in stems), None)

    def _long_form(self, rest: list[int], sample: dict[int, list[str]]) -> tuple[int, int] | None:
        """The columns of the tags' names and of their values, if each row is one reading."""
        tag, value = self._headed(TAG_HEADINGS), self._headed(VALUE_HEADINGS)
        if tag is not None and value is not None:
            return tag, value
        numeric = [k for k in rest if any(map(is_number, sample[k])) and self.header[k]]
        numeric = [k for k in numeric if not long_flags(self.header, [k])] or numeric
        naming = [k for k in rest if k == tag or self._stems & set(map(stem, sample[k]))]
        return (naming[0], numeric[0]) if naming and len(numeric) == 1 else None

    def _tag_columns(
        self, rest: list[int], sample: dict[int, list[str]], claimed: set[int]
    ) -> list[int]:
        columns: dict[str, int] = {}
        for k in rest:
            name, key = self.header[k], tag_key(self.header[k])
            if k not in claimed and _is_index(key, sample[k]):
                if sample[k]:
                    self.skipped[name or f"column {k + 1}"] = "row number" if name else "no heading"
            elif k not in claimed and names_time(name):
                self.skipped[name] = "another time" if sample[k] else "empty"
            elif key not in columns:
                columns[key] = k
            elif key in self._stems or any(map(is_number, sample[k])):
                places = f"{columns[key] + 1} and {k + 1}"
                both = " or ".join(dict.fromkeys([self.header[columns[key]].strip(), name]))
                raise InputError(f"{both} heads columns {places}. Keep or rename one of them.")
        return list(columns.values())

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
        for block in self.blocks():
            if not self.clock:  # or else a footer is known by its lack of a time
                block = _without(block, list(map(self._is_footer, block.cells[:, 0])))
            stamps, timed, faults = None, np.ones(len(block.lines), bool), list(block.faults)
            if self.clock:
                stamps = self.clock.read(block.cells, self.mark)
                timed[:] = ~np.isnan(stamps[:, :3]).all(axis=1)
                for k in np.flatnonzero(~timed):
                    text = " ".join(block.cells[k, self.clock.columns]).strip()
                    fault = faults[k] or f"line {block.lines[k]} has {text[:40]!r} for its time"
                    footer = self._is_footer(block.cells[k, 0]) or self._is_footer(text)
                    faults[k] = "" if footer else fault
            sound = timed & (np.array(faults, object) == "")
            tags = np.arange(len(self.columns))[None]
            if self.tag_column is not None:
                timed, tags = sound, np.zeros((len(sound), 1), int)
                tags[sound, 0] = list(map(self._number, block.cells[sound, self.tag_column]))
            rows, columns = np.nonzero(np.isnan(block.values))
            cells = block.cells[rows, np.array(self.columns, int)[columns]]
            cells[~sound[rows]] = ""
            block.values[np.abs(block.values) < UNDERFLOW] = 0
            self.words.settle(block.values, tags, cells, self.mark)
            yield Rows(block, stamps, tags, timed, list(filter(None, faults)))

    def _number(self, name: str) -> int:
        """The position in `tags` of a name in the long form."""
        number = self._numbering.setdefault(tag_key(name), len(self.tags))
        if number == len(self.tags):
            self.tags.append(name.strip())
            if number == MAX_COLUMNS:
                raise InputError(f"it has more than the limit of {number:,} tags. Remove some.")
        return number


def _is_index(key: str, cells: list[str]) -> bool:
    """A heading such as NO or Index may be a tag, so its cells must count up."""
    counts = [int(cell) for cell in cells if cell.isdecimal()] if _INDEX.fullmatch(key) else []
    rising = 2 * len(counts) > len(cells) and counts == sorted(set(counts))
    return rising or not key or key.startswith("unnamed:")


def _without(block: Block, dropped: list[bool]) -> Block:
    if not any(dropped):
        return block
    kept = [k for k, gone in enumerate(dropped) if not gone]
    lines, faults = [block.lines[k] for k in kept], [block.faults[k] for k in kept]
    return Block(lines, block.values[kept], block.cells[kept], faults)
