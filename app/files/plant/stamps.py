"""Dates and times of day, as people and historians spell them. Times are in microseconds."""

import math
import re
from contextlib import suppress
from datetime import date
from functools import lru_cache

import numpy as np

from ....learn.arrays import Floats
from ...runtime.errors import InputError

ORDERS = ("dmy", "mdy", "ymd")
SECOND = 1e6
HOUR = 3600 * SECOND
DAY = 24 * HOUR

_MONTH_NAMES = (
    "jan ene gen|feb fév fev|mar mär mrz|apr abr avr|may mai mei|jun juin"
    "|jul juil|aug ago aoû|sep set|oct okt out|nov|dec dez déc dic"
)
_MONTHS = {name: k for k, names in enumerate(_MONTH_NAMES.split("|"), 1) for name in names.split()}
_MONTH = r"[^\W\d_]{3,9}\.?"
_STAMP = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
    r"(\d{1,4}[-/.] ?\d\d?[-/.] ?\d{1,4}|(?:19|20)\d{6}"
    rf"|\d{{1,4}}\.?[-/ ]?{_MONTH}[-/, ]*\d{{1,4}}|{_MONTH}[-/ ]\d\d?[-/, ]+\d{{2,4}})"
    r"(?:(?:t|,? +(?:- |at )?|[_:-]|(?=\d{6}$))(\d.*))?"
)
_CLOCK = re.compile(
    r"(\d{1,4}?)(?:[:.h-]?(\d\d)(?:[:.-]?(\d\d(?:[.,]\d+)?))?)?\s*(?:([ap])\.?m\.?)?"
    r"\s*(?:(z|utc|gmt)?(?:([+-])(\d\d?):?(\d\d)?)?|[a-z]{2,3}t)"
)
_ISO_LINES = re.compile(r"(?:\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d\n)+")
_NO_DAY = (math.nan,) * 3


def parse_stamp(text: str) -> tuple[float, ...]:
    """The day under each of ORDERS, the time of day, and the offset from UTC. NaN where none."""
    if match := _STAMP.fullmatch(text.strip(" '\t").lower()):
        return _days(match[1]) + parse_clock(match[2] or "0:00")
    return (*_NO_DAY, math.nan, math.nan)


def parse_stamps(texts: list[str]) -> Floats:
    """(N, 5) from `parse_stamp`, or from NumPy where it can, which is many times faster."""
    if _ISO_LINES.fullmatch("\n".join(texts) + "\n"):
        with suppress(ValueError):
            days, clocks = divmod(np.array(texts, "datetime64[s]").astype(np.int64), 86400)
            return np.column_stack([*[days * DAY] * 3, clocks * SECOND, days * np.nan])
    return np.array(list(map(parse_stamp, texts)))


def is_stamp(text: str) -> bool:
    *days, clock, _ = parse_stamp(text)
    return not (math.isnan(clock) or all(map(math.isnan, days)))


def is_clock(text: str) -> bool:
    spelt = re.match(r"\s*\d+(:\d\d|\.\d\d\.\d\d)", text)
    return bool(spelt) and not math.isnan(parse_clock(text)[0])


@lru_cache(maxsize=1024)
def _days(text: str) -> tuple[float, ...]:
    fields = (
        [text[:4], text[4:6], text[6:]] if text.isdigit() else re.findall(r"[^\W\d]+|\d+", text)
    )
    a, b, c = fields
    if len(a) == 4 and a.isdigit():
        return (_day(a, b, c),) * 3
    if a.isalpha():
        return (_day(c, a, b),) * 3
    if b.isalpha():
        return (_day(c, b, a),) * 3
    return _day(c, b, a), _day(c, a, b), _day(a, b, c) if len(a) == 2 else math.nan


def _day(year: str, month: str, day: str) -> float:
    try:
        number = _MONTHS.get(month[:4]) or _MONTHS.get(month[:3]) or int(month)
        century = {2: 2000 if year < "70" else 1900, 4: 0}[len(year)]
        return (date(century + int(year), number, int(day)) - date(1970, 1, 1)).days * DAY
    except (ValueError, KeyError):
        return math.nan


@lru_cache(maxsize=1 << 14)
def parse_clock(text: str) -> tuple[float, float]:
    """The time since midnight, and the offset from UTC."""
    match = _CLOCK.fullmatch(text.strip().lower())
    if not match or not (match[2] or match[4]):
        return math.nan, math.nan
    hour, minute = int(match[1]), int(match[2] or 0)
    second, half, utc, sign = float((match[3] or "0").replace(",", ".")), *match.group(4, 5, 6)
    if minute > 59 or second >= 61:
        return math.nan, math.nan
    if half and hour <= 12:
        hour = hour % 12 + 12 * (half == "p")
    offset = 0 if utc else math.nan
    if sign:
        offset = int(sign + "1") * (60 * int(match[7]) + int(match[8] or 0)) * 60 * SECOND
    return round((3600 * hour + 60 * minute + second) * SECOND), offset


def choose_order(times: Floats, usual: str | None) -> str | None:
    """The order of dates (N, 3) that were read under each, or None if all give the same."""
    if (times == times[:, :1]).all():
        return None
    fitting = _fitting_orders(times)
    if len(fitting) == 1:
        return ORDERS[fitting[0]]
    if usual and ORDERS.index(usual) in fitting:
        return usual
    differing = np.flatnonzero(np.ptp(times[:, fitting], axis=1) > 0)
    if not len(differing):  # as on 03/03
        return None
    days = {str(times[differing[0], k].astype("datetime64[us]"))[:10]: k for k in fitting[::-1]}
    raise InputError(
        f"the dates leave their order open: one could be {' or '.join(reversed(days))}."
        f" Give --date-order {' or '.join(ORDERS[k] for k in fitting)}."
    )


def read_in_order(times: Floats, order: str | None) -> Floats:
    return times[:, ORDERS.index(order) if order else _fitting_orders(times)[0]]


def _fitting_orders(times: Floats) -> list[int]:
    """Which of ORDERS fit best, for stamps (N, 3) that were read under each."""
    counts = np.isfinite(times).sum(axis=0)
    fitting = [k for k in range(3) if counts[k] == counts.max()]
    # Read the wrong way, 10/03/24 and 11/03/24 lie a year apart.
    years = {k: np.unique(times[:, k] // (365.25 * DAY)).size for k in fitting}
    if 2 in years and len(years) > 1:
        others = min(years[k] for k in fitting[:-1])
        return fitting if years[2] == others else fitting[:-1] if years[2] > others else [2]
    return fitting
