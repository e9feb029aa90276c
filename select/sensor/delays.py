"""Each tag's best delay by mutual information, beside what its drift alone would give."""

import numpy as np

from ..arrays import Floats, Ints
from ..information import Histogram, entropy, mutual_information

SHIFTS = 9  # An unrelated tag beats nine shifts of itself one time in ten.


def best_delay(tag: Histogram, sources: Ints, target: Histogram) -> tuple[int, float, float]:
    """The delay, its information in bits, and the most that a circular shift of the tag reaches.

    sources (M, D) are the rows of the tag (N,) that lie 0..D - 1 rows before each of the target's.
    A shift keeps the drift of both series and breaks any real link between them.
    """

    def information(codes: Ints) -> Floats:
        columns = Histogram(codes, entropy(codes, tag.corrected), tag.corrected)
        return mutual_information(columns, target)

    codes = tag.codes[:, 0][sources.T].T
    by_delay = information(codes)
    delay = int(by_delay.argmax())
    shifts = np.arange(1, SHIFTS + 1) * len(codes) // (SHIFTS + 1)
    shifted = np.array([np.roll(codes[:, delay], shift) for shift in shifts]).T
    return delay, float(by_delay[delay]), float(information(shifted).max())
