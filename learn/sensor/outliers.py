"""Wrong lab results, told apart from real peaks by the tags. They are judged in training alone."""

import numpy as np

from ..arrays import Bools, Floats
from ..hampel import MAD_TO_SIGMA, hampel
from .conditioning import WINDOW, noise_floor
from .ridge import fit_linear, linear

FAR = 4.0  # Gaussian noise passes four standard deviations in fewer than one row in 10,000.


def tamed(y: Floats) -> Floats:
    """y (N,), with each value that stands far from its neighbours clipped to FAR times the noise.

    Before any tag is known, a typo and a peak look alike. This way neither is lost or decisive.
    """
    floor = noise_floor(y)
    filtered = hampel(y, WINDOW, FAR, floor)[0]
    return np.asarray(filtered + (y - filtered).clip(-FAR * floor, FAR * floor))


def believable(x: Floats, y: Floats, tame: Floats) -> Bools:
    """Which of y (N,) to learn from: those left as they were, or that the inputs (N, I) explain."""
    steady = np.isclose(y, tame)
    left = np.abs(y - linear(fit_linear(x[steady], y[steady]), x))
    usual = MAD_TO_SIGMA * np.median(left)
    return np.asarray(steady | (left < np.maximum(FAR * usual, np.abs(y - tame) / 2)))
