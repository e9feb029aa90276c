"""What a frame's weighted posterior samples say."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats


@dataclass(frozen=True)
class Belief:
    """weights (S,) sum to one; profiles (S, 4); `uniform` (S,) marks a tank with no interface.

    The frame alone puts the contact impedances at z ± z_blur (L,) ohm m². Values that the
    process can have fit it worse than any others by the χ² `strain`.
    """

    weights: Floats
    profiles: Floats
    uniform: Bools
    z: Floats
    z_blur: Floats
    strain: float

    @property
    def layered(self) -> Floats:
        """The weights (S,), given that there is an interface."""
        weights = self.weights * ~self.uniform + 1e-300
        return np.asarray(weights / weights.sum())

    def moments(self) -> tuple[Floats, float]:
        """The mean profile (4,), and the standard deviation of D, given an interface."""
        mean = self.layered @ self.profiles
        return mean, float(np.sqrt(self.layered @ (self.profiles[:, 2] - mean[2]) ** 2))

    def depth_quantiles(self, shares: list[float]) -> Floats:
        order = np.argsort(self.profiles[:, 2])
        weights = self.layered[order]
        below = np.cumsum(weights) - weights / 2
        return np.asarray(np.interp(shares, below, self.profiles[order, 2]))

    def beyond(self, ranges: Floats, margin: float) -> tuple[float, float, float]:
        """The probabilities of an interface above the range of D, below it, and on neither side.

        `ranges` (5, 2) holds the least and greatest σ0, σ1, D, T and z. That of D is widened by the
        share `margin`. A uniform tank that can hold only the lower liquid counts as above, and one
        that can hold only the upper liquid as below.
        """
        low, high = ranges[2] + margin * np.ptp(ranges[2]) * np.array([-1, 1])
        sigma, depth = self.profiles[:, 0], self.profiles[:, 2]
        upper, lower = ((least <= sigma) & (sigma <= most) for least, most in ranges[:2])
        above = self.weights @ np.where(self.uniform, lower & ~upper, depth < low)
        below = self.weights @ np.where(self.uniform, upper & ~lower, depth > high)
        return float(above), float(below), float(self.weights @ (self.uniform & (upper == lower)))

    def contact_impedances(self, z_range: Floats) -> tuple[Floats, Bools]:
        """Estimates (L,) ohm m², and which electrodes (L,) lie clearly above the range.

        Where z ± z_blur meets the range, the estimate is the geometric middle of their overlap.
        It is NaN where that is the whole range, so that the frame says nothing.
        """
        low, high = self.z - self.z_blur, self.z + self.z_blur
        middle = np.sqrt(low.clip(*z_range) * high.clip(*z_range))
        estimate = np.where(low > z_range[1], self.z, middle)
        estimate[(low < z_range[0]) & (high > z_range[1])] = np.nan
        return estimate, self.z - 2 * self.z_blur > 1.1 * z_range[1]
