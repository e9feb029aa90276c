"""A soft sensor's 90 % interval, and how lab results stretch it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from .bias import AGREEING
from .memory import Past

COVERAGE = 0.9  # An interval should hold this share of the measurements.
DEVIATIONS = 1.645  # A normal error is within so many standard deviations that often.
LEAST_LEVEL = 0.2  # A straight line would reach zero, which no error does.
PACE = 0.25  # The stretch then reflects about seven results, and so soon follows a new regime.
# For most distributions, nine errors in ten are within about DEVIATIONS times their RMS. Seven
# results give that RMS only roughly, so Student's t for 7 degrees of freedom takes its place.
STUDENT = 1.895
MOST_NEED = 3.0  # A result counts for at most so many half-widths, so a typo is soon forgotten.
SLOW_PACE = 0.05  # The share of misses reflects some forty results, so that a few move it little.
# A few good results narrow an interval only for a while: for so many of the lab's usual intervals,
# but for no fewer rows than this, since service may have far fewer results than training had.
LAPSE, LEAST_LAPSE = 10, 200
LEAST_STRETCH, MOST_STRETCH = 0.3, 400.0  # The greater still fits in fixed point.


def level(slope: float | Floats, y: Floats) -> Floats:
    return np.asarray(np.maximum(1 + slope * y, LEAST_LEVEL))


@dataclass(frozen=True)
class Band:
    """Half the width of the interval is h, where h² = (stretch × usual)² + doubt².

    For a score y, s rows after the last lab result was due (s = ∞ with none),

        usual = level(y) √(far² - (far² - near²) persistence^(2 max(s - spacing, 0)))

    The doubt is that of `watch`. If the band is `adaptive`, the stretch is that of `stretches`, but
    at least 1 once s passes the `lapse`. `floor` and `ceiling` bound the target, in its own unit.
    `midway` joins the doubt in a batch whose earlier rows are unknown, if those matter.
    """

    near: float
    far: float
    spacing: float
    persistence: float
    slope: float = 0.0
    adaptive: bool = False
    floor: float | None = None
    ceiling: float | None = None
    midway: float = 0.0

    def usual(self, stale: Floats, y: Floats) -> Floats:
        fading = self.persistence ** (2 * np.maximum(stale - self.spacing, 0))
        square = self.far**2 - (self.far**2 - self.near**2) * fading
        return np.asarray(level(self.slope, y) * np.sqrt(square))

    def stretched(self, usual: Floats, stretch: Floats, stale: Floats) -> Floats:
        return usual * np.maximum(stretch, stale > self.lapse) if self.adaptive else usual

    @property
    def lapse(self) -> int:
        return int(max(LAPSE * (self.spacing + 1), LEAST_LAPSE))

    @property
    def bounds(self) -> tuple[float, float]:
        floor, ceiling = self.floor, self.ceiling
        return -np.inf if floor is None else floor, np.inf if ceiling is None else ceiling


class Record(NamedTuple):
    """What the lab's results have shown so far.

    crossings  how many lay beyond the target's bounds
    misses     the recent share that the band would have missed with no stretch
    """

    stretch: float = 1.0
    crossings: float = 0
    misses: float = 1 - COVERAGE


def record(past: Past) -> Record:
    return Record(*past["record"].tolist()) if "record" in past else Record()


def stretches(past: Past, rows: Ints, needs: Floats, crossed: Bools, count: int) -> Floats:
    """(count, 2): the stretch in each row, and whether the bounds still hold.

    Results arrive in rising `rows` (M,). Each `needs` some stretch to lie on the interval's edge,
    or NaN if it cannot tell. The stretch is a moving RMS of those needs:

        stretch² ← (1 - PACE) stretch² + PACE (STUDENT min(need, MOST_NEED stretch))²

    The bounds are given up once AGREEING results have `crossed` them.
    """
    stretch, crossings, misses = record(past)
    states = [(stretch, crossings < AGREEING)]
    for need, beyond in zip(needs.tolist(), crossed.tolist(), strict=True):
        if not math.isnan(need):
            newest = STUDENT * min(need, MOST_NEED * stretch)
            stretch = math.sqrt((1 - PACE) * stretch**2 + PACE * newest**2)
            stretch = min(max(stretch, LEAST_STRETCH), MOST_STRETCH)
            misses += SLOW_PACE * ((need > 1) - misses)
        crossings += beyond
        states.append((stretch, crossings < AGREEING))
    past["record"] = np.array([stretch, crossings, misses])
    return np.array(states)[rows.searchsorted(np.arange(count), "right")]
