"""Finds the columns that give a plant table's time."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ....learn.arrays import Floats
from ...runtime.errors import InputError, warn
from ..numbers import is_number
from .clock import Clock, read_numbers
from .durations import UNITS
from .plant import Reading
from .stamps import DAY, HOUR, SECOND, is_clock, is_stamp, parse_stamp

Sample = dict[int, list[str]]  # for each column, its first cells that are not empty

NO_TIME = "none"  # the value of --time for rows that have no times

_TIME = re.compile(
    r"(elapsed|unix|epoch|excel|sample|sampling|local|utc|event|log|record|source|server|report)?"
    r"(time|timestamp|date|datetime|datetimestamp|zeit|zeitstempel|datum|uhrzeit|fecha|hora)"
    r"(utc|gmt|local|unix|elapsed|string|sampled)?|elapsed|unix|epoch|t?stamp|sampled"
)
# What befell a reading after it was taken.
_LATER = re.compile(
    r"(?i)report|result|receiv|analy[sz]ed|enter|approv|releas|server|insert|modif|updat|export"
)
# A time of day, or a year and at least two more numbers.
_TIME_LIKE = re.compile(r"\d[:h]\d\d|(?=.*(?<!\d)(19|20)\d\d(?!\d))^\D*\d+\D+\d+\D+\d")
_ZONE = re.compile(r"\b(?!GMT|BST)([A-Z]{1,3}?)[SD]?[TZ]\W*$")
_NO_DATE = -23741 * DAY  # A spreadsheet dates a bare time of day before 1905.


def names_time(heading: str) -> bool:
    return bool(_TIME.fullmatch(_name_and_unit(heading)[0]))


def _name_and_unit(heading: str) -> tuple[str, float | None]:
    """Time (h), time_h and time in hours give time and 3600."""
    words = re.findall(r"[^\W_]+", heading.casefold())
    if words and words[-1] in UNITS:
        return "".join(word for word in words[:-1] if word != "in"), UNITS[words[-1]]
    return "".join(re.findall(r"[^\W_]+", re.split(r"[\[(,]", heading.casefold())[0])), None


def _mostly(test: Callable[[str], object], cells: list[str]) -> bool:
    return 2 * sum(map(bool, map(test, cells))) >= max(len(cells), 1)


class TimeColumns:
    """The columns in `sample` that could be the time. `chosen` are those that --time names."""

    def __init__(
        self,
        header: Sequence[str],
        sample: Sample,
        mark: str | None,
        chosen: list[int],
        reading: Reading,
    ) -> None:
        self._header, self._sample, self._mark = header, sample, mark
        self._chosen, self._reading = chosen, reading
        self._named = chosen + [k for k in sample if sample[k] and names_time(header[k])]
        self.clocks = {k: clock for k in sample if sample[k] and (clock := self._alone(k))}

    def clock(self) -> Clock | None:
        """A date comes first, with any time of day that it lacks. A number is the last resort."""
        clocks, sample = self.clocks, self._sample
        sure = [k for k in clocks if k in self._named or clocks[k].kind in ("date", "time of day")]
        numbers = [k for k in sample if _mostly(is_number, sample[k][:9])]
        fields = {self._header[k].casefold(): k for k in numbers}
        dates = [k for k in sure if clocks[k].dated]
        hours = [k for k in sure if clocks[k].kind == "time of day"]
        if dates:
            clock: Clock | None = clocks[self._only(dates)]
        elif fields.keys() >= {"year", "month", "day"}:
            clock = Clock("date", [fields["year"], fields["month"], fields["day"]])
        elif stamps := hours or [k for k in clocks if clocks[k].dated and not sure]:
            clock = clocks[k := self._only(stamps)]
            if clock.kind == "unix":
                self._check_stamp(k)
        else:
            clock = next((clocks[k] for k in [*sure, *clocks]), None)
        if clock and clock.local and (clock.first[1:] or not self._has_hours(clock.first[0])):
            clock = replace(clock, hours=self._time_of_day(clock.first, hours, fields))
        elif clock and not self._chosen:
            self._check_sampled(clock.first[0], hours)
        unread = [] if clock else [k for k in sample if self._looks_like_time(sample[k])]
        for k in self._chosen or self._named or unread:
            if clock and (not self._chosen or set(self._chosen) & set(clock.columns)):
                break
            if k in clocks:
                return clocks[k]
            raise InputError(
                f"{''.join(sample[k][:1])!r} under {self._header[k]} is no time that can be read."
                " Give its form, as in --time-format '%d.%m.%Y %H:%M', or give --time none."
            )
        if not clock:
            return None
        return replace(clock, zone=self._zone(clock.columns[-1]), zoned=self._has_offset(clock))

    def _has_offset(self, clock: Clock) -> bool:
        count = min(9, *(len(self._sample[k]) for k in clock.columns))
        if not (clock.local and count):
            return False
        cells = np.empty((count, len(self._header)), object)
        for k in clock.columns:
            cells[:, k] = self._sample[k][:count]
        return not np.isnan(clock.read(cells, self._mark)[:, 3]).all()

    def _check_sampled(self, date: int, hours: list[int]) -> None:
        """A sample's own time of day cannot borrow the date of a later event."""
        for k in (k for k in hours if k != date and "sampl" in self._header[k].casefold()):
            if (np.abs(self._times(k)[0] % DAY - self._times(date)[0] % DAY) > 60 * SECOND).any():
                raise InputError(
                    f"{self._header[k]} has no date, and differs from {self._header[date]}."
                    f" Write it with its date, or give --time {self._header[date]!r}."
                )

    def _check_stamp(self, k: int) -> None:
        """A totaliser rises too, and may be as large as Unix seconds, but its steps are uneven.

        A clock's differ by its jitter: at most 2 s, and a twentieth of the step.
        """
        name, steps = self._header[k], np.abs(np.diff(np.unique(self._numbers(self._sample[k]))))
        usual = np.median(steps) if len(steps) else 0
        even = 2 * np.sum(np.abs(steps - usual) <= min(2, usual / 20)) >= len(steps)
        if not (even or self.clocks[k].unit < SECOND or re.search("(?i)time|stamp|^ts?$", name)):
            raise InputError(
                f"{name} could be a Unix time or a total. Give --time {name!r} or --time none."
            )
        warn(f"{name} is taken as the Unix time. If it is a tag, give --time none.")

    def _zone(self, k: int) -> str:
        """As its cells or its heading name it, alike in summer and winter: CE for CET and CEST."""
        named = _ZONE.search("".join(self._sample[k][:1]))
        headed = re.search(r"(?:UTC|GMT)(?:([+-])0?([1-9]\d?))?", self._header[k].upper())
        return named[1] if named else "UTC" + "".join(headed.groups("")) if headed else ""

    def _alone(self, k: int) -> Clock | None:
        """The time that one column could give."""
        cells, named, form = self._sample[k], k in self._named, self._reading.time_format
        numeric = _mostly(is_number, cells[:9])
        if form and _mostly(lambda cell: is_stamp(cell, form), cells):
            return Clock("date", [k], form=form) if named or not (numeric and self._named) else None
        spelt = named or not numeric or len(cells[0]) == len("20240310143000")
        if spelt and _mostly(is_stamp, cells):
            return Clock("time of day" if parse_stamp(cells[0])[0] < _NO_DATE else "date", [k])
        if spelt and _mostly(is_clock, cells):
            return Clock("time of day", [k])
        if not numeric:
            return None
        kind, unit = _kind_and_unit(self._header[k], self._numbers(cells[:9]))
        if named:
            return Clock(kind, [k], unit)
        if kind == "unix":  # One line cannot show a rise, but a model knows if its rows had times.
            moves = np.sign(np.diff(self._numbers(cells)))
            steady = abs(moves.sum()) > 0.8 * abs(moves).sum() if len(moves) else self._reading.step
        else:
            steady = _may_be_time(self._header[k]) and (np.diff(self._numbers(cells)) > 0).all()
        return Clock(kind, [k], unit) if steady else None

    def _looks_like_time(self, cells: list[str]) -> bool:
        """One line cannot show that its cells change, but a model knows if its rows had times."""
        changing = len(set(cells)) > 1 if cells[1:] else self._reading.step
        return bool(changing) and _mostly(_TIME_LIKE.search, cells) and not is_number(cells[0])

    def _only(self, columns: list[int]) -> int:
        """The one that --time or the headings point to, unless all give the same times."""
        timely = [k for k in columns if not _LATER.search(self._header[k])]
        if chosen := [k for k in columns if k in self._chosen]:
            columns = chosen
        elif any(k in self._named or "sampl" in self._header[k].casefold() for k in timely):
            columns = timely
        # One stamp throughout, such as the start of the query, is no rival.
        fixed = [k for k in columns if self._sample[k][1:] and len(set(self._sample[k])) == 1]
        fixed = [k for k in fixed if k not in self._named and ":" in self._sample[k][0]]
        columns = [k for k in columns if k not in fixed] or columns
        best = max(columns, key=self._has_hours)
        for k in columns if chosen or not self._chosen else ():
            ours, theirs = self._times(best), self._times(k)
            if not self._has_hours(k) and (len(theirs) > 1 or ":" not in self._sample[k][0]):
                ours = ours // DAY * DAY
            if ours.shape != theirs.shape or (np.abs(ours - theirs) > 0).any():
                a, b = sorted([best, k])
                options = " or ".join(f"--time {self._header[k]!r}" for k in columns[:5])
                raise InputError(
                    f"columns {a + 1} and {b + 1} hold different times. Say when the readings were"
                    f" taken, with {options}."
                    " If each tag has its own times, save each as a file and name them all."
                )
        return best

    def _times(self, k: int) -> Floats:
        cells = np.array(self._sample[k], object)[:, None]
        return replace(self.clocks[k], first=[0]).read(cells, self._mark)[:, :3]

    def _has_hours(self, k: int) -> bool:
        return bool((self._times(k) % DAY > 0).any())

    def _time_of_day(
        self, date: list[int], hours: list[int], fields: dict[str, int]
    ) -> dict[int, float | None]:
        """The `hours` of a Clock whose dates have none."""
        if "hour" in fields:
            units = {"hour": HOUR, "minute": 60 * SECOND, "second": SECOND}
            return {fields[name]: unit for name, unit in units.items() if name in fields}
        if hours[1:] and self._chosen:
            warn(f"the date under {self._header[date[0]]} is taken to be that of the chosen time.")
        if hours:
            return {self._only(hours): None}
        # A stream's first line may be at midnight. Only a true time of day adds to such a stamp.
        for k in self._named if ":" not in self._sample[date[0]][0] else ():
            if k in date or (k in self.clocks and self.clocks[k].kind == "date"):
                continue
            if k not in self.clocks or all(re.fullmatch(r"\d{4,6}", c) for c in self._sample[k]):
                return {k: None}
            if (highest := self._numbers(self._sample[k]).max()) <= 24:
                return {k: DAY if highest < 1 else HOUR}
        return {}

    def _numbers(self, cells: list[str]) -> Floats:
        return read_numbers(filter(is_number, cells), self._mark)


def _may_be_time(heading: str) -> bool:
    """Such as t, T (s) or minutes, which are the time only if they rise. A bare T is a tag."""
    name, unit = _name_and_unit(heading)
    plural = heading.casefold() in ("seconds", "minutes", "hours", "days")
    return plural or heading in ("t", "ts") or (name == "t" and unit is not None)


def _kind_and_unit(heading: str, numbers: Floats) -> tuple[str, float]:
    name, unit = _name_and_unit(heading)
    for scale in (1, 1e3, 1e6, 1e9):  # In Unix seconds, the range below is 1989 to 2096.
        if 6e8 <= numbers[0] / scale < 4e9 and "elapsed" not in name:
            return "unix", SECOND / scale
    like_days = "dat" in name or len(numbers) == 1 or np.median(np.abs(np.diff(numbers))) < 1
    if unit is None and 30_000 < numbers[0] < 70_000 and like_days:
        return "serial", DAY  # In a spreadsheet's days, that range is 1982 to 2091.
    return "elapsed", SECOND * (unit or 1)
