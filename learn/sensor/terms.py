"""A soft sensor's inputs: delayed and smoothed forms of its tags, computed block by block."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Bools, Floats, Ints
from .conditioning import Channel
from .lags import ages, delayed, held, smoothed

OK, HELD, OUTSIDE = range(3)
MARGIN = 0.25  # A value is OUTSIDE if it passes its training range by this share of that range.
# A weighted sum of these filters, each (delay, lag), approximates most smooth responses.
BANK = ((0, 0), (1, 0), (2, 0), (3, 0), (4, 1), (6, 2), (10, 3), (14, 5), (20, 8), (30, 15))
LAGS = (0, 1, 3, 8, 20, 50, 125, 300, 750)  # These grow geometrically, as close lags act alike.


@dataclass(frozen=True)
class Term:
    """A channel's scores, smoothed by a first-order `lag`, from `delay` rows ago."""

    channel: int
    delay: int
    lag: float


def first_terms(terms: list[Term]) -> list[int]:
    """The place of each channel's first term, which is its main one."""
    owners = [term.channel for term in terms]
    return [owners.index(channel) for channel in sorted(set(owners))]


def forms(most_delay: int, most_lag: int) -> tuple[list[tuple[int, int]], int]:
    """The (delay, lag) pairs to search, and how many of the first are in the BANK.

    The smoother a form, the less a row of delay matters, so the wider apart its delays are. The
    slow ones, up to `most_lag`, have none.
    """
    bank = [form for form in BANK if max(form) <= most_delay]
    lags = [lag for lag in LAGS if 2 * lag <= most_delay]
    grid = [(d, lag) for lag in lags for d in range(0, most_delay + 1, 1 + 3 * lag // 4)]
    slow = [(0, lag) for lag in LAGS if lags[-1] < lag <= most_lag]
    return list(dict.fromkeys(bank + grid + slow)), len(bank)


def all_forms(
    z: Floats, pairs: list[tuple[int, int]], age: Ints, rows: Ints
) -> NDArray[np.float32]:
    """(G, len(rows)): each (delay, lag) form of the scores z (N,)."""
    delays, lags = np.array(pairs).T
    table = np.empty((len(pairs), len(rows)), np.float32)
    for lag in set(lags):
        series = smoothed(z, lag, age).astype(np.float32)
        table[lags == lag] = series[delayed(age, delays[lags == lag, None], rows)]
    return table


def beyond(x: Floats, low: Floats | float, high: Floats | float) -> Bools:
    return np.asarray(np.abs(x - (low + high) / 2) > (0.5 + MARGIN) * (high - low) + 1e-9)


class TermStream:
    """Turns readings into terms. How the rows are cut into blocks makes no difference."""

    def __init__(self, channels: list[Channel], terms: list[Term]) -> None:
        self.channels, self.terms = channels, terms
        self.kept = max([1, *(t.delay for t in terms), *(c.window for c in channels)])
        self.past: dict[object, NDArray[Any]] = {}  # It keeps the last rows of each series.
        self.main_delays = [terms[k].delay for k in first_terms(terms)]

    def _continued(self, key: object, new: NDArray[Any]) -> NDArray[Any]:
        """The series' last rows followed by the new ones."""
        whole = np.concatenate([self.past.get(key, new[:0]), new])
        self.past[key] = whole[-self.kept :]
        return whole

    def _last(self, key: object) -> Floats:
        return np.asarray(self.past.get(key, [])[-1:], np.float64)

    def feed(self, readings: Floats, restarts: Bools) -> tuple[Floats, Ints]:
        """Terms (N, T) for readings (N, K), and each row's status.

        The status is the worst over all tags, both now and at the delay of each tag's first term.
        """
        age = ages(self._continued("restarts", restarts))
        rows = np.arange(len(age) - len(restarts), len(age))
        status, series = np.zeros(len(rows), np.intp), dict[object, Floats]()
        for k, channel in enumerate(self.channels):
            z = channel.scores(readings[:, k])
            filled = self._continued(k, held(z, self._last(k).sum()))
            clean, replaced = channel.despike(filled, age)
            clean, replaced = clean[rows], replaced[rows]
            flags = np.where(np.isnan(z) | replaced, HELD, OK)
            unusable = np.isnan(z) & ~np.isnan(readings[:, k])
            flags[unusable | beyond(clean, channel.low, channel.high)] = OUTSIDE
            earlier = self._continued((k, "flags"), flags)[delayed(age, self.main_delays[k], rows)]
            status = np.maximum.reduce([status, flags, earlier])
            for lag in {term.lag for term in self.terms if term.channel == k}:
                start = self._last((k, lag))  # The recursion goes on from this value.
                both = smoothed(np.append(start, clean), lag, age[rows[0] - len(start) :])
                series[k, lag] = self._continued((k, lag), both[len(start) :])
        values = [series[t.channel, t.lag][delayed(age, t.delay, rows)] for t in self.terms]
        return np.reshape(values, (len(self.terms), len(rows))).T, status
