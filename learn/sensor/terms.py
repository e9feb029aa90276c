"""A soft sensor's inputs: delayed and smoothed forms of its tags, computed block by block."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Bools, Floats, Ints
from .conditioning import Channel
from .lags import ages, delayed, held
from .memory import Past, continued, last_row
from .smoothing import recursion, smoothed

# A weighted sum of these filters, each (delay, lag), approximates most smooth responses.
BANK = ((0, 0), (1, 0), (2, 0), (3, 0), (4, 1), (6, 2), (10, 3), (14, 5), (20, 8), (30, 15))
LAGS = (0, 1, 3, 8, 20, 50, 125, 300, 750)  # These grow geometrically, as close lags act alike.


class Form(NamedTuple):
    """A series smoothed by a first-order `lag`, or its running `total`, from `delay` rows ago."""

    delay: int
    lag: int
    total: bool = False


@dataclass(frozen=True)
class Term:
    """A form of a channel's scores."""

    channel: int
    delay: int
    lag: float
    total: bool = False


def first_terms(terms: list[Term]) -> list[int]:
    """The place of each channel's first term, which is its main one."""
    owners = [term.channel for term in terms]
    return [owners.index(channel) for channel in sorted(set(owners))]


def forms(most_delay: int, most_lag: int, totals: bool) -> tuple[list[Form], int]:
    """The forms to search, and how many of the first are in the bank.

    The smoother a form, the less a row of delay matters, so the wider apart its delays are. The
    slow ones, up to `most_lag`, have none.
    """
    bank = [Form(*form) for form in BANK if max(form) <= most_delay] + [Form(0, 0, True)] * totals
    lags = [lag for lag in LAGS if 2 * lag <= most_delay]
    grid = [Form(d, lag) for lag in lags for d in range(0, most_delay + 1, 1 + 3 * lag // 4)]
    slow = [Form(0, lag) for lag in LAGS if lags[-1] < lag <= most_lag]
    return list(dict.fromkeys(bank + grid + slow)), len(bank)


def all_forms(z: Floats, wanted: list[Form], age: Ints, rows: Ints) -> NDArray[np.float32]:
    """(G, len(rows)): each form of the scores z (N,)."""
    delays, lags, totals = np.array(wanted).T
    table = np.empty((len(wanted), len(rows)), np.float32)
    for lag, total in set(zip(lags, totals, strict=True)):
        series, alike = smoothed(z, lag, age, total), (lags == lag) & (totals == total)
        table[alike] = series.astype(np.float32)[delayed(age, delays[alike, None], rows)]
    return table


class Lines:
    """The filters and delay lines of some terms. Terms that differ only in delay share one."""

    def __init__(self, terms: list[Term], name: str) -> None:
        own = [(term.channel, term.lag, term.total) for term in terms]
        filters = list(dict.fromkeys(own))
        channels, lags, self.totals = np.reshape(filters, (-1, 3)).T
        self.name, self.channels = name, channels.astype(int)
        self.kept = np.where(self.totals, 1, lags / (1 + lags))
        self.columns = np.array([filters.index(key) for key in own], int)
        self.delays = np.array([term.delay for term in terms], int)
        self.depth = max([1, *(term.delay for term in terms)])

    def feed(self, past: Past, x: Floats, age: Ints) -> Floats:
        """The terms (N, T) of series (N, K), as `smoothed` and `delayed` define them."""
        a: Floats = self.kept * (age > 0)[:, None]
        b = np.maximum(1 - a, self.totals) * x[:, self.channels]
        s = recursion(a, b, last_row(past, self.name, len(self.kept)))
        s = continued(past, self.name, s, self.depth)
        rows = np.arange(len(s) - len(x), len(s))[:, None]
        return np.asarray(s[rows - np.minimum(age[:, None], self.delays), self.columns])


class Cleaned(NamedTuple):
    """The steps of `Channel`, for readings (N, K).

    age       (N,)  rows since the last restart
    z         the scores, with NaN where there was no reading
    usable    where they passed the gate
    changed   where the last usable score is not that of the row before
    clean     the result
    replaced  where the filter took out a spike
    """

    age: Ints
    z: Floats
    usable: Bools
    changed: Bools
    clean: Floats
    replaced: Bools


class TermStream:
    """Turns readings into terms. How the rows are cut into blocks makes no difference."""

    def __init__(self, channels: list[Channel], terms: list[Term]) -> None:
        settings = [(channel.centre, channel.scale, channel.gate) for channel in channels]
        self.centres, self.scales, self.gates = np.reshape(settings, (-1, 3)).T
        self.filtered = {k: channel for k, channel in enumerate(channels) if channel.window > 1}
        self.window = max([1, *(channel.window for channel in channels)])
        self.lines = Lines(terms, "terms")

    def feed(self, past: Past, readings: Floats, restarts: Bools) -> tuple[Floats, Cleaned]:
        """Terms (N, T) for readings (N, K), and what became of those."""
        count, z = len(restarts), (readings - self.centres) / self.scales
        age = ages(restarts, int(past["age"][-1]) if "age" in past else -1)
        usable, before = np.abs(z) <= self.gates, last_row(past, "filled", len(self.gates))
        clean = held(np.where(usable, z, np.nan), before)
        changed = clean != np.concatenate([before[None], clean[:-1]])
        filled = continued(past, "filled", clean, self.window)
        earlier_ages = continued(past, "age", age.astype(float), self.window).astype(int)
        for k, channel in self.filtered.items():
            clean[:, k] = channel.despike(filled[:, k], earlier_ages)[0][-count:]
        cleaned = Cleaned(age, z, usable, changed, clean, clean != filled[-count:])
        return self.lines.feed(past, clean, age), cleaned
