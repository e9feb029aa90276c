"""Which tags are held, frozen or outside, and how far that may put an estimate out."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..scaling import Scaler
from .conditioning import Channel
from .lags import silences
from .memory import Past
from .smoothing import recursion
from .terms import Cleaned, Lines, Term, first_terms

READ, MISSING, FROZEN, BEYOND = range(4)  # These are a tag's flags, from the best to the worst.
MARGIN = 0.25  # A value is BEYOND if it passes its training range by this share of that range.
NEVER = 1_000_000_000  # This count of rows is never reached, and still fits in 32 bits.
# The longest of a tag's n rests is a record, which chance breaks more easily if n is small. So a
# frozen tag must pass it by the share LONGER / √n, and by SPARE readings more.
LONGER, SPARE = 3.0, 5
SPANS = 2 ** np.arange(11)  # A tag's wandering is measured over so many rows.


@dataclass(frozen=True)
class Watch:
    """What training showed of one tag.

    rest     readings: it is frozen once it has repeated itself more often
    silence  rows: so many without a reading are usual, and the fit's errors include them
    wander   the variance that its score gains in a row, taken as a random walk
    effect   the RMS change of the estimate, as a score, when the tag is held at its mean
    filling  rows after a restart until its filters and its main delay have filled
    """

    rest: int = NEVER
    silence: int = 0
    wander: float = 0.0
    effect: float = 0.0
    filling: int = 0


def fit_watch(
    readings: Floats, channel: Channel, clean: Floats, main: Term, effect: float
) -> Watch:
    """From a tag's readings and clean scores (N,). A switch may rest for ever."""
    known = ~np.isnan(channel.scores(readings))
    values = readings[known]
    rests = silences(np.diff(values, prepend=np.nan) != 0)[0]
    n = rests.sum() ** 2 / (rests @ rests)  # Short rests count for little beside long ones.
    longest = (rests.max() - 1) * (1 + LONGER / np.sqrt(n))
    switch = np.isin(values, (values.min(), values.max())).all()
    spans = SPANS[len(clean) > SPANS]
    return Watch(
        NEVER if switch else int(longest) + SPARE,
        int(min(silences(known)[1] - 1, NEVER)),
        max(float(np.mean((clean[n:] - clean[:-n]) ** 2)) / int(n) for n in spans),
        effect,
        main.delay + int(2 * main.lag),  # Two time constants leave a seventh of the first value.
    )


def excess(x: Floats, low: Floats | float, high: Floats | float) -> Floats:
    """How far x lies beyond its range. It is negative within."""
    return np.asarray(np.maximum(x - high, low - x))


class Doubts(NamedTuple):
    """Each tag's flag (N, K), and the estimate's variance (N,) from unread and outside tags."""

    flags: Ints
    unread: Floats
    outside: Floats


class Watcher:
    """A tag that has gone unread for n rows may have moved by d, where d² = min(wander n, 1 + z²).

    That is a random walk, which ends no further from the held score z than any score of the tag.
    d passes through the tag's main term. The sensor is taken to be wrong by the tag's `effect` for
    each standard deviation of that term in d, and for each by which a term passes its range.
    """

    def __init__(
        self,
        watches: list[Watch],
        channels: list[Channel],
        terms: list[Term],
        scaler: Scaler,
        ranges: Floats,
    ) -> None:
        settings = np.reshape([list(vars(watch).values()) for watch in watches], (-1, 5))
        self.rest, self.silence, self.wander, self.effect, self.filling = settings.T
        self.channel_ranges = np.reshape([(c.low, c.high) for c in channels], (-1, 2)).T
        self.ranges, mains = ranges[:, : len(terms)], first_terms(terms)
        self.channel_room, self.room = (
            MARGIN * (high - low) + 1e-9 for low, high in (self.channel_ranges, self.ranges)
        )
        self.gains = self.effect / scaler.scale[mains]
        # The moves pass through the main terms, and the flags beside them through their delays.
        delays = [Term(len(mains) + k, terms[main].delay, 0) for k, main in enumerate(mains)]
        self.lines = Lines([*(terms[main] for main in mains), *delays], "doubts")
        owners = np.array([term.channel for term in terms], int)
        self.order = np.argsort(owners, kind="stable")
        self.starts = np.searchsorted(owners[self.order], range(len(mains)))

    def feed(self, past: Past, tags: Cleaned, x: Floats) -> Doubts:
        """For the scaled terms x (N, T). A flag counts now, and again at the tag's main delay."""
        count, unread, still = len(self.rest), ~tags.usable, ~tags.changed
        start = past["counts"][-1] if "counts" in past else np.repeat([0.0, NEVER], count)
        both = recursion(
            np.concatenate([still, unread], axis=1),
            np.concatenate([still & tags.usable, unread], axis=1).astype(float),
            start,
        )
        past["counts"], repeats, silent = both[-1:], both[:, :count], both[:, count:]
        frozen, unusable = repeats > self.rest, unread & ~np.isnan(tags.z)
        outside = unusable | (excess(tags.clean, *self.channel_ranges) > self.channel_room)
        now = np.where(
            outside, BEYOND, np.where(frozen, FROZEN, MISSING * (unread | tags.replaced))
        )
        lost = np.maximum(silent - self.silence, np.where(unusable, NEVER, repeats * frozen))
        lost = np.maximum(lost, (tags.age == 0)[:, None] * self.filling)
        moves = np.sqrt(np.minimum(self.wander * lost, 1 + tags.clean**2))
        later = self.lines.feed(past, np.concatenate([moves, now], axis=1), tags.age)
        beyond = excess(x, *self.ranges)
        flags = np.maximum(now, later[:, count:].astype(int))
        # A value that only stands in for a reading says nothing of where the plant is.
        stands_in = (moves > 0) & ((now == MISSING) | (now == FROZEN))
        flags[(self._worst(beyond - self.room) > 0) & ~stands_in] = BEYOND
        return Doubts(
            flags,
            later[:, :count] ** 2 @ self.gains**2,
            np.maximum(self._worst(beyond), 0) ** 2 @ self.effect**2,
        )

    def _worst(self, values: Floats) -> Floats:
        """The greatest (N, K) of each tag's values (N, T)."""
        return np.asarray(np.maximum.reduceat(values[:, self.order], self.starts, axis=1))
