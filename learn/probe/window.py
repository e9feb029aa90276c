"""Several frames in a row as one frame with less noise."""

import numpy as np

from ..arrays import Floats
from .diagnosis import MISFIT
from .hypothesis import excess
from .instrument import Instrument


def pooled(frames: Floats, instrument: Instrument) -> tuple[Floats, Floats]:
    """Two readings (2, V) V of the newest of frames (n, V), and the frames (2,) that each is worth.

    The first is the mean, which is best while the tank stands still. The second is the end of the
    least-squares line in time, which is noisier, but does not lag behind a steady drift. An older
    frame counts only if it agrees with the newest within their noise, and so shows the same state.
    Each voltage comes from the frames that have it, and a reading is worth what its worst one is.
    """
    newest, present = frames[-1], np.isfinite(frames[-1])
    readings = np.array([newest, newest])
    if not present.any():
        return readings, np.ones(2)
    past = frames[::-1, present]
    has, variance = np.isfinite(past), 2 * instrument.deviation(past[0]) ** 2 + 1e-300
    squares = np.nansum((past - past[0]) ** 2 / variance, axis=1)
    agrees = np.array(list(map(excess, squares, has.sum(axis=1), strict=True))) < MISFIT
    counted, ages = has & agrees[:, None], np.arange(len(past))[:, None]

    mean = counted / counted.sum(axis=0)
    mean_age = (mean * ages).sum(axis=0)
    offsets = counted * (ages - mean_age)
    slope = offsets / np.maximum((offsets**2).sum(axis=0), 1e-9)
    weights = np.array([mean, mean - slope * mean_age])
    readings[:, present] = (weights * np.where(counted, past, 0)).sum(axis=1)
    return readings, 1 / (weights**2).sum(axis=1).max(axis=1)
