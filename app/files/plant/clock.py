"""How a plant table's times are read and printed."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from ....learn.arrays import Floats
from ..numbers import parse_number
from ..reader import Texts
from .stamps import DAY, HOUR, SECOND, is_stamp, parse_clock, parse_stamp, parse_stamps

_DAY_0, _DAY_0_1904 = -25569 * DAY, -24107 * DAY  # A spreadsheet's is 1899-12-30 or 1904-01-01.


@dataclass
class Clock:
    """Where and how a table gives its time.

    kind   "date", "unix", "serial" (days, as in a spreadsheet), "elapsed" or "time of day"
    first  its column, or those of the year, the month and the day
    unit   microseconds in one unit of a number
    hours  further columns that give the time of day, each with its unit if it is a number
    form   the format of a date for strptime, if the user gave one
    zone   what the file says of its zone, where that gives no offset
    zoned  whether its times give an offset from UTC
    last   the last time of day that was read, counted on through each midnight
    """

    kind: str
    first: list[int]
    unit: float = SECOND
    hours: dict[int, float | None] = field(default_factory=dict)
    form: str | None = None
    zone: str = ""
    zoned: bool = False
    from_1904: bool = False
    last: float = np.nan

    @property
    def columns(self) -> list[int]:
        return [*self.first, *self.hours]

    @property
    def dated(self) -> bool:
        return self.kind in ("date", "unix", "serial")

    @property
    def local(self) -> bool:
        """Whether it shows a calendar's time in some zone, which may change in summer."""
        return self.kind in ("date", "serial")

    def read(self, cells: Texts, mark: str | None) -> Floats:
        """(N, 5): each row's time under each order of a date, and its zone as in `parse_clock`."""
        texts = cells[:, self.first[0]]
        for column in self.first[1:]:
            texts = texts + "-" + cells[:, column]
        stamps = np.full((len(cells), 5), np.nan)
        if self.kind == "date":
            parts = parse_stamps(texts.tolist(), self.form)
            stamps[:, :3] = parts[:, :3] + np.where(parts[:, 3:4] > DAY, np.nan, parts[:, 3:4])
            stamps[:, 3:] = parts[:, 4:]
        elif self.kind == "time of day":  # which starts again at midnight
            known = np.append(self.last, _read_hours(texts, None, mark)[:, 0])
            known[~np.isnan(known)] = run = np.unwrap(known[~np.isnan(known)], period=DAY)
            stamps[:, :3], self.last = known[1:, None], run[-1] if len(run) else np.nan
        else:
            times = self.unit * read_numbers(texts, mark)
            if self.kind == "serial":
                zero = _DAY_0_1904 if self.from_1904 else _DAY_0
                times = zero + SECOND * np.rint(times / SECOND)
            stamps[:, :3] = np.where(np.abs(times) < 1e17, np.rint(times), np.nan)[:, None]
        for column, unit in self.hours.items():
            hours = _read_hours(cells[:, column], unit, mark)
            stamps[:, :3] += hours[:, :1]
            stamps[:, 3:] = hours[:, 1:]
        return stamps

    def texts(self, times: Floats, lines: Floats) -> list[str]:
        """Times as the plant's clock showed them. `lines` are from Timeline.place, oldest first."""
        latest = np.maximum(np.searchsorted(lines[:, 0], times, "right") - 1, 0)
        time, local, offsets = lines[latest].T
        times = times - time + local
        if self.kind == "elapsed":
            return [f"{time:.12g}" for time in (times / self.unit).tolist()]
        stamps, start = np.rint(times).astype("datetime64[us]").tolist(), 0 if self.dated else 11
        texts = [(text.rstrip("0") if "." in text else text)[start:] for text in map(str, stamps)]
        for k in np.flatnonzero(~np.isnan(offsets)).tolist():
            hours, minutes = divmod(round(abs(offsets[k]) * 60 / HOUR), 60)
            texts[k] += f"{'-' if offsets[k] < 0 else '+'}{hours:02}:{minutes:02}"
        return texts


def _read_hours(texts: Texts, unit: float | None, mark: str | None) -> Floats:
    """(N, 3), as from `parse_clock`."""
    if unit is None:
        return np.array(
            [parse_stamp(t)[3:] if " " in t and is_stamp(t) else parse_clock(t) for t in texts]
        )
    times = SECOND * np.rint(read_numbers(texts, mark) * unit / SECOND)
    return np.column_stack([times, *[times * np.nan] * 2])


def read_numbers(texts: Iterable[str], mark: str | None) -> Floats:
    """NaN for what is no number, or too large for a time in any unit."""
    numbers = np.array([parse_number(text, mark or ".") for text in texts])
    return np.where(np.abs(numbers) < 1e20, numbers, np.nan)
