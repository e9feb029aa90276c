"""What a network cannot say for itself: whether a frame is familiar, and how far off it may be."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri, ndtri

from ..arrays import Bools, Floats
from .compress import leading_combinations

SIZE_MARGIN = STRAY_MARGIN = 1.5  # The limits lie this factor beyond what training showed.
BIN_CASES = 150  # Fewer cases in a bin would leave its 5 % quantile to a handful of them.
MOST_BINS = 12  # More would follow the quantiles' noise, and magnify the rounding of a key.


@dataclass(frozen=True)
class Screen:
    """With u = v / units (V,), a frame is familiar if

    |u| lies within `sizes` (2,), its part along the first of the orthonormal `directions` (F, V)
    is positive, and its part outside all of them is at most `stray` |u|.
    """

    units: Floats
    directions: Floats
    sizes: Floats
    stray: float

    def measure(self, frames: Floats) -> tuple[Floats, Floats]:
        """|u| (N,), signed by the first direction, and the share (N,) outside the directions."""
        u = frames / self.units
        parts, power = u @ self.directions.T, np.einsum("nv,nv->n", u, u) + 1e-300
        outside = np.maximum(1 - (parts**2).sum(axis=1) / power, 0)
        return np.sqrt(power) * np.sign(parts[:, 0]), np.sqrt(outside)

    def familiar(self, frames: Floats) -> Bools:
        size, stray = self.measure(frames)
        return np.asarray((self.sizes[0] <= size) & (size <= self.sizes[1]) & (stray <= self.stray))


def fit_screen(frames: Floats, unseen: Floats, count: int) -> Screen:
    """`count` directions from frames (N, V), and limits that `unseen` frames pass with room."""
    units = np.sqrt(np.mean(frames**2, axis=0)) + 1e-300
    lax = Screen(units, _directions(frames / units, count), np.zeros(2), 0)
    size, stray = np.hstack([lax.measure(frames), lax.measure(unseen)])
    sizes = np.array([np.abs(size).min() / SIZE_MARGIN, size.max() * SIZE_MARGIN])
    worst = np.quantile(stray[len(frames) :], 0.99)
    return Screen(units, lax.directions, sizes, float(STRAY_MARGIN * worst + 1e-3))


def _directions(u: Floats, count: int) -> Floats:
    """The leading directions (F, V) of u (N, V). The first points the way of their mean."""
    directions: Floats = leading_combinations(u, 0, min(count, len(u) // 2))[1] @ u
    directions[0] *= np.sign(u.mean(axis=0) @ directions[0])
    return directions


@dataclass(frozen=True)
class Intervals:
    """The 5 % and 95 % quantiles (2, B) of truth - estimate, at rising `keys` (B,).

    A frame's key is any number that foretells its error: a network's guess of it, or the depth.
    """

    keys: Floats
    offsets: Floats

    def around(self, estimates: Floats, keys: Floats) -> Floats:
        """(N, 2), by linear interpolation."""
        return np.column_stack([estimates + np.interp(keys, self.keys, s) for s in self.offsets])


def fit_intervals(keys: Floats, errors: Floats) -> Intervals:
    """From truth - estimate on unseen cases (N,), in bins of equal count.

    A few cases have no useful quantiles. Their interval is that of normal errors, whose standard
    deviation is at the 95 % upper confidence limit that those cases give.
    """
    if len(errors) < BIN_CASES:
        spread = np.sqrt(np.sum(errors**2) / chdtri(len(errors), 0.95))
        return Intervals(keys.mean(keepdims=True), spread * ndtri([[0.05], [0.95]]))
    bins = np.array_split(np.argsort(keys), min(len(errors) // BIN_CASES, MOST_BINS))
    offsets = np.array([np.quantile(errors[rows], [0.05, 0.95], method="weibull") for rows in bins])
    offsets = np.array([np.minimum(offsets[:, 0], 0), np.maximum(offsets[:, 1], 0)])
    return Intervals(np.array([keys[rows].mean() for rows in bins]), offsets)
