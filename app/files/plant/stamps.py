"""Dates and times of day, as people and historians spell them. Times are in microseconds."""

import math
import re
from contextlib import suppress
from datetime import date, datetime, timedelta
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
    r"(\d{1,4}[-/.] ?\d\d?[-/.] ?\d{1,4}|(?:19|20)\d{6}|\d\d? \d\d? \d{4}|\d{4} \d\d? \d\d?"
    rf"|\d{{1,4}}\.?[-/ ]?{_MONTH}[-/, ]*\d{{1,4}}|{_MONTH}[-/ ]\d\d?[-/, ]+\d{{2,4}})"
    r"(?:(?:t|,? +(?:- |at )?|[_:-]|(?=\d{6}$))(\d.*))?"
)
_CLOCK = re.compile(
    r"(\d{1,4}?)(?:[:.h-]?(\d\d)(?:[:.-]?(\d\d(?:[.,]\d+)?))?)?\s*(?:([ap])\.?m\.?)?"
    r"\s*(z|utc|gmt|bst)?(?:([+-])(\d\d?):?(\d\d)?)?"
    r"\s*[\[(]?([a-z]{1,4}[tz]|utc|msk|[a-z]+/[\w/+-]+|[a-z. ]+ time)?[\])]?"
)
_SUMMER = re.compile(r".+(dt|sz)|(ce|ee|me|we|cl|py)st|.*(summer|daylight).*")  # among zones' names
_ISO_LINES = re.compile(r"(?:\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d\n)+")
_NOTHING = (math.nan,) * 3


def formatted_time(text: str, form: str) -> datetime:
    """As strptime, which refuses a day without a year. Such a day is taken to be in 1900."""
    if not re.search(r"%[YyGcxFD]", form):
        text, form = f"{text} 1900", f"{form} %Y"
    return datetime.strptime(text, form)


def parse_stamp(text: str, form: str | None = None) -> tuple[float, ...]:
    """The day under each of ORDERS, and then as `parse_clock`. `form` is a format for strptime."""
    if form:
        with suppress(ValueError, re.error):
            stamp, tick = formatted_time(text.strip(), form), timedelta(microseconds=1)
            day, clock = divmod((stamp.replace(tzinfo=None) - datetime(1970, 1, 1)) / tick, DAY)
            offset = math.nan if (ahead := stamp.utcoffset()) is None else ahead / tick
            return *[day * DAY] * 3, clock, offset, math.nan
    elif match := _STAMP.fullmatch(text.strip(" '\t").lower()):
        return _days(match[1]) + parse_clock(match[2] or "0:00")
    return _NOTHING * 2


def parse_stamps(texts: list[str], form: str | None) -> Floats:
    """(N, 6) from `parse_stamp`, or from NumPy where it can, which is many times faster."""
    if not form and len(texts) > 1 and _ISO_LINES.fullmatch("\n".join(texts) + "\n"):
        with suppress(ValueError):
            days, clocks = divmod(np.array(texts, "datetime64[s]").astype(np.int64), 86400)
            return np.column_stack([*[days * DAY] * 3, clocks * SECOND, *[days * np.nan] * 2])
    return np.array([parse_stamp(text, form) for text in texts])


def is_stamp(text: str, form: str | None = None) -> bool:
    *days, clock, _, _ = parse_stamp(text, form)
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
    except ValueError, KeyError:
        return math.nan


@lru_cache(maxsize=1 << 14)
def parse_clock(text: str) -> tuple[float, ...]:
    """The time since midnight, the offset from UTC, and whether a zone's name is a summer's.

    Each is NaN where the text does not give it. Only Greenwich's own names count as offsets.
    """
    match = _CLOCK.fullmatch(text.strip().lower())
    if not match or not (match[2] or match[4]):
        return _NOTHING
    hour, minute = int(match[1]), int(match[2] or 0)
    second, half, utc, sign = float((match[3] or "0").replace(",", ".")), *match.group(4, 5, 6)
    if minute > 59 or second >= 61:
        return _NOTHING
    if half and hour <= 12:
        hour = hour % 12 + 12 * (half == "p")
    offset = HOUR * (utc == "bst") if utc else math.nan
    if sign:
        offset = int(sign + "1") * (60 * int(match[7]) + int(match[8] or 0)) * 60 * SECOND
    summer = bool(_SUMMER.fullmatch(match[9])) if match[9] else math.nan
    return round((3600 * hour + 60 * minute + second) * SECOND), offset, summer


def read_dates(times: Floats, usual: str | None) -> tuple[Floats, str | None]:
    """Of stamps (N, 3) that were read under each of ORDERS, the right ones (N,) and their order.

    `usual` settles an open order. The order is None if it does not matter, as on 03/03.
    """
    if (times == times[:, :1]).all():
        return times[:, 0], None
    fitting = _fitting_orders(times)
    fitting = [k for k in fitting if ORDERS[k] == usual] or fitting
    if len(fitting) == 1:
        return times[:, fitting[0]], ORDERS[fitting[0]]
    for row in times[np.ptp(times[:, fitting], axis=1) > 0]:
        days = dict.fromkeys(str(row[k].astype("datetime64[us]"))[:10] for k in fitting)
        raise InputError(
            f"the dates leave their order open: one could be {' or '.join(days)}."
            f" Give --date-order {' or '.join(ORDERS[k] for k in fitting)}."
        )
    return times[:, fitting[0]], None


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
