"""The instrument's errors."""

from dataclasses import dataclass

import numpy as np

from .arrays import Floats, Ints


@dataclass(frozen=True)
class Noise:
    """measured = v (1 + gain g_M) (1 + relative e) + floor f, for standard normal g, e and f.

    e and f are drawn for each voltage; g for each measuring electrode M. `floor` is in volts.
    """

    relative: float
    floor: float = 0.0
    gain: float = 0.0

    def variance(self, frames: Floats) -> Floats:
        """Of the part that is independent between voltages, V²."""
        return (self.relative * frames) ** 2 + self.floor**2

    def add(self, frames: Floats, measured_at: Ints, rng: np.random.Generator) -> Floats:
        """Noisy copies of frames (N, V), each from another instrument. `measured_at` (V,) is M."""
        if self.gain:
            gains = rng.normal(1, self.gain, (len(frames), measured_at.max() + 1))
            frames = frames * gains[:, measured_at]
        return np.asarray(frames + np.sqrt(self.variance(frames)) * rng.normal(size=frames.shape))
