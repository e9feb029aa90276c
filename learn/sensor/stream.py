"""A soft sensor, and its estimates block by block."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..narx import run_narx
from ..scaling import Scaler
from .band import DEVIATIONS, Band, stretches
from .bias import Bias, follow
from .conditioning import Channel
from .lags import ages
from .memory import RECALL, Past, continued
from .regressor import Regressor
from .terms import Term, TermStream
from .watch import Watch, Watcher

OK, HELD, OUTSIDE, STARTING = range(4)
STATUS_OF_FLAG = np.array([OK, HELD, HELD, OUTSIDE])  # A frozen tag counts as held.
NO_BAND, NO_BIAS = Band(0, 0, 0, 0), Bias(0, 0, 0, 1)
BOUND = 0.5  # An uncorrected estimate may pass the target's training range by this share of it.
# Each row is remembered by these columns. The first four are scores, and the others in units.
PLAIN, CORRECTED, USUAL, DOUBT, ESTIMATE, LOW, HIGH, RESULT = range(8)


@dataclass(frozen=True)
class Sensor:
    """readings → channels → terms → scaler → regressor → a score of the `target` channel.

    Lab results come `lab_delay` rows late. They act through the `bias`; or, if that is None, as the
    regressor's last input (NARX), after the target's filter has run over the results alone.
    There are `watches` for all the channels, or for none.
    """

    channels: list[Channel]
    terms: list[Term]
    scaler: Scaler
    regressor: Regressor
    target: Channel
    lab_delay: int
    bias: Bias | None
    band: Band = NO_BAND
    watches: list[Watch] = field(default_factory=list)

    @property
    def all_watches(self) -> list[Watch]:
        return self.watches or [Watch()] * len(self.channels)

    @property
    def filling(self) -> int:
        return max((watch.filling for watch in self.watches), default=0)

    def score(self, x: Floats) -> Floats:
        """The bounded estimate (N,) for the regressor's inputs (N, I)."""
        room = BOUND * (self.target.high - self.target.low)
        return self.regressor.predict(x).clip(self.target.low - room, self.target.high + room)


class Estimates(NamedTuple):
    """values   (N, 3)  estimate, low and high. They are NaN until some tag has had a reading
    status   (N,)
    flags    (N, K)  of each tag, as in `watch`
    results  (N,)    the lab results that count, or NaN
    """

    values: Floats
    status: Ints
    flags: Ints
    results: Floats


class SensorStream:
    """Causal: no row's estimate depends on a later row, or on how the rows are cut into blocks.

    All that it remembers is in the `past` that the caller keeps. Rows count from 0 in each block.
    """

    def __init__(self, sensor: Sensor) -> None:
        self.sensor, self.terms = sensor, TermStream(sensor.channels, sensor.terms)
        parts = sensor.channels, sensor.terms, sensor.scaler, sensor.regressor.ranges
        self.watcher = Watcher(sensor.all_watches, *parts)
        self.filling = sensor.filling

    def feed(self, past: Past, readings: Floats, lab: Floats, restarts: Bools) -> Estimates:
        """For readings (N, K), and results (N,) in the rows of their samples."""
        sensor, target, band, count = self.sensor, self.sensor.target, self.sensor.band, len(lab)
        terms, tags = self.terms.feed(past, readings, restarts)
        x = sensor.scaler.apply(terms)
        flags, unread, outside = self.watcher.feed(past, tags, x)
        seen = np.logical_or.accumulate(~np.isnan(readings).all(axis=1))
        seen |= "seen" in past or not sensor.channels
        if seen[-1]:
            past["seen"] = np.ones(1)
        lab = np.where(seen & ~np.isnan(target.scores(lab)), lab, np.nan)

        recent = continued(past, "rows", np.zeros((count, 8)), max(RECALL, sensor.lab_delay))
        now, arriving = recent[-count:], self._arriving(past, lab)
        known, sampled, values = arriving.T
        then, results = sampled.astype(int) - count, target.scores(values)
        same_run = known - sampled <= tags.age[known.astype(int)]
        blind = (DEVIATIONS**2 * unread > band.far**2) & (tags.age >= self.filling)
        if sensor.bias:
            now[:, PLAIN] = sensor.score(x)
        errors = np.array([known, sampled, results - recent[then, PLAIN]]).T[same_run]
        lasting, passing, age = follow(sensor.bias or NO_BIAS, past, errors, restarts, blind)
        if sensor.bias:
            y = now[:, PLAIN] + lasting + passing * sensor.bias.persistence**age
        else:
            y = self._fed_back(past, x, known[same_run], results[same_run], restarts)

        usual, doubt = band.usual(age - sensor.lab_delay, y), DEVIATIONS**2 * (unread + outside)
        now[:, CORRECTED], now[:, DOUBT] = y, doubt
        now[:, USUAL] = np.where(blind | (usual == 0), np.nan, usual)
        unexplained = (results - recent[then, CORRECTED]) ** 2 - recent[then, DOUBT]
        needs = np.sqrt(np.maximum(unexplained, 0)) / recent[then, USUAL]
        floor, ceiling = band.bounds
        crossed = (values < floor) | (values > ceiling)
        stretch, bounded = stretches(past, known, needs, crossed, count).T
        half = np.sqrt((stretch * usual if band.adaptive else usual) ** 2 + doubt)
        found = (y[:, None] + half[:, None] * (0, -1, 1)) * target.scale + target.centre
        found = np.where(bounded[:, None], np.minimum(np.maximum(found, floor), ceiling), found)

        status = STATUS_OF_FLAG[flags.max(axis=1, initial=0)]
        status[(status == OK) & (tags.age < self.filling)] = STARTING
        found[~seen], status[~seen] = np.nan, HELD
        now[:, ESTIMATE:RESULT], now[:, RESULT] = found, lab
        return Estimates(found, status, flags, lab)

    def take_late(self, past: Past, rows_ago: int, result: float) -> Floats | None:
        """A result for a row that has been answered, the last being 1 ago. It acts from the next.

        Returns that row's estimate, low and high, or None if it has no estimate or has a result.
        """
        row = past["rows"][-rows_ago]
        usable = ~np.isnan(self.sensor.target.scores(np.array(result)) + row[ESTIMATE])
        if not usable or not np.isnan(row[RESULT]):
            return None
        row[RESULT], due = result, past["due"]
        past["due"] = np.insert(due, due[:, 0].searchsorted(0, "right"), (0, -rows_ago, result), 0)
        return np.array(row[ESTIMATE:RESULT])

    def _arriving(self, past: Past, lab: Floats) -> Floats:
        """(M, 3): each result that is due in this block, after that row and its sample's."""
        rows = (~np.isnan(lab)).nonzero()[0]
        new = np.array([rows + self.sensor.lab_delay, rows, lab[rows]]).T
        due = np.concatenate([past.get("due", new[:0]), new])
        now = due[:, 0] < len(lab)
        past["due"] = due[~now] - (len(lab), len(lab), 0)
        return np.asarray(due[now][due[now, 0].argsort(kind="stable")])

    def _fed_back(
        self, past: Past, x: Floats, rows: Floats, results: Floats, restarts: Bools
    ) -> Floats:
        """The NARX estimates (N,), given the results (M,) that arrive in `rows`."""
        run, last = past.get("feedback", (0.0, 0.0))
        target, runs, known = self.sensor.target, run + restarts.cumsum(), np.full(len(x), np.nan)
        if len(rows):
            new = np.column_stack([results, runs[rows.astype(int)]])
            scores, owners = continued(past, "results", new, target.window).T
            filtered = target.despike(scores, ages(np.diff(owners, prepend=-1) > 0))[0]
            known[rows.astype(int)] = filtered[-len(rows) :]
        y = run_narx(self.sensor.score, x, known, restarts, last)
        past["feedback"] = np.array([runs[-1], y[-1]])
        return y
