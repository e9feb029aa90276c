"""Pearson's correlation. Samples are rows."""

import numpy as np

from .arrays import Floats


def unit_columns(x: Floats) -> Floats:
    """x (N,) or (N, K) with each column centred and of length 1, or 0 if it is constant."""
    centred = x - x.mean(axis=0)
    length = np.sqrt(np.einsum("n...,n...->...", centred, centred))
    centred /= np.where(np.ptp(x, axis=0) > 0, length, np.inf)
    return np.asarray(centred)


def correlation(x: Floats, y: Floats) -> Floats:
    """Of x (N,) or each column of x (N, K), with y (N,)."""
    return np.asarray(unit_columns(y) @ unit_columns(x))
