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
    """
    newest, present = frames[-1], np.isfinite(frames[-1])
    if not present.any():
        return np.array([newest, newest]), np.ones(2)
    variance = 2 * instrument.deviation(newest[present]) ** 2 + 1e-300
    squares = ((frames - newest)[:, present] ** 2 / variance).sum(axis=1)
    ages = np.flatnonzero([excess(square, present.sum()) < MISFIT for square in squares[::-1]])
    mean, offsets = np.full(len(ages), 1 / len(ages)), ages - ages.mean()
    weights = np.array([mean, mean - offsets * ages.mean() / max(offsets @ offsets, 1e-9)])
    return weights @ frames[::-1][ages], 1 / (weights**2).sum(axis=1)
