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
    springs    the hours to which the zones' names show that it was put forward
    midnights  those that bore the date of the day just ended
    """

    def __init__(self) -> None:
        self.hours: dict[float, bool] = {}
        self.springs: set[float] = set()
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
        stamps = np.concatenate([self._recent, stamps])
        self._recent, local = stamps[-2:], stamps[:, 0]
        if learn:
            self._move_midnights(local)
        interval, hours = local[1:] - local[:-1], local // HOUR * HOUR
        hour, (local, offset, summer) = hours[2:], stamps[2:].T
        same_hour, named = hour == hours[1:-1], summer < stamps[1:-1, 2]
        hourly = np.maximum(abs(interval[1:]), abs(interval[:-1] - HOUR)) <= JITTER
        turn = same_hour & np.isnan(offset) & (named | hourly | (interval[1:] <= -HOUR / 3))
        for row in turn.nonzero()[0]:
            night = hour[row] % (7 * DAY) / HOUR in CHANGING_HOURS and summer[row] != 1
            turn[row] = named[row] or night
            if turn[row] and learn:
                self.hours[hour[row]] = self.hours.get(hour[row]) or named[row]
        time = np.where(np.isnan(offset), local, local - offset)
        for row in (learn & (summer > stamps[1:-1, 2]) & np.isnan(offset)).nonzero()[0]:
            if HOUR < interval[row + 1] <= 2 * HOUR + JITTER:  # A slower log keeps to local time.
                self.springs.add(hour[row])
        if self.springs:
            time -= HOUR * np.searchsorted(sorted(self.springs), local, "right")
        if self.hours:
            # The second pass lasts from the turn to the end of that hour, unless names tell.
            rows, starts = np.arange(1, len(local) + 1), np.array(sorted(self.hours))
            turned = np.maximum.accumulate(np.where(turn, rows, self._second - 1))
            second = turned >= np.maximum.accumulate(rows * ~same_hour)
            for start in filter(self.hours.get, starts):
                second = np.where((hour == start) & ~np.isnan(summer), summer == 0, second)
            time += HOUR * starts.searchsorted(local - HOUR * ~second, "right")
            self._second = second[-1]
        return np.array([time, local, offset]).T

    def _move_midnights(self, local: Floats) -> None:
        """Some loggers write 24:00 as 00:00. It then comes where the day's next line was due."""
        for row in 2 + (local[2:] % DAY == 0).nonzero()[0]:
            before, last, midnight = local[row - 2 : row + 1]
            if 0 < midnight + DAY - last <= 1.5 * min(last - before, DAY / 4):
                local[row] += DAY
                self.midnights.add(local[row])
