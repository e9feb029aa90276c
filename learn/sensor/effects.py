"""What a fitted sensor does with each tag, found by moving one tag at a time."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from .stream import Sensor

STEP = 0.25  # A tag is moved this many standard deviations up and down, which stays near the data.
SETTLING = 60  # A model that is fed its own estimate runs for so many rows to reach a steady state.
MOSTLY = 0.9  # A direction is named if this share of all the response goes that way.


class Effect(NamedTuple):
    """`gain` is the mean change of the steady estimate, for a lasting rise of the tag by one unit.

    `share` is the variance that the estimate loses when the tag is held at its mean, as a part of
    the sum of those over the tags.
    """

    direction: str
    gain: float
    share: float


def effects(sensor: Sensor, terms: Floats) -> list[Effect]:
    """One for each channel, over some rows of the sensor's `terms` (N, T)."""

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
        change = estimate(terms + STEP * own) - estimate(terms - STEP * own)
        slopes.append(change / (2 * STEP) * sensor.target.scale / channel.scale)
        variances.append(np.var(usual - estimate(np.where(own, sensor.scaler.centre, terms))))
    shares = np.divide(variances, sum(variances) or 1).tolist()
    return [Effect(_direction(s), float(s.mean()), v) for s, v in zip(slopes, shares, strict=True)]


def _direction(slopes: Floats) -> str:
    if not slopes.any():
        return "none"
    rising = slopes.clip(0).sum() / np.abs(slopes).sum()
    return "raises" if rising > MOSTLY else "lowers" if rising < 1 - MOSTLY else "both ways"
