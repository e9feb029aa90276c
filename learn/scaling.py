"""Standard scores. Samples are rows."""

from dataclasses import dataclass

import numpy as np

from .arrays import Floats


@dataclass(frozen=True)
class Scaler:
    """s = (x - centre) / scale, with centre and scale (K,) in the units of x."""

    centre: Floats
    scale: Floats

    def apply(self, x: Floats) -> Floats:
        return (x - self.centre) / self.scale

    def invert(self, s: Floats) -> Floats:
        return s * self.scale + self.centre


def fit_scaler(x: Floats) -> Scaler:
    """Mean and standard deviation of x (N, K). A constant column gets the scale 1."""
    return Scaler(x.mean(axis=0), np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1.0))
