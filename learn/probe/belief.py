"""What a frame's weighted draws from the posterior say."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats, Named
from .prior import CONTRAST_AXIS, conductivities, file_box

INTERVAL = 0.05, 0.95  # These quantiles bound every interval.
EVIDENT = 0.8  # An undeclared second interface is reported once it is this probable.
FAINT = 0.08  # A step in ln σ smaller than this is a ripple, and not an interface.
DIRTY = 1.1  # An electrode is dirty if its z is surely this many times the greatest of its range.


@dataclass(frozen=True)
class Belief:
    """S `draws`, as `Hypothesis.sample` makes them, with `weights` (S,) that sum to one.

    `departed` is the probability that the profile is not a sigmoid, or the tank not the file's.
    A draw whose |ln(σ1 / σ0)| is below `faint` has no interface.
    """

    weights: Floats
    draws: Named
    log_evidence: float
    departed: float
    faint: float

    @cached_property
    def uniform(self) -> Bools:
        """The draws (S,) that have no interface."""
        return np.asarray(np.abs(np.log(self.draws["sigma1"] / self.draws["sigma0"])) < self.faint)

    @cached_property
    def layered(self) -> Floats:
        """The weights (S,), given that there is an interface."""
        weights = self.weights * ~self.uniform + 1e-300
        return np.asarray(weights / weights.sum())

    def mean(self, values: Floats) -> float:
        """Of values (S,), given an interface."""
        return float(self.layered @ values)

    def summary(self, values: Floats) -> tuple[float, float, float]:
        """The mean given an interface, and the interval, which widens if there may be none."""
        mean, (low, high) = self.mean(values), interval(values, self.weights)
        return mean, min(low, mean), max(high, mean)

    def upper(self) -> tuple[float, float, float] | None:
        """The depth, m, of a second interface above the first, and its interval."""
        if "upper_height" in self.draws:
            return self.summary(self.draws["depth"] - self.draws["upper_height"])
        stepped = np.isfinite(self.draws["step"])
        if (share := self.weights @ stepped) < EVIDENT:
            return None
        depths, weights = self.draws["step"][stepped], self.weights[stepped] / share
        low, high = interval(depths, weights)
        return float(weights @ depths), min(low, weights @ depths), max(high, weights @ depths)

    def beyond(self, ranges: Named, reach: Floats) -> tuple[float, float, float]:
        """The probabilities of an interface above the `reach`, below it, and on neither side.

        A uniform tank that can hold only the lower liquid counts as above, and one that can hold
        only the upper liquid as below.
        """
        sigma, depth = self.draws["sigma0"], self.draws["depth"]
        upper, lower = ((low <= sigma) & (sigma <= high) for low, high in conductivities(ranges))
        above = self.weights @ np.where(self.uniform, lower & ~upper, depth < reach[0])
        below = self.weights @ np.where(self.uniform, upper & ~lower, depth > reach[1])
        return float(above), float(below), float(self.weights @ (self.uniform & (upper == lower)))

    def contact_impedances(self, z_range: Floats) -> tuple[Floats, Bools]:
        """Estimates (L,) ohm m², and which electrodes (L,) lie clearly above the range.

        Where z ± blur meets the range, the estimate is the geometric middle of their overlap.
        It is NaN where that is the whole range, so that the frame says nothing. Clearly above is by
        four standard deviations: the blur is two of them, and the profile adds its own spread.
        """
        z, blur = self.weights @ self.draws["z"], self.weights @ self.draws["blur"]
        low, high = z - blur, z + blur
        estimate = np.where(low > z_range[1], z, np.sqrt(low.clip(*z_range) * high.clip(*z_range)))
        estimate[(low < z_range[0]) & (high > z_range[1])] = np.nan
        spread = np.sqrt(self.weights @ (self.draws["z"] - z) ** 2)
        return estimate, z - 2 * np.hypot(blur, 2 * spread) > DIRTY * z_range[1]


def faint_contrast(ranges: Named) -> float:
    """FAINT, or less if the probe file expects interfaces as faint as that.

    It is then half the least |ln(σ1 / σ0)| of the file. That may be zero, so it is never under a
    tenth of the greatest.
    """
    low, high = file_box(ranges)[CONTRAST_AXIS]
    least, greatest = max(low, -high, 0), max(-low, high)
    return float(min(FAINT, max(least / 2, greatest / 10)))


def interval(values: Floats, weights: Floats) -> Floats:
    """The INTERVAL (2,) of values (S,). Each value stands in the middle of its weight."""
    order = np.argsort(values)
    below = np.cumsum(weights[order]) - weights[order] / 2
    return np.asarray(np.interp(INTERVAL, below, values[order]))
