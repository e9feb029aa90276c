"""What a frame's weighted posterior samples say."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Named
from .prior import conductivities


@dataclass(frozen=True)
class Belief:
    """S draws from the posterior.

    weights    (S,)         they sum to one
    profiles   (S,) each    the parameters of each draw
    uniform    (S,)         the draws that are a tank with no interface
    z, z_blur  (L,) ohm m²  the frame alone puts each contact impedance in z ± z_blur
    strain     how far the least χ² rises if only values near the probe file's ranges are allowed
    """

    weights: Floats
    profiles: Named
    uniform: Bools
    z: Floats
    z_blur: Floats
    strain: float

    @property
    def layered(self) -> Floats:
        """The weights (S,), given that there is an interface."""
        weights = self.weights * ~self.uniform + 1e-300
        return np.asarray(weights / weights.sum())

    def moments(self) -> tuple[dict[str, float], float]:
        """The mean profile, and the standard deviation of D, given an interface."""
        mean = {name: float(self.layered @ values) for name, values in self.profiles.items()}
        return mean, float(np.sqrt(self.layered @ (self.profiles["depth"] - mean["depth"]) ** 2))

    def depth_quantiles(self, shares: list[float]) -> Floats:
        order = np.argsort(self.profiles["depth"])
        weights = self.layered[order]
        below = np.cumsum(weights) - weights / 2
        return np.asarray(np.interp(shares, below, self.profiles["depth"][order]))

    def beyond(self, ranges: Named, margin: float) -> tuple[float, float, float]:
        """The probabilities of an interface above the range of D, below it, and on neither side.

        The range of D is widened by the share `margin`. A uniform tank that can hold only the lower
        liquid counts as above, and one that can hold only the upper liquid as below.
        """
        low, high = ranges["depth"] + margin * np.ptp(ranges["depth"]) * np.array([-1, 1])
        sigma, depth = self.profiles["sigma0"], self.profiles["depth"]
        upper, lower = (
            (least <= sigma) & (sigma <= most) for least, most in conductivities(ranges)
        )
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
