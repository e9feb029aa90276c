"""The bias update, by which lab results correct later estimates, and the estimates' intervals."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..hampel import MAD_TO_SIGMA
from .lags import ages, latest

COVERAGE = 0.9  # An interval should hold this share of the measurements.
GAINS = (0.03, 0.1, 0.3)  # None is 0, so that an offset which training did not see is removed.
SHARES = np.linspace(0, 1, 6)  # The passing offset may take anything from none to all of an error.
LIMIT = 4.0  # Noise rarely passes four standard deviations, so an error is clipped there.
AGREEING = 3  # One or two large errors may be typos, but three on one side are a real jump.
MOST_RESULTS = 4000  # Only the newest results tune the update, which bounds the time.


@dataclass(frozen=True)
class Bias:
    """A lasting offset, and a passing one that fades. For each result, with e = lab - estimate:

    1. v = e - lasting. If |v| > limit for the AGREEING-th time running, on the same side, the
       least of those v is a real jump: it moves from v to `lasting`.
    2. v is clipped to ±limit, so that one wrong result does little harm.
    3. lasting += gain v, and passing = share (1 - gain) v.

    The correction a rows after the sample is lasting + passing × persistence^a.
    """

    gain: float
    share: float
    persistence: float
    limit: float


class BiasStream:
    """Both offsets start from 0 at each restart."""

    def __init__(self, bias: Bias) -> None:
        self.bias = bias
        self.state = 0.0, 0.0, 0.0, 0  # `feed` names these four.

    def feed(self, errors: Floats, restarts: Bools) -> tuple[Floats, Floats]:
        """The lasting and passing offsets (N,), from each e (N,) in the row where it arrives."""
        events = ~np.isnan(errors) | restarts
        gain, limit = self.bias.gain, self.bias.limit
        lasting, passing, least, count = self.state
        offsets = [(lasting, passing)]
        for e, restart in zip(errors[events].tolist(), restarts[events].tolist(), strict=True):
            if restart:  # No result arrives in a run's first row.
                lasting, passing, least, count = 0.0, 0.0, 0.0, 0
            else:
                v = e - lasting
                if abs(v) <= limit or v * least <= 0:
                    least, count = v, 0
                if abs(v) > limit:
                    least, count = min(least, v, key=abs) if count else v, count + 1
                    if count == AGREEING:
                        lasting, v, count = lasting + least, v - least, 0
                    v = max(-limit, min(v, limit))
                lasting, passing = lasting + gain * v, self.bias.share * (1 - gain) * v
            offsets.append((lasting, passing))
        self.state = lasting, passing, least, count
        both = np.array(offsets)[np.cumsum(events)]
        return both[:, 0], both[:, 1]


def arrivals(values: Floats, restarts: Bools, delay: int) -> Floats:
    """Each of values (N,), moved to the row where it becomes known. A restart loses those due."""
    return np.where(ages(restarts) >= delay, np.roll(values, delay), np.nan)


def staleness(arrived: Bools, restarts: Bools, before: float = np.inf) -> Floats:
    """Rows (N,) since the run's last arrival, or infinity. It was `before` in the row above."""
    rows, last = np.arange(len(arrived)), latest(arrived | restarts)
    return np.where(last < 0, before + rows + 1, np.where(arrived[last], rows - last, np.inf))


def fit_bias(errors: Floats, rows: Ints, restarts: Bools, delay: int) -> Bias:
    """The settings that best predict held-out errors (M,) at `rows` of restarts (N,).

    The lab may become less frequent, so they are judged on every result, and on every 2nd, 4th and
    16th.
    """
    sizes = np.abs(errors)
    limit = LIMIT * max(MAD_TO_SIGMA * np.median(sizes), np.quantile(sizes, 0.9) / 2)
    first = rows[-MOST_RESULTS:][0]
    errors, rows, restarts = errors[-MOST_RESULTS:], rows[-MOST_RESULTS:] - first, restarts[first:]
    persistences = 0.5 ** (1 / (np.median(np.diff(rows)) * 2.0 ** np.arange(-1, 9)))
    cost = np.zeros((len(GAINS), len(SHARES), len(persistences)))
    for (g, gain), every in product(enumerate(GAINS), (1, 2, 4, 16)):
        known = np.full(len(restarts), np.nan)
        known[rows[::every]] = errors[::every]
        known = arrivals(known, restarts, delay)
        lasting, passing = BiasStream(Bias(gain, 1, 0, limit)).feed(known, restarts)
        age = staleness(~np.isnan(known), restarts)[rows] + delay
        faded = passing[rows] * persistences[:, None] ** age
        left = (errors - lasting[rows] - SHARES[:, None, None] * faded).clip(-limit, limit)
        cost[g] += np.log(np.mean(left**2, axis=2) + 1e-30)
    best = np.unravel_index(cost.round(9).argmin(), cost.shape)
    return Bias(GAINS[best[0]], float(SHARES[best[1]]), float(persistences[best[2]]), float(limit))


@dataclass(frozen=True)
class Band:
    """Half the width of a 90 % interval, s rows after the last lab result arrived:

    h² = far² - (far² - near²) persistence^(2 max(s - spacing, 0)), and h = far with no result.
    """

    near: float
    far: float
    spacing: float
    persistence: float

    def half_width(self, stale: Floats) -> Floats:
        fading = self.persistence ** (2 * (stale - self.spacing).clip(0))
        return np.asarray(np.sqrt(self.far**2 - (self.far**2 - self.near**2) * fading))


def fit_band(
    plain: Floats, corrected: Floats, rows: Ints, persistence: float, others: Floats
) -> Band:
    """From the errors on the test `rows`, without and with lab results.

    It is widened if `others`, further held-out errors without results, need more room.
    """
    far, near, other = (
        float(np.quantile(np.abs(errors), COVERAGE, method="weibull")) + 1e-12
        for errors in (plain, corrected, others)
    )
    widening = max(other / far, 1)
    spacing = float(np.median(np.diff(rows))) - 1
    return Band(min(near, far) * widening, far * widening, spacing, persistence)
