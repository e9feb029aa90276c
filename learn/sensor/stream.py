"""A soft sensor, and its estimates block by block."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..narx import run_narx
from ..scaling import Scaler
from .band import DEVIATIONS, Band, stretches
from .bias import Bias, Corrections, follow
from .conditioning import Channel
from .lags import ages
from .memory import RECALL, Past, continued
from .regressor import Regressor
from .terms import Term, TermStream
from .watch import Watch, Watcher, excess

OK, HELD, OUTSIDE, STARTING = range(4)
STATUS_OF_FLAG = np.array([OK, HELD, HELD, OUTSIDE])  # A frozen tag counts as held.
NO_BAND, NO_BIAS = Band(0, 0, 0, 0), Bias(0, 0, 0, 1)
BOUND = 0.5  # An uncorrected estimate may pass the target's training range by this share of it.
# The log has these columns for each row, so that a result can be set against its own row later.
COLUMNS = range(9)
(
    PLAIN,  # the score before any correction
    CORRECTED,  # the score after it
    USUAL,  # the usual half-width
    DOUBT,  # the square of what is added to that
    BLIND,  # 1 if what was not read may have caused more error than all else
    ESTIMATE,  # This and the rest are in the target's unit.
    LOW,
    HIGH,
    RESULT,
) = COLUMNS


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


class Arrivals(NamedTuple):
    """The results (M,) that become known in a block.

    rows     in which they arrive
    sampled  the rows of their samples. Those of earlier blocks are negative
    values   in the target's unit
    scores
    current  whether no restart has come between sample and arrival
    """

    rows: Ints
    sampled: Ints
    values: Floats
    scores: Floats
    current: Bools


class SensorStream:
    """Causal: no row's estimate depends on a later row, or on how the rows are cut into blocks.

    All that it remembers is in the `past` that the caller keeps. Rows count from 0 in each block.
    """

    def __init__(self, sensor: Sensor) -> None:
        self.sensor, self.terms = sensor, TermStream(sensor.channels, sensor.terms)
        parts = sensor.channels, sensor.terms, sensor.scaler, sensor.regressor.ranges
        self.watcher = Watcher(sensor.all_watches, *parts)
        self.filling, self.recall = sensor.filling, max(RECALL, sensor.lab_delay)

    def feed(
        self,
        past: Past,
        readings: Floats,
        lab: Floats,
        restarts: Bools,
        midway: Bools | bool = False,
    ) -> Estimates:
        """For readings (N, K), and results (N,) in the rows of their samples.

        Rows (N,) are `midway` if their batch may have had rows before the last restart.
        """
        sensor, band, count = self.sensor, self.sensor.band, len(lab)
        terms, tags = self.terms.feed(past, readings, restarts)
        x = sensor.scaler.apply(terms)
        flags, unread, outside = self.watcher.feed(past, tags, x)
        seen, starting = self._seen(past, readings), tags.age < self.filling
        midway = midway & (band.midway > 0)

        log = continued(past, "log", np.zeros((count, len(COLUMNS))), self.recall)
        now = log[-count:]
        now[:, RESULT] = self._believed(past, np.where(seen, lab, np.nan))
        now[:, BLIND] = (DEVIATIONS**2 * unread > band.far**2) & ~starting | midway
        arrivals = self._arrivals(past, now[:, RESULT], tags.age)
        corrections = self._correct(past, log, arrivals, x, restarts)
        forgotten = corrections.forgotten if sensor.bias and band.adaptive else 0
        now[:, DOUBT] = DEVIATIONS**2 * (unread + outside + forgotten**2) + midway * band.midway**2
        values = self._with_intervals(past, log, arrivals, corrections.age - sensor.lab_delay)

        status = STATUS_OF_FLAG[flags.max(axis=1, initial=0)]
        status[(status == OK) & (starting | midway)] = STARTING
        values[~seen], status[~seen] = np.nan, HELD
        now[:, ESTIMATE:RESULT] = values
        return Estimates(values, status, flags, now[:, RESULT].copy())

    def take_late(self, past: Past, rows_ago: int, result: float) -> Floats | None:
        """A result for a row that has been answered, the last being 1 ago. It acts from the next.

        Returns that row's estimate, low and high, or None if it has no estimate or has a result.
        """
        row = past["log"][-rows_ago]
        is_open = np.isnan(row[RESULT]) and not np.isnan(row[ESTIMATE])
        if not is_open or np.isnan(self._believed(past, np.array([result]))[0]):
            return None
        row[RESULT], past["due"] = result, np.vstack([past["due"], (0, -rows_ago, result)])
        return np.array(row[ESTIMATE:RESULT])

    def _believed(self, past: Past, lab: Floats) -> Floats:
        """The results (N,) that pass the gate, and are no analyser's code for a fault.

        Such a code passes the training range by more than that range, and is always the same.
        """
        if np.isnan(lab).all():
            return lab
        target, scores = self.sensor.target, self.sensor.target.scores(lab)
        lab = np.where(np.isnan(scores), np.nan, lab)
        (far,) = (excess(scores, target.low, target.high) > target.high - target.low).nonzero()
        if len(far) and self.sensor.band.adaptive:
            values = np.concatenate([past.get("far", [np.nan]), lab[far]])
            lab[far[np.diff(values) == 0]], past["far"] = np.nan, values[-1:]
        return lab

    def _seen(self, past: Past, readings: Floats) -> Bools:
        """The rows (N,) from the first reading of any tag on."""
        if "seen" in past or not self.sensor.channels:
            return np.ones(len(readings), bool)
        seen = np.logical_or.accumulate(~np.isnan(readings).all(axis=1))
        if seen[-1]:
            past["seen"] = np.ones(1)
        return seen

    def _arrivals(self, past: Past, lab: Floats, age: Ints) -> Arrivals:
        """Each result waits among those that are due, as its row of arrival, row and value."""
        rows = (~np.isnan(lab)).nonzero()[0]
        new = np.array([rows + self.sensor.lab_delay, rows, lab[rows]]).T
        due = np.concatenate([past.get("due", new[:0]), new])
        due = due[due[:, 0].argsort(kind="stable")]
        arrives = due[:, 0] < len(lab)
        past["due"] = due[~arrives] - (len(lab), len(lab), 0)
        (rows, sampled), values = due[arrives, :2].T.astype(int), due[arrives, 2]
        scores = self.sensor.target.scores(values)
        return Arrivals(rows, sampled, values, scores, rows - sampled <= age[rows])

    def _correct(
        self, past: Past, log: Floats, arrivals: Arrivals, x: Floats, restarts: Bools
    ) -> Corrections:
        """Log the block's scores for the scaled terms x (N, T), before and after correction."""
        bias, now, used = self.sensor.bias, log[-len(x) :], arrivals.current
        blind, then = now[:, BLIND] > 0, arrivals.sampled - len(x)
        if bias:
            now[:, PLAIN] = self.sensor.score(x)
            # The error of a blind row belongs to its outage, and so cannot correct a later row.
            used = used & (blind[arrivals.rows] | (log[then, BLIND] == 0))
        errors = np.array([arrivals.rows, arrivals.sampled, arrivals.scores - log[then, PLAIN]])
        corrections = follow(bias or NO_BIAS, past, errors.T[used], restarts, blind)
        if bias:
            now[:, CORRECTED] = now[:, PLAIN] + corrections.total(bias.persistence)
        else:
            rows, scores = arrivals.rows[used], arrivals.scores[used]
            now[:, CORRECTED] = self._fed_back(past, x, rows, scores, restarts)
        return corrections

    def _with_intervals(self, past: Past, log: Floats, arrivals: Arrivals, stale: Floats) -> Floats:
        """Estimate, low and high (N, 3), `stale` (N,) rows after the last result was due."""
        band, target, now = self.sensor.band, self.sensor.target, log[-len(stale) :]
        y, (floor, ceiling) = now[:, CORRECTED], band.bounds
        now[:, USUAL] = usual = band.usual(stale, y)

        then = log[arrivals.sampled - len(stale)]
        unexplained = np.maximum((arrivals.scores - then[:, CORRECTED]) ** 2 - then[:, DOUBT], 0)
        telling = (then[:, BLIND] == 0) & (then[:, USUAL] > 0)
        needs = np.sqrt(unexplained) / np.where(telling, then[:, USUAL], np.nan)
        crossed = (arrivals.values < floor) | (arrivals.values > ceiling)
        stretch, bounded = stretches(past, arrivals.rows, needs, crossed, len(stale)).T

        half = np.sqrt(band.stretched(usual, stretch, stale) ** 2 + now[:, DOUBT])
        values = (y[:, None] + half[:, None] * (0, -1, 1)) * target.scale + target.centre
        return np.where(bounded[:, None], np.minimum(np.maximum(values, floor), ceiling), values)

    def _fed_back(
        self, past: Past, x: Floats, rows: Ints, results: Floats, restarts: Bools
    ) -> Floats:
        """The NARX estimates (N,), given the results (M,) that arrive in `rows`."""
        run, last = past.get("feedback", (0.0, 0.0))
        target, runs, known = self.sensor.target, run + restarts.cumsum(), np.full(len(x), np.nan)
        if len(rows):
            new = np.column_stack([results, runs[rows]])
            scores, owners = continued(past, "results", new, target.window).T
            filtered = target.despike(scores, ages(np.diff(owners, prepend=-1) > 0))[0]
            known[rows] = filtered[-len(rows) :]
        y = run_narx(self.sensor.score, x, known, restarts, last)
        past["feedback"] = np.array([runs[-1], y[-1]])
        return y
