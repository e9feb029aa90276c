"""A plant's clock, turned into one that never goes back. Times are in microseconds."""

import numpy as np

from ....learn.arrays import Floats
from .stamps import DAY, HOUR, SECOND

JITTER = 10 * SECOND  # An hourly log's stamps keep to the hour within this.

# Clocks are put back in these hours of the week: Thursday's last, and from Saturday's last until
# 4 on Sunday. The week starts on a Thursday, as 1970 did.
CHANGING_HOURS = [23, 71, 72, 73, 74, 75]


class Timeline:
    """Places the lines of a log, in one go or one at a time. No line depends on a later one.

    hours      those in which the clock was put back, and whether the zones' names showed it
    midnights  those that bore the date of the day just ended
    """

    def __init__(self) -> None:
        self.hours: dict[float, bool] = {}
        self.midnights: set[float] = set()
        self.restart()

    def restart(self) -> None:
        """Begin another run of lines, such as the next file."""
        self._recent, self._second = np.full((2, 3), np.nan), False

    def place(self, stamps: Floats, learn: bool) -> Floats:
        """(N, 3): time, local time and offset from UTC.

        stamps  (N, 3)  local time, offset, and whether the zone is named as a summer's; or NaN
        learn   whether these lines may show a change of the clock, or only follow known ones
        """
        stamps = np.vstack([self._recent, stamps])
        local, offset, summer = stamps.T
        if learn:
            self._move_midnights(local)
        hour, interval = local // HOUR * HOUR, np.diff(local, prepend=np.nan)
        same_hour = np.diff(hour, prepend=np.nan) == 0
        named = np.diff(summer, prepend=np.nan) == -1
        hourly = np.maximum(abs(interval), abs(np.roll(interval, 1) - HOUR)) <= JITTER
        night = np.isin(hour % (7 * DAY) / HOUR, CHANGING_HOURS) & (summer != 1)
        turn = same_hour & np.isnan(offset) & (named | night & (hourly | (interval <= -HOUR / 3)))
        for row in np.flatnonzero(turn & learn):
            self.hours[hour[row]] = self.hours.get(hour[row]) or named[row]
        # The second pass lasts from the turn to the end of that hour, unless names tell otherwise.
        turn[1], rows = self._second, np.arange(len(local))
        second = np.maximum.accumulate(rows * turn) > np.maximum.accumulate((rows - 1) * ~same_hour)
        told = np.isin(hour, [start for start, by_name in self.hours.items() if by_name])
        second = np.where(told & ~np.isnan(summer), summer == 0, second)
        lag = HOUR * np.searchsorted(sorted(self.hours), local - HOUR * ~second, "right")
        self._recent, self._second = stamps[-2:], second[-1]
        return np.column_stack([local + lag - np.nan_to_num(offset), local, offset])[2:]

    def _move_midnights(self, local: Floats) -> None:
        """Some loggers write 24:00 as 00:00. It then comes where the day's next line was due."""
        interval = np.diff(local, prepend=np.nan)
        usual = np.minimum(np.roll(interval, 1), DAY / 4)
        late = (local % DAY == 0) & (interval > -DAY) & (interval + DAY <= 1.5 * usual)
        local[late] += DAY
        self.midnights.update(local[late].tolist())
