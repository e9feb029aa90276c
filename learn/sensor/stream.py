"""A soft sensor, and its estimates block by block."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..narx import run_narx
from ..scaling import Scaler
from .bias import Band, Bias, BiasStream, arrivals, staleness
from .conditioning import Channel
from .regressor import Regressor
from .terms import HELD, OUTSIDE, Term, TermStream, beyond

NO_BAND = Band(0, 0, 0, 0)
BOUND = 0.5  # An uncorrected estimate may pass the target's training range by this share of it.


@dataclass(frozen=True)
class Sensor:
    """readings → channels → terms → scaler → regressor → a score of the `target` channel.

    Lab results come `lab_delay` rows late. They act through the `bias`; or, if that is None, as the
    regressor's last input (NARX), after the target's filter has run over the results alone.
    """

    channels: list[Channel]
    terms: list[Term]
    scaler: Scaler
    regressor: Regressor
    target: Channel
    lab_delay: int
    bias: Bias | None
    band: Band = NO_BAND

    def score(self, x: Floats) -> Floats:
        """The bounded estimate (N,) for the regressor's inputs (N, I)."""
        room = BOUND * (self.target.high - self.target.low)
        return self.regressor.predict(x).clip(self.target.low - room, self.target.high + room)


class SensorStream:
    """Causal: no row's estimate depends on a later row, or on how the rows are cut into blocks."""

    def __init__(self, sensor: Sensor) -> None:
        self.sensor, self.terms = sensor, TermStream(sensor.channels, sensor.terms)
        self.offsets = BiasStream(sensor.bias) if sensor.bias else None
        self.filter = TermStream([sensor.target], [Term(0, 0, 0)])
        self.due, self.due_restarts = np.empty(0), np.empty(0, bool)  # They span `lab_delay` rows.
        self.seen, self.stale, self.last = not sensor.channels, np.inf, 0.0
        self.run = self.filtered_run = 0  # They count restarts until now, and the last result.

    def feed(self, readings: Floats, lab: Floats, restarts: Bools) -> tuple[Floats, Ints]:
        """(estimate, low, high) (N, 3) and the status (N,), for readings (N, K) and results (N,).

        The three are NaN until some tag has had a reading.
        """
        sensor, target = self.sensor, self.sensor.target
        terms, status = self.terms.feed(readings, restarts)
        x = sensor.scaler.apply(terms)
        low, high = sensor.regressor.ranges[:, : x.shape[1]]
        status[beyond(x, low, high).any(axis=1)] = OUTSIDE
        seen = self.seen | np.logical_or.accumulate(~np.isnan(readings).all(axis=1))
        lab = np.where(seen & ~np.isnan(target.scores(lab)), lab, np.nan)
        if self.offsets:
            y = sensor.score(x)
            errors, stale = self._arrive(target.scores(lab) - y, restarts)
            lasting, passing = self.offsets.feed(errors, restarts)
            y += lasting + passing * self.offsets.bias.persistence ** (stale + sensor.lab_delay)
        else:
            known, stale = self._arrive(self._filtered(lab, restarts), restarts)
            y = run_narx(sensor.score, x, known, restarts, self.last)
        values = y[:, None] + np.outer(sensor.band.half_width(stale), [0, -1, 1])
        values[~seen], status[~seen] = np.nan, HELD
        self.seen, self.stale, self.last = bool(seen[-1]), stale[-1], y[-1]
        return values * target.scale + target.centre, status

    def _arrive(self, values: Floats, restarts: Bools) -> tuple[Floats, Floats]:
        """The values (N,) that become known in these rows, and the rows since the last one did."""
        delay = self.sensor.lab_delay
        due, breaks = np.append(self.due, values), np.append(self.due_restarts, restarts)
        self.due, self.due_restarts = due[-delay:], breaks[-delay:]
        arrived = arrivals(due, breaks, delay)[-len(values) :]
        return arrived, staleness(~np.isnan(arrived), restarts, self.stale)

    def _filtered(self, lab: Floats, restarts: Bools) -> Floats:
        rows, scores = np.flatnonzero(~np.isnan(lab)), np.full(len(lab), np.nan)
        runs = self.run + np.cumsum(restarts)
        if len(rows):
            fresh = np.diff(runs[rows], prepend=self.filtered_run) > 0
            scores[rows] = self.filter.feed(lab[rows, None], fresh)[0][:, 0]
            self.filtered_run = runs[rows[-1]]
        self.run = runs[-1]
        return scores
