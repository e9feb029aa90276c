"""What each column of a plant's table is."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ...runtime.errors import InputError, suggestion, warn
from ..numbers import is_number
from ..source import Source
from ..tags import match_tags, stem, tag_key
from .header import TAG_HEADING, VALUE_HEADING, is_reading
from .plant import Reading
from .quality import FLAGS, Quality, wide_flags
from .time_columns import NO_TIME, Sample, TimeColumns, names_time

_INDEX = re.compile(r"id|index|idx|row|row(no|number|id)|no|nr|#")
_PLACE = re.compile(r"(?i)(unit|point|location|line|train|reactor|tank|site|station|asset)\W*$")


class Layout:
    """Columns are known by their position.

    values     the columns of readings. In the long form, each row uses one of them
    tag        in the long form, the column of the tags' names
    told       whether --long named it
    further    in the long form, the columns that are not understood
    where      (column, value) for each condition on the rows
    offered    the wide form's tags, read or not
    skipped    the columns that are no tags, and why
    """

    def __init__(
        self,
        header: list[str],
        sample: Sample,
        mark: str | None,
        target: str,
        inputs: Sequence[str] | None,
        reading: Reading,
    ) -> None:
        self.header, self.sample = header, sample
        self.skipped: dict[str, str] = {}
        self.offered, self.further = list[str](), list[int]()
        self._judged: list[dict[int, slice]] = []  # for each way of flagging, as in Quality
        self._trusted = [k for name in reading.trusted for k in self.headed(name)]
        conditions = (text.partition("=") for text in reading.where)
        self.where = [(k, value) for name, _, value in conditions for k in self.headed(name)]
        wanted = list(dict.fromkeys([*(inputs or ()), target, *filter(None, [reading.batch])]))
        long = [self.headed(name) for name in reading.long]
        claimed = {k for k in match_tags(wanted, header) if k is not None}
        free = {k: cells for k, cells in sample.items() if k not in claimed}
        chosen = [k for name in reading.time for k in self.headed(name) if k in free]
        times = TimeColumns(header, free, mark, chosen, reading)
        self.clock = None if NO_TIME in reading.time else times.clock()
        rest = [k for k in sample if not (self.clock and k in self.clock.columns)]
        for k in set(rest) - claimed:
            self._skip(k, bool(self.clock and k in times.clocks and times.clocks[k].dated))
        rest = [k for k in rest if k in claimed or self._name(k) not in self.skipped]
        self.tag: int | None = None
        self.told = bool(long[1:] and long[0] and long[1])
        if self.told:
            self._long_form(long[0][0], long[1], [k for flags in long[2:] for k in flags], rest)
        elif self.clock and not claimed:
            self._find_long_form(rest, set(map(stem, wanted)))
        if self.tag is None:
            self._wide_form([k for k in rest if k not in dict(self.where)], claimed, inputs is None)
        elif not self.clock:
            raise InputError("a long form needs a column of times. Name it with --time.")
        self.qualities = [Quality(header[min(j)], j, reading.codes) for j in self._judged if j]

    def headed(self, name: str) -> list[int]:
        """The columns that an option's value names."""
        (found,) = match_tags([name], self.header)
        heading = None if found is None else self.header[found]
        return [k for k, other in enumerate(self.header) if other == heading]

    def _name(self, k: int) -> str:
        return self.header[k] or f"column {k + 1}"

    def _skip(self, k: int, dated: bool) -> None:
        """A heading such as NO or Index may be a tag, so its cells must count up."""
        key, cells = tag_key(self.header[k]), self.sample[k]
        counts = [int(cell) for cell in cells if cell.isdecimal()] if _INDEX.fullmatch(key) else []
        rising = 2 * len(counts) > len(cells) and counts == sorted(set(counts))
        if not key:
            self.skipped[self._name(k)] = "no heading" if cells else ""
        elif rising or key.startswith("unnamed:"):
            self.skipped[self._name(k)] = "row number" if cells else ""
        elif dated or names_time(self.header[k]):
            self.skipped[self._name(k)] = "another time" if cells else "empty"

    def _find_long_form(self, rest: list[int], wanted: set[str]) -> None:
        """Each row is one reading if a column names tags, by its cells or by its heading."""
        plain = [k for k in rest if not FLAGS.search(self.header[k])]
        numeric = [k for k in plain if any(map(is_number, self.sample[k]))]
        naming = [k for k in plain if TAG_HEADING.fullmatch(stem(self.header[k]))]
        naming.sort(key=lambda k: (k in numeric, stem(self.header[k]) == "name"))
        naming = [k for k in naming + plain if wanted & set(map(stem, self.sample[k]))] or naming
        values = [k for k in plain if VALUE_HEADING.fullmatch(stem(self.header[k]))]
        if naming and (values or len(numeric) == 1):
            self._long_form(naming[0], values or numeric, [], rest)

    def _long_form(self, tag: int, values: list[int], flags: list[int], rest: list[int]) -> None:
        self.tag, self.values = tag, values
        for k in (k for k in rest if k != tag and k not in values):
            worded = {"good", "bad"}.intersection(map(str.casefold, self.sample[k]))
            if k not in self._trusted and (k in flags or worded or FLAGS.search(self.header[k])):
                self._judged.append({k: slice(None)})
            else:
                self.further += [k] * (k not in self._trusted)
                self.skipped[self.header[k]] = "not used in the long form"

    def _wide_form(self, rest: list[int], claimed: set[int], every: bool) -> None:
        free = {k: self.sample[k] for k in rest if k not in claimed and k not in self._trusted}
        for k in free if every else ():
            self._check_one_place(k)
        flags = wide_flags(self.header, free, min(rest, default=0))
        columns: dict[str, int] = {}
        for k in (k for k in rest if k not in flags):
            first = columns.setdefault(tag_key(self.header[k]), k)
            if first != k and (k in claimed or any(map(is_number, self.sample[k]))):
                both = " or ".join(dict.fromkeys([self.header[first], self.header[k]]))
                raise InputError(
                    f"{both} heads columns {first + 1} and {k + 1}. Keep or rename one of them."
                )
        self.offered = [self.header[k] for k in columns.values()]
        self.values = [k for k in columns.values() if every or k in claimed]
        parts = {k: slice(place, place + 1) for place, k in enumerate(self.values)}
        self._judged.append({k: parts[owner] for k, owner in flags.items() if owner in parts})
        self._judged += [{k: slice(None)} for k, owner in flags.items() if owner is None]

    def _check_one_place(self, k: int) -> None:
        """Refuse rows that come from several units or sample points in turn."""
        name, cells = self.header[k], self.sample[k]
        in_turn = sum(a != b for a, b in pairwise(cells)) >= len(set(cells)) > 1
        if in_turn and _PLACE.search(name) and not any(map(is_reading, cells)):
            raise InputError(
                f"the rows' {name} is {' or '.join(list(dict.fromkeys(cells))[:5])} in turn."
                f" Choose one, as in --where {f'{name}={cells[0]}'!r},"
                f" or read them as one with --good '{name}=*'."
            )

    def dividing(self) -> str:
        """An example for --where: the column with the fewest values, if possible several."""
        counts = {k: len(set(cells)) for k, cells in self.sample.items() if cells}
        few = [k for k in counts if 3 * counts[k] <= len(self.sample[k]) and self.header[k]]
        few = [k for k in few if not (self.clock and k in self.clock.columns)]
        k = min(few, key=lambda k: (counts[k] == 1, counts[k]), default=None)
        return "COLUMN=VALUE" if k is None else f"{self.header[k]}={self.sample[k][0]}"


def check_options(source: Source, reading: Reading, layouts: list[Layout]) -> None:
    """An option must fit a column of some file. What a model has kept need not."""
    headings = list(dict.fromkeys(filter(None, (h for layout in layouts for h in layout.header))))
    forms = [layout.clock.form for layout in layouts if layout.clock]
    for option, value in source.options:
        if value not in forms and not any(layout.headed(value) for layout in layouts):
            raise InputError(f"no column fits {option} {value}. {suggestion(value, headings[:50])}")
    for name in (text.split("=")[0] for text in reading.where):
        if not any(layout.headed(name) for layout in layouts):
            warn(f"all rows are read from a file that lacks {name}, which --where names.")
