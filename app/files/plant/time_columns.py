"""Finds the columns that give a plant table's time."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from ....learn.arrays import Floats
from ...runtime.errors import InputError
from ..numbers import is_number
from .clock import Clock, read_numbers
from .durations import UNITS
from .stamps import DAY, HOUR, SECOND, is_clock, is_stamp, parse_stamp

Sample = dict[int, list[str]]  # for each column, its first cells that are not empty

_TIME = re.compile(
    r"(elapsed|unix|epoch|excel|sample|sampling|local|utc|event|log|record|source)?"
    r"(time|timestamp|date|datetime|datetimestamp|zeit|zeitstempel|datum|uhrzeit|fecha|hora)"
    r"(utc|gmt|local|unix|elapsed)?|elapsed|unix|epoch"
)


def names_time(heading: str) -> bool:
    return bool(_TIME.fullmatch(_name_and_unit(heading)[0]))


def _name_and_unit(heading: str) -> tuple[str, float | None]:
    """Time (h), time_h and time in hours give time and 3600."""
    words = re.findall(r"[^\W_]+", heading.casefold())
    if words and words[-1] in UNITS:
        return "".join(word for word in words[:-1] if word != "in"), UNITS[words[-1]]
    return "".join(re.findall(r"[^\W_]+", re.split(r"[\[(]", heading.casefold())[0])), None


def _mostly(test: Callable[[str], bool], cells: list[str]) -> bool:
    return 2 * sum(map(test, cells)) >= max(len(cells), 1)


def find_clock(header: Sequence[str], sample: Sample, mark: str | None) -> Clock | None:
    """The time among the columns in `sample`. A heading that promises a time must give one."""
    named = [k for k, cells in sample.items() if cells and names_time(header[k])]
    spelt = named + [k for k in sample if k not in named and not _mostly(is_number, sample[k][:9])]
    dates = [k for k in spelt if _mostly(is_stamp, sample[k])]
    dates.sort(key=lambda k: parse_stamp(sample[k][0])[0] < 0)  # a spreadsheet's 1899 is no date
    clocks = [k for k in spelt if _mostly(is_clock, sample[k])]
    fields = {header[k].casefold(): k for k in sample if _mostly(is_number, sample[k][:9])}
    _refuse_own_times(header, sample, sorted(dates))
    if dates:
        clock = Clock("date", dates[:1])
        bare = not any(parse_stamp(cell)[3] > 0 for cell in sample[dates[0]])
    elif fields.keys() >= {"year", "month", "day"}:
        clock, bare = Clock("date", [fields["year"], fields["month"], fields["day"]]), True
    else:
        counting = _counting_clock(header, sample, [k for k in named if k not in clocks], mark)
        if not (counting and counting.dated):
            return Clock("time of day", clocks[:1]) if clocks else counting
        whole = not (_numbers(sample[counting.first[0]], mark) % 1).any()
        clock, bare = counting, counting.kind == "serial" and whole
    if bare:
        # A stream's first line may be at midnight. Only a true time of day adds to such a stamp.
        midnight = dates and ":" in sample[dates[0]][0]
        dated = [k for k in dates if parse_stamp(sample[k][0])[0] >= 0]
        others = [k for k in clocks + named * (not midnight) if k not in clock.first + dated]
        clock.hours = _time_of_day(sample, others, fields, mark)
    return clock


def _time_of_day(
    sample: Sample, columns: list[int], fields: dict[str, int], mark: str | None
) -> dict[int, float | None]:
    """The `hours` of a Clock whose dates have none."""
    if "hour" in fields:
        units = {"hour": HOUR, "minute": 60 * SECOND, "second": SECOND}
        return {fields[name]: unit for name, unit in units.items() if name in fields}
    for k in columns:
        if not _mostly(is_number, sample[k]) or all(re.fullmatch(r"\d{4,6}", c) for c in sample[k]):
            return {k: None}
        if (highest := _numbers(sample[k], mark).max()) <= 24:
            return {k: DAY if highest < 1 else HOUR}
    return {}


def _numbers(cells: list[str], mark: str | None) -> Floats:
    return read_numbers(filter(is_number, cells), mark)


def _may_be_time(heading: str) -> bool:
    """Such as t, T (s) or minutes, which are the time only if they rise. A bare T is a tag."""
    name, unit = _name_and_unit(heading)
    plural = heading.casefold() in ("seconds", "minutes", "hours", "days")
    return plural or heading in ("t", "ts") or (name == "t" and unit is not None)


def _counting_clock(
    header: Sequence[str], sample: Sample, named: list[int], mark: str | None
) -> Clock | None:
    """A time that is a number."""
    for k in named + [k for k in sample if _may_be_time(header[k])]:
        if _mostly(is_number, sample[k]):
            numbers = _numbers(sample[k], mark)
            if k in named or (np.diff(numbers) > 0).all():
                kind, unit = _kind_and_unit(header[k], numbers)
                return Clock(kind, [k], unit)
        elif k in named:
            raise InputError(
                f"{sample[k][0]!r} under {header[k]} is no time that can be read."
                " Write it as 2024-03-10 14:30:00, or remove the column."
            )
    return None


def _kind_and_unit(heading: str, numbers: Floats) -> tuple[str, float]:
    name, unit = _name_and_unit(heading)
    for scale in (1, 1e3, 1e6, 1e9):  # In Unix seconds, the range below is 1989 to 2096.
        if 6e8 <= numbers[0] / scale < 4e9 and "elapsed" not in name:
            return "unix", SECOND / scale
    like_days = "dat" in name or len(numbers) == 1 or np.median(np.abs(np.diff(numbers))) < 1
    if unit is None and 30_000 < numbers[0] < 70_000 and like_days:
        return "serial", DAY  # In a spreadsheet's days, that range is 1982 to 2091.
    return "elapsed", SECOND * (unit or 1)


def _refuse_own_times(header: Sequence[str], sample: Sample, dates: list[int]) -> None:
    """Some historians put a time column beside each tag. One of them must not serve for all."""
    apart = len(dates) > 1 and np.diff(dates).min() > 1 and 3 * len(dates) >= len(header) - 1
    if apart and any(sample[k] != sample[dates[0]] for k in dates):
        raise InputError(
            f"columns {dates[0] + 1} and {dates[1] + 1} hold different times."
            " Remove one, or save each tag with its times as a file of its own and name them all."
        )
