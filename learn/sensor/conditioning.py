"""From a tag's raw readings to clean standard scores."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..hampel import MAD_TO_SIGMA, hampel, resolution
from .lags import held

WINDOW = 7  # The median of seven rows withstands three spikes among them.
THRESHOLD = 3.0  # The Hampel filter customarily replaces what is three standard deviations out.
SAMPLE = 20_000  # Only the newest rows decide whether a tag has spikes, which bounds the time.
CLEAR_GAIN = 0.7  # A filter delays real steps, so it must cut the squared error to this share.


@dataclass(frozen=True)
class Channel:
    """How one tag is cleaned.

    1. z = (reading - centre) / scale. A reading with |z| > gate is unusable.
    2. A missing or unusable reading is replaced by the last z, or by 0 if there is none.
    3. A causal Hampel filter of `window` rows and this `floor` follows. One row is no filter.

    `low` and `high` are the extremes of the result in training.
    """

    centre: float
    scale: float
    gate: float
    window: int
    floor: float
    low: float
    high: float

    def scores(self, readings: Floats) -> Floats:
        """Step 1: z (N,), with NaN where the reading is missing or unusable."""
        z = (readings - self.centre) / self.scale
        return np.where(np.abs(z) <= self.gate, z, np.nan)

    def despike(self, z: Floats, age: Ints) -> tuple[Floats, Bools]:
        """Step 3, and where it replaced a value."""
        if self.window == 1:
            return z, np.zeros(len(z), bool)
        return hampel(z, self.window, THRESHOLD, self.floor, causal=True, age=age)


def fit_channel(
    readings: Floats, centre: float, reach: float, age: Ints, filtered: bool | None = None
) -> tuple[Channel, Floats]:
    """A channel for readings (N,) that are usable within `reach` of `centre`, and their scores.

    It is `filtered` on request, and by default if the readings have spikes.
    """
    deviations = readings - centre
    scale = float(np.std(deviations[np.abs(deviations) <= reach])) or 1.0
    channel = Channel(centre, scale, gate=reach / scale, window=1, floor=0, low=0, high=0)
    z = held(channel.scores(readings), 0.0)
    floor = noise_floor(z[-SAMPLE:])
    if filtered is None:
        filtered = has_spikes(z, floor)
    channel = replace(channel, window=WINDOW if filtered else 1, floor=floor)
    z = channel.despike(z, age)[0]
    return replace(channel, low=float(z.min()), high=float(z.max())), z


def noise_floor(z: Floats) -> float:
    """The deviation of white noise that would take z's median step, or its resolution if greater.

    That is no whole number of quanta, so round-off cannot decide the filter's comparisons.
    """
    step = max(float(np.median(np.abs(np.diff(z, prepend=z[0])))), resolution(z))
    return MAD_TO_SIGMA * step / float(np.sqrt(2))


def has_spikes(z: Floats, floor: float) -> bool:
    """Whether filtered values predict the next one clearly better than raw ones do.

    A causal filter cannot tell a spike from the start of a real step, and so delays steps.
    """
    z = z[-SAMPLE:]
    filtered = hampel(z, WINDOW, THRESHOLD, floor, causal=True)[0]
    following = hampel(z, WINDOW, THRESHOLD, floor)[0][1:]
    with_filter, without = (np.sum((series[:-1] - following) ** 2) for series in (filtered, z))
    return bool(with_filter < CLEAR_GAIN * without)
