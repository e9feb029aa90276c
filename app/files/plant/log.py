"""One plant file, held whole: its readings and their times."""

from collections.abc import Sequence

import numpy as np

from ....learn.arrays import Floats, Ints
from ...runtime.errors import InputError
from ..reader import Limit
from ..source import Source, open_lines
from .plant import Reading
from .spacing import hours_repeated, turns
from .stamps import HOUR, choose_order, read_in_order
from .table import PlantTable

MOST_UNREAD = 0.1  # If a greater share of the lines cannot be read, the format is in doubt.


class Log:
    """values   (N, K), or (N, 1) in the long form
    owners   (N,)  in the long form, each value's position in `table.tags`
    local    (N,)  microseconds on the file's own clock, once `date` has been called
    times    (N,)  the same on a clock that never changes, once `align` has
    unread   why each line that gave no readings did not
    """

    values: Floats

    def __init__(
        self, source: Source, target: str, inputs: Sequence[str] | None, reading: Reading
    ) -> None:
        self.name = source.name
        self.unread: list[str] = []
        self._buffer = bytearray()  # of the values: it grows without a second copy
        with open_lines(source) as lines:
            self.table = PlantTable(lines, source, target, inputs, reading)
            self._read(source)
        self.local = self.times = np.empty(0)
        # Spreadsheets leave empty rows at the end. A model's columns alone cannot show them.
        while inputs is None and not self.table.clock and len(self.values) > 1:
            if not np.isnan(self.values[-1]).all():
                break
            self.values = self.values[:-1]

    def _read(self, source: Source) -> None:
        table = self.table
        stamps, owners, marks, lines = [], [], [], []
        width = len(table.columns if table.tag_column is None else table.header)
        limit = Limit(source, width)
        for rows in table.rows():
            limit.count(rows.block)
            kept = np.flatnonzero(rows.timed)
            self.unread += rows.faults
            self._buffer += rows.block.values[kept].tobytes()
            lines.append(np.array(rows.block.lines)[kept])
            stamps.append(np.empty((0, 4)) if rows.stamps is None else rows.stamps[kept])
            if table.tag_column is not None:
                owners.append(rows.tags[kept, 0])
            marks.append([quality.marks(rows.block.cells)[kept] for quality in table.qualities])
        total = limit.rows
        if len(self.unread) > max(MOST_UNREAD * total, 2) or len(self.unread) == total > 0:
            raise InputError(
                f"{self.unread[0]}, and {len(self.unread)} of {total} lines are like it."
                " Mend or remove them."
            )
        self._lines, self.stamps = np.concatenate(lines), np.concatenate(stamps)
        if not len(self._lines):
            raise InputError("it has a header but no rows. Add at least one.")
        self.values = np.frombuffer(self._buffer).reshape(len(self._lines), len(table.columns))
        self.owners = np.concatenate(owners) if owners else None
        tags = rows.tags if self.owners is None else self.owners[:, None]
        for quality, blocks in zip(table.qualities, zip(*marks, strict=True), strict=True):
            quality.apply(np.concatenate(blocks), self.values, tags, table.words, live=False)

    def date(self, order: str | None) -> str | None:
        """Read the times. Returns the date order if it mattered; `order` settles an open one."""
        chosen = choose_order(self.stamps[:, :3], order)
        self.local = read_in_order(self.stamps[:, :3], chosen)
        for row in np.flatnonzero(np.isnan(self.local)):
            raise InputError(
                f"the date on line {self._lines[row]} is not in the order of the others, {chosen}."
                " Write them all alike."
            )
        return chosen

    def _as_logged(self) -> Ints:
        """The rows from the oldest on, and in the long form tag by tag."""
        rows = np.arange(len(self.local))
        if self.owners is not None:
            rows = np.argsort(self.owners, kind="stable")
        return rows[::-1] if np.sign(np.diff(self.local[rows])).sum() < 0 else rows

    @property
    def offsets(self) -> Floats:
        return self.stamps[:, 3] if self.table.clock else np.full(len(self.values), np.nan)

    def hours_put_back(self) -> set[float]:
        if not (self.table.clock and self.table.clock.local and np.isnan(self.offsets).all()):
            return set()
        local = self.local[self._as_logged()]
        return set((local[turns(local)] // HOUR * HOUR).tolist())

    def align(self, hours: set[float]) -> None:
        """Undo the offsets from UTC, or the `hours` in which the clock was put back."""
        rows = self._as_logged()
        self.times = self.local - np.nan_to_num(self.offsets)
        self.times[rows] += hours_repeated(self.local[rows], hours)
        self._order = rows[np.argsort(self.times[rows], kind="stable")]
        if self.owners is not None:
            self._order = self._order[np.argsort(self.owners[self._order], kind="stable")]
            self._ends = np.cumsum([0, *np.bincount(self.owners, minlength=len(self.table.tags))])

    def series(self, tag: int) -> tuple[Floats, Floats]:
        """A tag's times and readings, oldest first."""
        rows, column = self._order, tag
        if self.owners is not None:
            rows, column = rows[self._ends[tag] : self._ends[tag + 1]], 0
        values = self.values[rows, column]
        return self.times[rows[~np.isnan(values)]], values[~np.isnan(values)]

    def surrender(self, rows: Ints) -> Floats:
        """The values, given up and moved in place to rising `rows`, with empty ones between."""
        count, width = int(rows[-1]) + 1, self.values.shape[1]
        self.values = np.empty((0, width))  # the buffer cannot grow under a view
        self._buffer += bytes(max(8 * count * width - len(self._buffer), 0))
        values = np.frombuffer(self._buffer)[: count * width].reshape(count, width)
        for start in reversed(range(0, len(rows) if count > len(rows) else 0, 1000)):
            some = rows[start : start + 1000]
            values[some] = values[start : start + len(some)].copy()
        values[np.bincount(rows) == 0] = np.nan
        return values

    def counts(self) -> tuple[Ints, Ints]:
        """Each tag's cells with a reading, and without."""
        width = len(self.table.tags)
        if self.owners is not None:
            empty = np.isnan(self.values[:, 0])
            known = np.bincount(self.owners[~empty], minlength=width)
            return known, np.bincount(self.owners[empty], minlength=width)
        parts = np.array_split(self.values, 1 + self.values.size // 100_000)
        missing = np.sum([np.isnan(part).sum(axis=0) for part in parts], axis=0)
        return len(self.values) - missing, missing
