"""What a fitted sensor does with each tag, found by moving one tag at a time."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from .stream import Sensor
from .terms import Term

STEP = 0.25  # A tag is moved this many standard deviations up and down, which stays near the data.
SETTLING = 60  # A model that is fed its own estimate runs for so many rows to reach a steady state.
MOSTLY = 0.9  # A direction is named if this share of all the response goes that way.
LASTING = 0.1  # A steady response below this share of the whole response is only noise.


class Effect(NamedTuple):
    """`gain` is the mean change of the steady estimate, for a lasting rise of the tag by one unit.

    `variance` is that which the estimate loses, as a score, when the tag is held at its mean.
    `share` is its part of the sum of those over the tags.
    """

    direction: str
    gain: float
    share: float
    variance: float


def effects(sensor: Sensor, terms: Floats, age: Ints) -> list[Effect]:
    """One for each channel, over some rows of the sensor's `terms` (N, T), each of that `age`."""

    def estimate(values: Floats) -> Floats:
        x, y = sensor.scaler.apply(values), np.zeros(len(values))
        if sensor.bias:
            return sensor.score(x)
        for _ in range(SETTLING):
            y = sensor.score(np.column_stack([x, y]))
        return y

    usual, slopes, variances = estimate(terms), [], []
    for k, channel in enumerate(sensor.channels):
        own = np.array([term.channel == k for term in sensor.terms])
        moved = own * np.where([term.total for term in sensor.terms], age[:, None] + 1, 1)
        z = terms[:, sensor.terms.index(Term(k, 0, 0))]
        # A switch has no values between off and on, so it moves by the whole gap.
        step = max(STEP, np.diff(np.unique(z)).min(initial=np.inf))
        up, down = np.minimum(step, channel.high - z), np.minimum(step, z - channel.low)
        change = estimate(terms + up[:, None] * moved) - estimate(terms - down[:, None] * moved)
        slopes.append(change / (up + down).clip(1e-12))
        without = estimate(np.where(own, sensor.scaler.centre, terms))
        variances.append(float(np.var(usual - without)))
    shares = np.divide(variances, sum(variances) or 1).tolist()
    units = [sensor.target.scale / channel.scale for channel in sensor.channels]
    gains = (np.mean(s).item() * unit for s, unit in zip(slopes, units, strict=True))
    directions = map(_direction, slopes, variances, strict=True)
    return list(map(Effect, directions, gains, shares, variances, strict=True))


def _direction(slopes: Floats, variance: float) -> str:
    """From the steady slopes (N,) and the variance of the tag's part, both in standard scores."""
    if np.mean(slopes**2) <= LASTING**2 * variance:
        return "no lasting effect"
    rising = slopes.clip(0).sum() / np.abs(slopes).sum()
    return "raises" if rising > MOSTLY else "lowers" if rising < 1 - MOSTLY else "both ways"
