"""One plant file, held whole: its readings and their times."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ....learn.arrays import Bools, Floats, Ints
from ...runtime.errors import InputError, located
from ..reader import Limit
from ..source import Source, open_lines
from ..tags import match_tags, no_such_tag, stem
from .header import LONE_RESULT
from .plant import Reading
from .stamps import HOUR, read_dates
from .table import PlantTable
from .timeline import Timeline

MOST_UNREAD = 0.1  # If a greater share of the lines cannot be read, the format is in doubt.


class Log:
    """In a workbook, the sheet is the one with the `needed` columns. See `PlantTable` for the rest.

    values  (N, K), or (N, 1) in the long form
    owners  (N,)    in the long form, each value's position in `table.tags`
    local   (N,)    microseconds on the file's own clock, once `date` has been called
    placed  (N, 3)  from Timeline.place, once `align` has
    """

    def __init__(
        self,
        source: Source,
        target: str,
        inputs: Sequence[str] | None,
        reading: Reading,
        needed: Sequence[str],
        grades: bool = False,
        after: float = -np.inf,
    ) -> None:
        self.name, self._target = source.name, target
        self._buffer = bytearray()  # of the values: it grows without a second copy
        with open_lines(source, needed, reading.sheet) as lines:
            self.table = table = PlantTable(
                lines, source, target, inputs, reading, False, grades, after
            )
            limit = Limit(source, len(table.header if table.long else table.columns))
            parts = []
            for rows in table.rows():
                limit.count(len(rows.lines))
                self._buffer += rows.values.tobytes()
                parts.append((np.array(rows.lines), rows.stamps, rows.tags[:, :1].ravel()))
            self._check_read(limit.rows, reading.where)
        self.lines, self.stamps, owners = map(np.concatenate, zip(*parts, strict=True))
        self.values = np.frombuffer(self._buffer).reshape(limit.rows, rows.values.shape[1])
        self.owners = owners if table.long else None
        # Spreadsheets leave empty rows at the end. A model's columns alone cannot show them.
        while inputs is None and not table.clock and len(self.values) > 1:
            if not np.isnan(self.values[-1]).all():
                break
            self.values, self.stamps = self.values[:-1], self.stamps[:-1]

    def _check_read(self, rows: int, where: list[str]) -> None:
        unread, total = self.table.unread, self.table.line_count
        if len(unread) > max(MOST_UNREAD * total, 2) or len(unread) == total > 0:
            raise InputError(
                f"{unread[0]}, and {len(unread)} of {total} lines are like it. Mend or remove them."
            )
        if not rows and self.table.layout.where:
            raise InputError(f"no row has {' and '.join(where)}. Give --where another value.")
        if not rows:
            raise InputError("it has a header but no rows. Add at least one.")

    def date(self, order: str | None) -> str | None:
        """Read the times. Returns the date order if it mattered; `order` settles an open one."""
        self.local, chosen = read_dates(self.stamps[:, :3], order)
        for row in np.flatnonzero(np.isnan(self.local)):
            raise InputError(
                f"the date on line {self.lines[row]} is not in the order of the others, {chosen}."
                " Write them all alike."
            )
        return chosen

    def align(self, timeline: Timeline, learn: bool = True) -> None:
        """Place the lines as a stream would give them: oldest first, and tag by tag if long."""
        stamps = np.column_stack([self.local, self.stamps[:, 3:]])
        learn = learn and bool(self.table.clock and self.table.clock.local)
        self.placed, self._runs = np.empty_like(stamps), []

        def place(rows: Ints, learning: bool) -> None:
            timeline.restart()
            if len(rows):
                self.placed[rows] = timeline.place(stamps[rows], learning)

        only_results = self._only_results()
        for rows in map(self._oldest_first, self._rows_by_tag()):
            # A result that comes late goes back in time, though no clock was put back.
            late = only_results[rows] & (self.local[rows] < np.maximum.accumulate(self.local[rows]))
            place(rows[late], False)
            place(rows[~late], learn)
            self._runs.append(rows[np.argsort(self.placed[rows, 0], kind="stable")])
        self.times = self.placed[:, 0]

    def _rows_by_tag(self) -> list[Ints]:
        """In the wide form, all tags share the same rows."""
        if self.owners is None:
            return [np.arange(len(self.local))]
        ends = np.cumsum(np.bincount(self.owners))[:-1]
        return np.split(np.argsort(self.owners, kind="stable"), ends)

    def _oldest_first(self, rows: Ints) -> Ints:
        """Lines that have an order keep it, since only that shows a clock that was put back."""
        moves = np.sign(np.diff(self.local[rows]))
        if abs(moves.sum()) < abs(moves).sum() / 2:  # They are in no order of time.
            winter_time = self.local[rows] - HOUR * (self.stamps[rows, 4] == 1)
            return np.asarray(rows[np.argsort(winter_time, kind="stable")])
        return rows[::-1] if moves.sum() < 0 else rows

    def _only_results(self) -> Bools:
        """The lines (N,) of the wide form that hold the target and no other tag."""
        (goal,) = match_tags([self._target], self.table.tags)
        if goal is None or self.owners is not None or len(self.table.tags) == 1:
            return np.zeros(len(self.values), bool)
        known = ~np.isnan(self.values)
        return np.asarray(known[:, goal] & (known.sum(axis=1) == 1))

    def cells(self, tag: int) -> tuple[slice | Bools, int]:
        """Where a tag's readings are in `values`."""
        return (slice(None), tag) if self.owners is None else (self.owners == tag, 0)

    def drop_until(self, time: float) -> None:
        """Leave the lines up to this time out of every `series`."""
        self._runs = [rows[self.times[rows] > time] for rows in self._runs]

    def drop_repeats(self, complete: Floats) -> None:
        """A line that repeats a row at one of these times adds nothing, as the row is answered.

        Lines with no tag in common are no repeats, but the parts of one row. Where most rows come
        in parts, the first may hold none of the tags that are read.
        """
        rows = self._runs[0]
        again = (np.diff(self.times[rows]) == 0) & np.isin(self.times[rows[1:]], complete)
        in_parts = 3 * again.sum() > len(rows)
        for k in np.flatnonzero(again & (self.owners is None)):
            first, later = self.values[rows[k]], self.values[rows[k + 1]]
            if not np.isnan(first + later).all() or (np.isnan(first).all() and not in_parts):
                later[np.isnan(first)] = np.nan

    def series(self, tag: int) -> tuple[Floats, Floats]:
        """A tag's times and readings, oldest first."""
        rows, column = (self._runs[0], tag) if self.owners is None else (self._runs[tag], 0)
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
        if self.owners is None:
            missing = np.isnan(self.values).sum(axis=0)
            return len(self.values) - missing, missing
        total = np.bincount(self.owners)
        missing = np.bincount(self.owners[np.isnan(self.values[:, 0])], minlength=len(total))
        return total - missing, missing


class LabLog(Log):
    """`tag` is the target's position among its tags. A lone column called value or result is it."""

    def __init__(self, source: Source, target: str, reading: Reading) -> None:
        super().__init__(source, target, None, replace(reading, batch=None), [target])
        tags = self.table.tags
        (found,) = match_tags([target], tags)
        plain = [k for k, tag in enumerate(tags) if LONE_RESULT.fullmatch(stem(tag))]
        if found is None and len(plain) != 1:
            with located(self.name):
                raise no_such_tag(target, tags)
        self.tag, self.target = (plain[0], target) if found is None else (found, tags[found])
